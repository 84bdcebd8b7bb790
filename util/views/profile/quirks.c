/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/views/profile/quirks.h"

static bool is_stored_before(const struct profile_row *a, const struct profile_row *b)
{
	return spot_compare_by_address(&a->table->profile->order, a->level, &a->spot, &b->spot) < 0;
}

/* Each event has rows of its own in perf. NULL if @member has none among @rows. */
static const struct profile_row *first_stored(const GPtrArray *rows, unsigned int member)
{
	const struct profile_row *first = NULL;

	for (guint i = 0; i < rows->len; i++) {
		const struct profile_row *row = rows->pdata[i];

		if (row->weights[member].last_tally && (!first || is_stored_before(row, first)))
			first = row;
	}
	return first;
}

void quirks_set_children(struct profile_row *row)
{
	for (unsigned int i = 0; i < row->table->nr_members; i++) {
		const struct profile_row *first = row->rows ? first_stored(row->rows, i) : NULL;

		row->weights[i].children =
			first ? first->weights[i].children : row->weights[i].period;
	}
}

char quirks_caller_level(const struct profile *profile, const struct code *caller, char last)
{
	if (!profile->as_perf)
		return code_level(caller);
	if (caller->map)
		return '.';
	return last;
}

static bool has_pooled_blocks(const struct profile *profile)
{
	if (profile->view != PROFILE_BLOCKS || profile->tables->len < 2)
		return false;
	for (guint i = 0; i < profile->tables->len; i++) {
		const struct profile_table *table = profile->tables->pdata[i];

		if (!table->is_group && table->average_cycles)
			return true;
	}
	return false;
}

void quirks_note(const struct profile *profile)
{
	struct notes *notes = profile->session->notes;

	if (quirks_break_children(profile) && profile->tables->len)
		notes_add(
			notes,
			"as in perf, the Children in a hierarchy are no sums, and misorder its rows: give --no-children, or see the sums in the browser or with --json");
	if (has_pooled_blocks(profile))
		notes_add(
			notes,
			"as in perf, the table of one event counts the cycles of all events; a group's table counts only its members'");
	if (memcmp(&profile->kinds_by_row, &profile->exact_kinds, sizeof(struct kind_counts)) != 0)
		notes_add(
			notes,
			"as in perf, the branch statistics give all branches of a row the type of its first; --json has the exact counts too");
}
