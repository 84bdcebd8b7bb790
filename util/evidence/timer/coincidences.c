/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/timer/coincidences.h"

#include "util/base/numbering.h"

void use_list_clear(struct use_list *list)
{
	table_clear(&list->lines);
	g_free(list->groups.items);
	memory_release(list->uses.items, list->uses.room * sizeof(struct line_use));
}

static bool is_first_on_line(const struct timer_access *accesses, unsigned int number)
{
	for (unsigned int i = 0; i < number; i++) {
		if (accesses[i].line == accesses[number].line)
			return false;
	}
	return true;
}

static struct group *group_of(struct use_list *list, const struct timer_access *access)
{
	u32 index = number_of(&list->lines, access->line, 0);

	if (index == list->groups.count)
		*pile_add(&list->groups, struct group) = (struct group){ 0 };
	return (struct group *)list->groups.items + index;
}

/* Returns how many there are. */
static size_t count_uses(struct use_list *list, const struct ticks *ticks)
{
	size_t count = 0;

	for (size_t i = 0; i < ticks->count; i++) {
		struct timer_access *accesses = timer_access_at(ticks, &ticks->all[i], 0);

		for (unsigned int number = 0; number < ticks->all[i].nr_accesses; number++) {
			if (!accesses[number].is_shared || !is_first_on_line(accesses, number))
				continue;
			accesses[number].is_use = true;
			group_of(list, &accesses[number])->count++;
			count++;
		}
	}
	return count;
}

void use_list_fill(struct use_list *list, const struct ticks *ticks)
{
	struct line_use *next;
	size_t count;

	table_empty(&list->lines);
	list->groups.count = 0;
	count = count_uses(list, ticks);
	next = pile_reserve(&list->uses, count, struct line_use);
	for (size_t i = 0; i < list->groups.count; i++) {
		struct group *group = (struct group *)list->groups.items + i;

		next += group->count;
		*group = (struct group){ next - group->count, 0 };
	}
	for (u32 i = 0, at = 0; i < ticks->count; i++) {
		for (unsigned int left = ticks->all[i].nr_accesses; left; left--, at++) {
			const struct timer_access *access = &ticks->accesses[at];
			struct group *group;

			if (!access->is_shared)
				continue;
			group = group_of(list, access);
			if (access->is_use)
				group->uses[group->count++] =
					(struct line_use){ i, at, access->writes };
			else
				group->uses[group->count - 1].writes |= access->writes;
		}
	}
}
