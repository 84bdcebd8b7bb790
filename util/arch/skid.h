/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Skid: how many instructions after a stalled access a timer's sample lands. At 1 it shows the next
 * instruction, and at 0 the access itself, which the CPU gave up to take the interrupt.
 */
#pragma once

#include "util/base/base.h"

/* A CPU may wait for these in different parts of its pipeline. */
enum stall_kind {
	STALL_PLAIN,
	STALL_ATOMIC,
	NR_STALL_KINDS
};

struct skid {
	u8 least, usual, most;
};

struct skids {
	struct skid of[NR_STALL_KINDS];
};

/* Skids from 0 up to this are measured. Further on, registers seldom tell an access's address. */
#define NR_MEASURED_SKIDS 8

/* Code addresses in the loop of arch_stall(). */
struct stall_loop {
	u64 start, end; /* its only branch leads to the start, and no access is near that */
	u64 landings[NR_STALL_KINDS][NR_MEASURED_SKIDS];
};

/*
 * For some @rounds (1 or more), adds to the word @own atomically and loads the word @other, with
 * long runs of no-ops before, between and after. False if there is no such loop for this CPU.
 */
bool arch_stall(u64 *own, const u64 *other, u64 rounds, struct stall_loop *loop);
