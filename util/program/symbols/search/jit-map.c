/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A runtime's map is called after a pid, and nothing removes it. So /tmp may hold that of an
 * earlier or a later process with the recorded pid. Only the time at which it was written can tell.
 */
#include <errno.h>
#include <unistd.h>

#include "util/base/regular-file.h"
#include "util/program/symbols/search/search.h"

/* A file's times may be whole seconds. */
#define SLACK NANOSECONDS_PER_SECOND
/*
 * A recording's clock is not adjusted, and NTP moves the wall clock by under one part in so many.
 */
#define CLOCK_PRECISION 1000

/* A wall-clock time before which the recorded process did not run; 0 if none is known. */
static s64 earliest_start(const struct object *object)
{
	u64 uptime = object->process_start - object->process_start / CLOCK_PRECISION;
	s64 written = object->dsos->recording->written, boot = live_boot_time();

	/* Else it was recorded before the last boot, or by another clock. */
	return written > boot && uptime < (u64)(written - boot) ? boot + (s64)uptime : 0;
}

/* Whether the recorded process was gone by @time, which is after the recording. */
static bool was_gone(const struct object *object, s64 time)
{
	s64 written = object->dsos->recording->written, boot = live_boot_time();
	s32 pid = object->mappers ? g_array_index(object->mappers, s32, 0) : 0;
	g_autofree char *process = g_strdup_printf("/proc/%d", pid);
	s64 successor = live_start_time(process);

	return g_hash_table_contains(object->dsos->ended_processes, GINT_TO_POINTER(pid)) ||
	       (written < boot && boot < time) ||
	       (successor > written + SLACK && time > successor - SLACK);
}

/* @start is when the recorded process started, if it still runs; else 0. */
static enum refusal judge(const struct object *object, s64 modified, s64 start)
{
	s64 written = object->dsos->recording->written;

	if (recorded_elsewhere(object->dsos))
		return REFUSED_FOREIGN;
	if (modified + SLACK < (start ?: earliest_start(object)))
		return REFUSED_EARLIER_PROCESS;
	if (!start && written && modified > written + SLACK && was_gone(object, modified))
		return REFUSED_LATER_PROCESS;
	return REFUSED_NOTHING;
}

static int open_map(struct object *object, const char *path)
{
	int fd = file_open_regular(path);

	if (fd < 0 && errno == EACCES)
		object->refusal = REFUSED_FORBIDDEN;
	return fd;
}

static int open_own_map(struct object *object, const char *path, s64 start)
{
	int fd = path ? open_map(object, path) : -1;

	if (fd < 0)
		return -1;
	object->refusal = judge(object, file_stamp_of(fd).modified, start);
	if (!object->refusal)
		return fd;
	close(fd);
	return -1;
}

struct symbol_list *find_jit_map(struct object *object)
{
	g_autoptr(GPtrArray) processes = live_mappers(object);
	g_autofree char *live = processes->len ? live_jit_map_path(processes->pdata[0]) : NULL;
	g_autofree char *rooted = ROOTED(object->dsos, object->dso.origin.path);
	s64 start = processes->len ? live_start_time(processes->pdata[0]) : 0;
	/* With --symfs the user vouches for the files, which are copies. */
	int fd = object->dsos->options.symfs ? open_map(object, rooted)
					     : open_own_map(object, live, start);
	char *text;

	if (fd < 0)
		fd = open_own_map(object, object->dso.origin.path, start);
	text = symbol_list_read(fd);
	return text ? jit_map_parse(text) : NULL;
}
