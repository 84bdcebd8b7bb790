/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What /proc and /sys say of running tasks and of this machine. A task may be gone at any time. */
#pragma once

#include "util/perfdata/encode.h"

/*
 * Whether /proc is that of our own pid namespace. If not, its numbers mean other tasks, and the
 * functions below that take a task find none.
 */
bool proc_is_ours(void);

/* The file's text without white space at its end, or NULL. */
char *proc_read(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The number that the file starts with, or @otherwise. */
s64 proc_number(const char *path, s64 otherwise);

/* The entries of a folder that are numbers after @prefix (s32), rising. */
GArray *proc_list(const char *prefix, const char *format, ...) G_GNUC_PRINTF(2, 3);

struct task_status {
	char name[16];
	s32 parent;
	bool has_exited;
	u64 user, system; /* nanoseconds */
	u64 arguments;	  /* the address of argc on the first stack; 0 if we may not know it */
};

/* Of the thread @tid, or with 0 of the whole process. */
bool proc_status(s32 pid, s32 tid, struct task_status *status);

/* The process that @tid belongs to, or 0. */
s32 proc_process_of(s32 tid);

/* The path of the program that @pid runs, or NULL. */
char *proc_executable(s32 pid);
/* Whether @tid is in our pid namespace, and so knows threads by the same numbers. */
bool proc_shares_our_ids(s32 tid);
bool proc_ignores_signal(s32 pid, int number);

/* Adds to @pids (s32) their children, and theirs, but never this process. */
void proc_add_descendants(GArray *pids);

/* Calls @visit for each map of the process of @tid, named as the kernel's records name it. */
void proc_visit_maps(s32 tid, void (*visit)(void *context, struct map_record *map), void *context);

/* Reads memory of the process of @tid without stopping it. False, with errno, unless it got all. */
bool proc_read_memory(s32 tid, u64 address, void *buffer, size_t size);
/*
 * The same for an address that the program may never use. A read would fill such a page, or call
 * the program's userfaultfd handler, so it is left alone and gives zeros. Returns how many bytes
 * there were before any that cannot be read.
 */
size_t proc_read_used_memory(s32 tid, u64 address, void *buffer, size_t size);

/* Nanoseconds for @ticks, the unit of the times in /proc. */
u64 proc_ticks_to_time(u64 ticks);
