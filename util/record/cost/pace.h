/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How fast one thread gets on, in windows with and without the others. Nothing is known of what it
 * does, but nearly all work counts something: in a register, on the stack, or in the data itself.
 */
#pragma once

#include "util/arch/arch.h"
#include "util/perfdata/attachments.h"

enum company {
	TOGETHER,
	ALONE, /* the others are held back */
	HELD,  /* it is, and another runs alone */
	NR_COMPANIES,
	CHANGING = NR_COMPANIES /* such a window does not count */
};

struct pace_host {
	/* Fails for memory that the thread cannot write, such as the kernel's page of clocks. */
	bool (*read)(void *context, s32 tid, u64 address, void *buffer, size_t size);
	void *context;
	double cycles_a_second; /* of the time stamp counter */
};

struct pace *pace_new(s32 tid, const struct pace_host *host);
void pace_free(struct pace *pace);

/* A timer sample that stands for @period. @registers is NULL for one in the kernel. */
void pace_add_sample(struct pace *pace, u64 period, u64 ip, const u64 *registers);

/* The thread stores there, so a counter may lie on that line. */
void pace_add_place(struct pace *pace, u64 address);

/* Reads the memory. Call it a few times in each window, when all samples so far are added. */
void pace_read(struct pace *pace);

/* Whether in this window it has worked about as steadily as beside the others, and not waited. */
bool pace_kept_working(const struct pace *pace, u64 now);

/* Ends a window that was in @company, just after a reading. */
void pace_end_window(struct pace *pace, enum company company, u64 now);

/* What the windows so far show. */
struct attached_progress pace_result(const struct pace *pace);
