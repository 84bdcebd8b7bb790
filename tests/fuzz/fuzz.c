/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tests/fuzz/fuzz.h"

#include <err.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/c2c/function.h"

const char *fuzz_file(const u8 *data, size_t size)
{
	static char path[32];
	static int fd = -1;

	if (fd < 0) {
		fd = memfd_create("input", 0);
		g_snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	}
	if (ftruncate(fd, 0) || pwrite(fd, data, size, 0) != (ssize_t)size)
		err(1, "cannot write the input");
	return path;
}

static void build_views(struct c2c_lines *lines, size_t choice)
{
	AUTO(c2c_hists_free) struct c2c_hists *hists = NULL;
	AUTO(c2c_functions_free) struct c2c_functions *functions = NULL;
	struct c2c_coalesce coalesce;

	c2c_coalesce_parse(&coalesce, choice % 2 ? "iaddr" : "pid,tid,iaddr,dso", NULL);
	hists = c2c_hists_new(lines, &coalesce);
	functions = c2c_functions_new(hists);
	if (functions->nr_readers)
		c2c_functions_expand(functions, functions->readers);
}

void fuzz_report(const char *path, size_t choice)
{
	/* Paths in a recording lead into the folder of the seeds, not all over this machine. */
	struct session_options options = { .input = path, .nr_workers = 1, .symbols.symfs = "." };
	struct c2c_line_options line_options = { .keep = choice % 3, .identity = choice / 3 % 2 };
	AUTO(notes_free) struct notes *notes = notes_new();
	g_autoptr(GError) error = NULL;
	AUTO(session_close) struct session *session = session_open(&options, notes, &error);
	struct c2c_lines *lines =
		session ? c2c_lines_collect(session, &line_options, &error) : NULL;

	g_assert(!lines != !error);
	if (lines)
		build_views(lines, choice / 6);
}
