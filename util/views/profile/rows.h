/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns tallies into the rows or blocks of a table. Private to util/views/profile. */
#pragma once

#include "util/views/profile/tallies.h"

/* The index of the event @index among the members of @table; -1 if it is none of them. */
int profile_table_member(const struct profile_table *table, unsigned int index);

/* Sets the rows and the members' periods of each table. */
void profile_fill_tables(struct profile *profile, const GPtrArray *tallies);

void profile_row_free(void *data);
int profile_row_compare_keys(const struct profile_row *a, const struct profile_row *b);

/* Sorts the filled @rows and those below them, and marks the ones to show. */
void profile_rank_rows(const struct profile *profile, GPtrArray *rows);

/* Sets the blocks and cycles of @table from those block @tallies that are its members'. */
void profile_table_fill_blocks(struct profile_table *table, const GPtrArray *tallies);

void profile_block_clear(void *data);
