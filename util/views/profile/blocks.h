/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns tallies into the program blocks of a table. Private to util/views/profile. */
#pragma once

#include "util/views/profile/tallies.h"

/*
 * Sets the blocks and cycles of @table, which has its rows, from the block @tallies of all events.
 * A group counts those of its members. The table of one event is perf's: it counts every event's
 * runs, in the functions that its own branches went to.
 */
void profile_table_fill_blocks(struct profile_table *table, const GPtrArray *tallies);

void profile_block_clear(void *data);
