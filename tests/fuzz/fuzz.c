/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tests/fuzz/fuzz.h"

#include <err.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/advice/analysis.h"
#include "util/views/c2c/function.h"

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

static bool build_tables(struct session *session, size_t choice, GError **error)
{
	struct c2c_options options = { .show_all = choice % 2 };
	AUTO(c2c_hists_free) struct c2c_hists *hists = NULL;
	AUTO(c2c_functions_free) struct c2c_functions *functions = NULL;

	c2c_coalesce_parse(&options.coalesce, choice / 2 % 2 ? "iaddr" : "pid,tid,iaddr,dso", NULL);
	hists = c2c_hists_collect(session, NULL, &options, NULL, error);
	if (!hists)
		return false;
	functions = c2c_functions_new(hists);
	if (functions->nr_readers)
		c2c_functions_expand(functions, functions->readers);
	return true;
}

static bool build_findings(struct session *session, GError **error)
{
	AUTO(analysis_free) struct analysis *analysis = analysis_of_session(session, false, error);
	AUTO(findings_free)
	struct findings *findings = analysis ? analysis_findings(analysis, 3, WITH_WAITS) : NULL;

	return findings;
}

void fuzz_report(const char *path, size_t choice)
{
	/* Paths in a recording lead into the folder of the seeds, not all over this machine. */
	struct session_options options = { .input = path, .nr_workers = 1, .symbols.symfs = "." };
	AUTO(notes_free) struct notes *notes = notes_new();
	g_autoptr(GError) error = NULL;
	AUTO(session_close) struct session *session = session_open(&options, notes, &error);
	bool built = session && (choice % 3 ? build_tables(session, choice / 3, &error)
					    : build_findings(session, &error));

	g_assert(built == !error);
}
