/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/timer/coincidences.h"

struct use_list use_list_of(const struct timer_samples *samples)
{
	return (struct use_list){ .numbers = g_new0(u32, samples->lines->len) };
}

void use_list_clear(struct use_list *list)
{
	g_free(list->numbers);
	pile_clear(&list->groups);
	pile_clear(&list->lines);
	pile_clear(&list->found);
	pile_clear(&list->uses);
}

/* Of the @accesses of one sample, several may be on a line. Returns how many uses there are. */
static size_t find_uses_among(struct timer_access *accesses, struct line_use first,
			      unsigned int nr_accesses, struct line_use *uses)
{
	size_t count = 0;

	for (u32 at = first.access; at < first.access + nr_accesses; at++) {
		size_t use = 0;

		if (!accesses[at].is_shared)
			continue;
		while (use < count && accesses[uses[use].access].line != accesses[at].line)
			use++;
		if (use == count)
			uses[count++] = (struct line_use){ first.sample, at, false };
		uses[use].writes |= accesses[at].writes;
	}
	return count;
}

/* In time order. Returns how many there are. */
static size_t find_uses(const struct ticks ticks, struct line_use *uses)
{
	size_t count = 0;

	for (u32 i = 0; i < ticks.count; i++) {
		u32 at = ticks.all[i].first_access;

		/* Without a branch: whether a line is shared cannot be predicted. */
		if (ticks.all[i].nr_accesses == 1) {
			uses[count] = (struct line_use){ i, at, ticks.accesses[at].writes };
			count += ticks.accesses[at].is_shared;
		} else {
			count += find_uses_among(ticks.accesses, (struct line_use){ i, at, false },
						 ticks.all[i].nr_accesses, uses + count);
		}
	}
	return count;
}

static inline struct group *group_of(struct use_list *list, u32 line)
{
	if (G_UNLIKELY(!list->numbers[line])) {
		*pile_add(&list->groups, struct group) = (struct group){ 0 };
		*pile_add(&list->lines, u32) = line;
		list->numbers[line] = (u32)list->groups.count;
	}
	return (struct group *)list->groups.items + list->numbers[line] - 1;
}

void use_list_fill(struct use_list *list, const struct ticks *ticks)
{
	struct line_use *found =
		pile_reserve(&list->found, ticks->nr_accesses + 1, struct line_use);
	size_t count = find_uses(*ticks, found);
	struct line_use *next = pile_reserve(&list->uses, count, struct line_use);
	struct timer_access *accesses = ticks->accesses;

	list->groups.count = list->lines.count = 0;
	for (size_t i = 0; i < count; i++) {
		group_of(list, accesses[found[i].access].line)->count++;
		accesses[found[i].access].is_use = true;
	}
	for (size_t i = 0; i < list->groups.count; i++) {
		struct group *group = (struct group *)list->groups.items + i;

		next += group->count;
		*group = (struct group){ next - group->count, 0 };
	}
	for (size_t i = 0; i < count; i++) {
		struct group *group = group_of(list, accesses[found[i].access].line);

		group->uses[group->count++] = found[i];
	}
	for (size_t i = 0; i < list->lines.count; i++)
		list->numbers[use_list_line(list, i)] = 0;
}
