/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads timer samples, and works out the addresses that each touched. */
#pragma once

#include "util/samples/timer.h"
#include "util/samples/timer/conflicts.h"
#include "util/x86/site.h"

/* One access, or its part on one line. */
struct touch {
	u64 address;
	u32 line;  /* index in the scan's lines */
	u8 access; /* index in its site's */
	u8 size;
	bool blamed;
	bool conflict;
};

struct touched_line {
	struct table_key key; /* as in struct visit */
	u32 first_thread;
	bool has_other_thread, written;
};

struct tick {
	u64 time;
	u64 bias;		     /* as in struct x86_state */
	const struct x86_site *site; /* NULL if its code is unknown */
	const struct stack *stack;
	size_t first_touch;
	s32 pid, tid;
	u32 thread; /* numbered from 0 */
	u16 cpu;    /* or ACCESS_NO_CPU */
	u8 nr_touches;
};

struct timer_scan {
	GArray *ticks;	 /* struct tick: every sample in user code, in time order */
	GArray *touches; /* struct touch */
	GArray *lines;	 /* struct touched_line */
	u32 nr_threads;

	struct x86_functions *functions;
	GArray *places; /* private */
};

/* Scans the samples of @event, which has all general registers. Notes code that it cannot read. */
struct timer_scan *timer_scan_new(struct session *session, const struct event *event,
				  struct stacks *stacks, GError **error);
void timer_scan_free(struct timer_scan *scan);
DEFINE_AUTO(struct timer_scan, timer_scan_free)

static inline struct touch *tick_touch(const struct timer_scan *scan, const struct tick *tick,
				       unsigned int number)
{
	return &g_array_index(scan->touches, struct touch, tick->first_touch + number);
}

static inline struct touched_line *touch_line(const struct timer_scan *scan,
					      const struct touch *touch)
{
	return &g_array_index(scan->lines, struct touched_line, touch->line);
}
