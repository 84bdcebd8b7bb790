/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/recorder/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "util/program/machine/id-list.h"

/* In an entry of /proc/PID/pagemap: the page is in memory, or swapped out. */
#define PAGE_IS_USED (BIT(63) | BIT(62))

char *proc_read(const char *format, ...)
{
	g_autofree char *path = NULL;
	va_list args;
	char *text;

	va_start(args, format);
	path = g_strdup_vprintf(format, args);
	va_end(args);
	return g_file_get_contents(path, &text, NULL, NULL) ? g_strchomp(text) : NULL;
}

/* NSpid lists a task's number in the namespace of /proc, and in each below it down to its own. */
static bool has_only_id(const char *status, s32 id)
{
	g_autofree char *line = g_strdup_printf("\nNSpid:\t%d\n", id);

	return status && (!strstr(status, "\nNSpid:") || strstr(status, line));
}

bool proc_is_ours(void)
{
	static int answer = -1;

	if (answer < 0) {
		g_autofree char *status = proc_read("/proc/self/status");

		answer = has_only_id(status, getpid());
	}
	return answer;
}

static char *read_of_task(s32 tid, const char *file)
{
	return proc_is_ours() ? proc_read("/proc/%d/%s", tid, file) : NULL;
}

s64 proc_number(const char *path, s64 otherwise)
{
	g_autofree char *text = proc_read("%s", path);

	return text ? g_ascii_strtoll(text, NULL, 10) : otherwise;
}

GArray *proc_list(const char *prefix, const char *format, ...)
{
	GArray *ids = g_array_new(false, false, sizeof(s32));
	g_autofree char *path = NULL;
	g_autoptr(GDir) folder = NULL;
	va_list args;

	va_start(args, format);
	path = g_strdup_vprintf(format, args);
	va_end(args);
	folder = g_dir_open(path, 0, NULL);
	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		guint64 id;

		if (g_str_has_prefix(name, prefix) &&
		    g_ascii_string_to_unsigned(name + strlen(prefix), 10, 0, G_MAXINT32, &id, NULL))
			g_array_append_vals(ids, &(s32){ (s32)id }, 1);
	}
	g_array_sort(ids, id_compare);
	return ids;
}

u64 proc_ticks_to_time(u64 ticks)
{
	return ticks * (UINT64_C(1000000000) / (u64)sysconf(_SC_CLK_TCK));
}

bool proc_status(s32 pid, s32 tid, struct task_status *status)
{
	g_autofree char *file = tid ? g_strdup_printf("task/%d/stat", tid) : g_strdup("stat");
	g_autofree char *text = read_of_task(pid, file);
	/* The name stands in brackets, and may hold any character. */
	char *open = text ? strchr(text, '(') : NULL, *close = open ? strrchr(open, ')') : NULL;
	char state;

	if (!close)
		return false;
	*close = '\0';
	g_strlcpy(status->name, open + 1, sizeof(status->name));
	if (sscanf(close + 1,
		   " %c %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %" SCNu64 " %" SCNu64
		   " %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %" SCNu64,
		   &state, &status->parent, &status->user, &status->system,
		   &status->arguments) != 5)
		return false;
	status->has_exited = state == 'Z' || state == 'X';
	status->user = proc_ticks_to_time(status->user);
	status->system = proc_ticks_to_time(status->system);
	return true;
}

static u64 status_number(s32 tid, const char *label, unsigned int base)
{
	g_autofree char *text = read_of_task(tid, "status");
	const char *line = text ? strstr(text, label) : NULL;

	return line ? g_ascii_strtoull(line + strlen(label), NULL, base) : 0;
}

s32 proc_process_of(s32 tid)
{
	return (s32)status_number(tid, "\nTgid:", 10);
}

char *proc_executable(s32 pid)
{
	g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);

	return proc_is_ours() ? g_file_read_link(link, NULL) : NULL;
}

bool proc_shares_our_ids(s32 tid)
{
	g_autofree char *status = read_of_task(tid, "status");

	return has_only_id(status, tid);
}

bool proc_ignores_signal(s32 pid, int number)
{
	return status_number(pid, "\nSigIgn:", 16) & BIT(number - 1);
}

/* From each process's parent, since not every kernel lists the children. */
void proc_add_descendants(GArray *pids)
{
	g_autoptr(GArray) all = proc_list("", "/proc");
	g_autofree s32 *parents = g_new0(s32, all->len);

	for (guint i = 0; i < all->len; i++) {
		s32 pid = g_array_index(all, s32, i);
		struct task_status status;

		if (pid != getpid() && proc_status(pid, 0, &status))
			parents[i] = status.parent;
	}
	for (guint next = 0; next < pids->len; next++) {
		for (guint i = 0; i < all->len; i++) {
			if (parents[i] != g_array_index(pids, s32, next))
				continue;
			parents[i] = 0;
			g_array_append_val(pids, g_array_index(all, s32, i));
		}
	}
}

static bool parse_map(const char *line, struct map_record *map)
{
	char access[5];
	int name = 0;
	u64 end;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &map->start, &end, access, &map->offset, &map->major, &map->minor, &map->inode,
		   &name) != 7)
		return false;
	map->size = end - map->start;
	map->prot = (access[0] == 'r' ? PROT_READ : 0) | (access[1] == 'w' ? PROT_WRITE : 0) |
		    (access[2] == 'x' ? PROT_EXEC : 0);
	map->shared = access[3] == 's';
	map->name = !line[name] || g_str_has_prefix(line + name, "[anon:") ? "//anon" : line + name;
	return true;
}

void proc_visit_maps(s32 tid, void (*visit)(void *context, struct map_record *map), void *context)
{
	g_autofree char *text = read_of_task(tid, "maps");

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		struct map_record map = { 0 };

		if (parse_map(line, &map))
			visit(context, &map);
	}
}

bool proc_read_memory(s32 tid, u64 address, void *buffer, size_t size)
{
	struct iovec here = { buffer, size }, there = { GSIZE_TO_POINTER(address), size };

	errno = EFAULT;
	return process_vm_readv(tid, &here, 1, &there, 1, 0) == (ssize_t)size;
}

/* Fills @entries for @count pages from the one numbered @first. */
static bool read_page_map(s32 tid, u64 first, u64 *entries, size_t count)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/pagemap", tid);
	int fd = proc_is_ours() ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	ssize_t length = fd < 0 ? -1
				: pread(fd, entries, count * sizeof(*entries),
					(off_t)(first * sizeof(*entries)));

	if (fd >= 0)
		close(fd);
	return length > 0;
}

size_t proc_read_used_memory(s32 tid, u64 address, void *buffer, size_t size)
{
	u64 page_size = (u64)sysconf(_SC_PAGESIZE), first = address / page_size;
	size_t count = (address % page_size + size + page_size - 1) / page_size, done = 0;
	g_autofree u64 *entries = g_new0(u64, count);

	if (!read_page_map(tid, first, entries, count))
		return 0;
	for (size_t page = 0, end; page < count; page = end) {
		bool is_used = entries[page] & PAGE_IS_USED;
		size_t length;

		for (end = page + 1; end < count && !!(entries[end] & PAGE_IS_USED) == is_used;)
			end++;
		length = MIN((first + end) * page_size - address, size) - done;
		if (!is_used)
			memset((u8 *)buffer + done, 0, length);
		else if (!proc_read_memory(tid, address + done, (u8 *)buffer + done, length))
			break;
		done += length;
	}
	return done;
}
