/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Watchpoints on some words of a line, in one thread. They cost no other thread anything, and the
 * kernel disarms each after a fixed number of traps, whatever becomes of the recorder.
 */
#pragma once

#include "util/record/ring.h"

/* Every CPU has at least so many debug registers for data. */
#define NR_WATCHPOINTS 4

/* A burst has about this many in a virtual machine, where each takes 5 to 15 microseconds. */
#define MAX_TRAPS 64

struct watchpoints {
	u8 words; /* the BIT() of each word that has one */

	/* Private. */
	int fds[NR_WATCHPOINTS], nr_fds;
	struct ring ring;
};

/*
 * Opens events like @attr on the @words of the line at @address, or on those that the thread has
 * registers left for. False with errno if there is none. They do not trap yet.
 */
bool watchpoints_open(struct watchpoints *points, struct perf_event_attr attr, s32 tid, u64 address,
		      u8 words);

/* Each is one system call. */
void watchpoints_arm(const struct watchpoints *points);
void watchpoints_disarm(const struct watchpoints *points);

/*
 * Frees the registers, and appends the traps to @records as samples of the event with this @id.
 * Returns after how many traps they may have stopped seeing every access.
 */
u32 watchpoints_close(struct watchpoints *points, u64 id, struct bytes *records);
