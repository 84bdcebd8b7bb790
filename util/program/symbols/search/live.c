/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recorded processes that still run. In a container they see other files and pids than we do. */
#include "util/program/symbols/search/search.h"

#include <unistd.h>

/* The first group of @pattern in a file of @process, as a number; 0 if there is none. */
static u64 read_number(const char *process, const char *name, const char *pattern)
{
	g_autofree char *path = g_build_filename(process, name, NULL), *text = NULL, *digits = NULL;
	g_autoptr(GMatchInfo) match = NULL;
	g_autoptr(GRegex) regex = NULL;

	if (!g_file_get_contents(path, &text, NULL, NULL))
		return 0;
	regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	if (!g_regex_match(regex, text, 0, &match))
		return 0;
	digits = g_match_info_fetch(match, 1);
	return g_ascii_strtoull(digits, NULL, 10);
}

static s64 time_by(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return nanoseconds_of(now);
}

s64 live_boot_time(void)
{
	return time_by(CLOCK_REALTIME) - time_by(CLOCK_BOOTTIME);
}

s64 live_start_time(const char *process)
{
	/* The 20th field after the name, which may itself hold brackets. */
	u64 ticks = read_number(process, "stat", "(?s).*\\)(?: \\S+){19} (\\d+)");

	return ticks ? live_boot_time() +
			       (s64)ticks * (NANOSECONDS_PER_SECOND / sysconf(_SC_CLK_TCK))
		     : 0;
}

/* One that started after the recording was written has only inherited a recorded pid. */
static bool is_recorded_process(const struct recording *recording, const char *process)
{
	s64 start = live_start_time(process);

	/* A file's times lag by up to a tick of the kernel. */
	return start &&
	       (!recording->written || start - NANOSECONDS_PER_SECOND / 100 <= recording->written);
}

GPtrArray *live_mappers(const struct object *object)
{
	GPtrArray *processes = g_ptr_array_new_with_free_func(g_free);

	if (!object->mappers || object->dsos->options.symfs || recorded_elsewhere(object->dsos))
		return processes;
	for (guint i = 0; i < object->mappers->len; i++) {
		g_autofree char *process =
			g_strdup_printf("/proc/%d", g_array_index(object->mappers, s32, i));

		if (is_recorded_process(object->dsos->recording, process))
			g_ptr_array_add(processes, g_steal_pointer(&process));
	}
	return processes;
}

char *live_jit_map_path(const char *process)
{
	/* The last is the pid that it knows itself by. */
	u64 pid = read_number(process, "status", "\nNSpid:.*\t(\\d+)\n");

	return pid ? g_strdup_printf("%s/root/tmp/perf-%" PRIu64 ".map", process, pid) : NULL;
}
