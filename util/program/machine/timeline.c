/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/machine/timeline.h"

#include "util/base/sort.h"

struct timeline_history {
	GArray *times; /* u64, rising */
	GPtrArray *values;
};

static void clear_history(void *data)
{
	struct timeline_history *history = data;

	g_array_unref(history->times);
	g_ptr_array_unref(history->values);
}

void timeline_init(struct timeline *timeline)
{
	*timeline = (struct timeline){
		.histories = g_array_new(false, false, sizeof(struct timeline_history)),
	};
	g_array_set_clear_func(timeline->histories, clear_history);
}

void timeline_clear(struct timeline *timeline)
{
	g_array_unref(timeline->histories);
	table_clear(&timeline->ids);
}

void timeline_set(struct timeline *timeline, s32 id, u64 time, void *value)
{
	u32 index = table_add(&timeline->ids, (struct table_key){ .a = (u32)id });
	struct timeline_history *history;

	if (index == timeline->histories->len) {
		struct timeline_history empty = { g_array_new(false, false, sizeof(u64)),
						  g_ptr_array_new() };

		g_array_append_val(timeline->histories, empty);
	}
	history = &g_array_index(timeline->histories, struct timeline_history, index);
	g_array_append_val(history->times, time);
	g_ptr_array_add(history->values, value);
}

struct timeline_span timeline_find(const struct timeline *timeline, s32 id, u64 time)
{
	u32 index = table_find(&timeline->ids, (struct table_key){ .a = (u32)id });
	struct timeline_span span = { .last_time = UINT64_MAX };
	const struct timeline_history *history;
	const u64 *times;
	size_t count;

	if (index == TABLE_NONE)
		return span;
	history = &g_array_index(timeline->histories, struct timeline_history, index);
	times = (const u64 *)history->times->data;
	count = count_up_to(times, history->times->len, time);
	if (count) {
		span.value = history->values->pdata[count - 1];
		span.first_time = times[count - 1];
	}
	if (count < history->times->len)
		span.last_time = times[count] - 1;
	return span;
}
