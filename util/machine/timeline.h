/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each pid or tid stood for over time: the kernel hands them out again. */
#pragma once

#include "util/sort.h"
#include "util/table.h"

struct timeline_history {
	GArray *times; /* u64, rising */
	GPtrArray *values;
};

struct timeline {
	struct table ids;
	GArray *histories; /* struct timeline_history, by index in ids */
};

void timeline_init(struct timeline *timeline);
void timeline_clear(struct timeline *timeline);

/* From @time on, @id stands for @value. Calls must come in time order. */
void timeline_set(struct timeline *timeline, s32 id, u64 time, void *value);

/* What @id stood for at @time, or NULL. */
static inline void *timeline_get(const struct timeline *timeline, s32 id, u64 time)
{
	u32 index = table_find(&timeline->ids, (struct table_key){ .a = (u32)id });
	const struct timeline_history *history;
	size_t count;

	if (index == TABLE_NONE)
		return NULL;
	history = &g_array_index(timeline->histories, struct timeline_history, index);
	count = count_up_to((const u64 *)history->times->data, history->times->len, time);
	return count ? history->values->pdata[count - 1] : NULL;
}

static inline void *timeline_latest(const struct timeline *timeline, s32 id)
{
	return timeline_get(timeline, id, UINT64_MAX);
}
