/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns tallies into the rows or blocks of a table. Private to util/views/profile. */
#pragma once

#include "util/views/profile/tallies.h"

/* The index of the event @index among the members of @table; -1 if it is none of them. */
int profile_table_member(const struct profile_table *table, unsigned int index);

/* Sets the rows and the members' periods of each table. */
void profile_fill_tables(struct profile *profile, struct tallies *tallies);

/* Makes the rows of the tables as they are asked for. The earliest tally must ask first. */
struct fillers;

/* The index of the event of @tally among the members of its table. */
unsigned int fillers_member(const struct fillers *fillers, const struct tally *tally);

/* The row, at the last level, of @tally's own code; or, unless that is NULL, of its @frame. */
struct profile_row *fillers_leaf(struct fillers *fillers, const struct tally *tally,
				 const struct frame *frame);

/* Adds @weight to that @member of @row alone. Those at the top add up to the member's period. */
void profile_row_add(struct profile_row *row, unsigned int member, struct profile_weight weight);

/* Fills the rows from tallies that have stacks. The result holds the rows' chains. */
struct chain_sums *chain_sums_new(const struct profile *profile, struct fillers *fillers,
				  const struct tallies *tallies);
void chain_sums_free(struct chain_sums *sums);

void profile_row_free(void *data);
int profile_row_compare_keys(const struct profile_row *a, const struct profile_row *b);

/* Sorts the filled @rows and those below them, and marks the ones to show. */
void profile_rank_rows(const struct profile *profile, GPtrArray *rows);

/* Sets the blocks and cycles of @table from those block @tallies that are its members'. */
void profile_table_fill_blocks(struct profile_table *table, const GPtrArray *tallies);

void profile_block_clear(void *data);
