/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each pid or tid stood for over time: the kernel hands them out again. */
#pragma once

#include "util/base/table.h"

struct timeline {
	struct table ids;
	GArray *histories; /* by index in ids */
};

void timeline_init(struct timeline *timeline);
void timeline_clear(struct timeline *timeline);

/* From @time on, @id stands for @value. Calls must come in time order. */
void timeline_set(struct timeline *timeline, s32 id, u64 time, void *value);

/* What an id stood for, or NULL, and from when to when, both ends included. */
struct timeline_span {
	void *value;
	u64 first_time, last_time;
};

struct timeline_span timeline_find(const struct timeline *timeline, s32 id, u64 time);

static inline void *timeline_get(const struct timeline *timeline, s32 id, u64 time)
{
	return timeline_find(timeline, id, time).value;
}

static inline void *timeline_latest(const struct timeline *timeline, s32 id)
{
	return timeline_get(timeline, id, UINT64_MAX);
}
