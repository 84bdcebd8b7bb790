/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The events of a recording: what was counted, and what each sample of it holds. */
#pragma once

#include "util/perfdata/cursor.h"
#include "util/perfdata/format.h"

/* The fields of perf_event_attr that we use, in this machine's byte order; 0 where it was older. */
struct event_attr {
	u32 type;
	u64 config;
	u64 sample_period; /* a frequency, with ATTR_FREQ */
	u64 sample_type;
	u64 read_format;
	u64 flags; /* ATTR_* */
	u64 branch_sample_type;
	u64 sample_regs_user;
	u64 sample_regs_intr;
};

/*
 * Where a sample has its fields of fixed size, in bytes; NO_FIELD for those that it lacks. The head
 * stands before the fields of varying size, and the tail after them.
 */
#define NO_FIELD UINT32_MAX

struct sample_layout {
	u32 ip, thread, time, addr, cpu, period, head_size;
	u32 weight, data_source, physical, tail_size;
	u32 user_regs_size, kernel_regs_size; /* where a sample has them at all */
};

struct event {
	struct event_attr attr;
	struct sample_layout layout;
	unsigned int index; /* in the recording's events */
	char *name;	    /* escaped */
	bool is_plain;	    /* see plain.h */

	const struct event *leader; /* itself when it is in no group */
	unsigned int nr_members;    /* for a leader: the events in its group, itself included */
	char *group_name;	    /* for the leader of a recorded group, else NULL */
};

/* Its branch stacks are call chains: `--call-graph lbr`. */
static inline bool event_has_lbr_calls(const struct event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK &&
	       event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}
