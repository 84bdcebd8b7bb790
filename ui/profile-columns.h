/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The columns of a profile's tables, for text and for the browser. Their context is the table. */
#pragma once

#include "ui/column.h"
#include "util/views/profile/profile.h"

/* The figures that are shown besides the overhead. */
struct profile_figures {
	bool samples, period;
};

/*
 * For struct profile_row: each figure has a column for each member, and the first of these spans
 * them all, with the figure's title. The lower titles name the members of a group.
 */
GArray *profile_figure_columns(const struct profile_table *table, struct profile_figures figures);

/* For struct profile_row: a column for each sort key, which is its argument. None has a width. */
GArray *profile_key_columns(const struct profile *profile);

/* Appends the titles of the keys as a hierarchy has them: "Command / Shared Object+Symbol". */
void profile_append_levels(const struct profile *profile, GString *text);

/* For struct profile_block. */
GArray *profile_block_columns(void);

/* "Samples: 2K of event 'cycles'" */
char *profile_table_heading(const struct profile_table *table);

/* A line for each kind of branch that was seen, as in "COND_FWD:  11.6%"; NULL without types. */
char *profile_branch_statistics(const struct profile *profile);
