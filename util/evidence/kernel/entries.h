/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The kernel's time, by the system call or the fault that led there and by the code that made it.
 */
#pragma once

#include "util/program/function.h"
#include "util/program/session.h"

/* What stands for a system call's name where there was none. */
#define NO_SYSTEM_CALL "faults and interrupts"

/* The ticks that came one way to one function of the kernel. */
struct kernel_entry {
	const char *call; /* interned: "pread64", or NO_SYSTEM_CALL; NULL for all rare ways */
	const struct code
		*caller; /* the innermost call from the program's own code, if that shows */
	const struct function *function; /* NULL if they came just as the call returned */
	u64 nr_ticks;
};

/* All struct kernel_entry of a recording by our own recorder. Needs session->machine. */
GArray *kernel_entries_read(struct session *session);

/*
 * The start and the end (u64) of each burst, in which the kernel's time is that of our own traps.
 */
GArray *burst_edges_read(const struct machine *machine);

/* The recorder's word on why contention in the kernel does not show, interned; or NULL. */
const char *kernel_limit_read(const struct machine *machine);
