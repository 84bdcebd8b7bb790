/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How much faster a thread gets on alone than beside the others. Nothing is known of what it does,
 * but nearly all work counts something: in a register, on the stack, or in the data itself.
 */
#pragma once

#include "util/arch/arch.h"

/* A loop that runs for a few times this long shows its counter, though it then starts again. */
#define LAP_TIME 100000
#define STACK_VALUES 64
#define MAX_WORDS 192

/* A look at a running thread, in user code. */
struct lap {
	u64 time, cpu_time;
	u64 ip, stack_pointer;
	/* The low halves of the registers, and the top of the stack. */
	u32 values[MAX_REGISTERS + STACK_VALUES];
	bool waits; /* it is in a spin loop */
};

/* A look at the words of memory near which the thread works. */
struct reading {
	u64 time, cpu_time;
	u32 words[MAX_WORDS];
};

struct stretch {
	struct reading start, end;
};

struct pace_trial {
	const struct lap *laps; /* in time order, also from outside the stretches */
	size_t nr_laps;
	struct stretch together, alone;
	u32 nr_writers[MAX_WORDS]; /* the threads that count in each word; 0 if it is no counter */
	double cycles_a_second;	   /* of the time stamp counter */
};

struct pace {
	double speedup;	  /* for the same CPU time; 0 if nothing showed its progress */
	u64 worked_until; /* alone; it then began to wait for the others */
	bool was_blocked; /* it waited too soon for a measurement */
};

struct pace pace_of(const struct pace_trial *trial);
