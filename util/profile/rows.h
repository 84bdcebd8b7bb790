/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns tallies into the rows of a table. Private to util/profile. */
#pragma once

#include "util/profile/tallies.h"

/* The index of @event among the members of @table; -1 if it is none of them. */
int profile_table_member(const struct profile_table *table, const struct event *event);

/* Sets the rows and the members' periods from the table's own @tallies, and adds to @kinds. */
void profile_table_fill(struct profile_table *table, const GPtrArray *tallies,
			struct kind_counts *kinds);

void profile_row_free(void *data);
