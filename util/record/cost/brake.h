/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A brake holds a thread back: it is a hardware breakpoint on an instruction that the thread runs
 * all the time, so that the thread does little but trap. Nothing that the program can see changes,
 * and nothing has to be undone. The kernel takes the brake off after a given number of traps, or
 * when the recorder dies.
 */
#pragma once

#include "util/base/base.h"

/* What one trap takes on this machine, in nanoseconds; 0 if it has no such breakpoints. */
u64 brake_trap_time(void);

/* A brake, not applied yet, on the instruction at @address in @tid. -1 with errno. */
int brake_open(s32 tid, u64 address);

void brake_apply(int brake, u64 most_traps);

/* Closes it, and returns how often it trapped. */
u64 brake_release(int brake);
