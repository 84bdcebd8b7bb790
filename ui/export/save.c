/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/export/save.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "ui/export/json-findings.h"

/* `--html perf.data` is an easy slip. */
static bool is_recording(const char *path)
{
	FILE *file = fopen(path, "re");
	char magic[sizeof("PERFILE2")] = "";

	if (!file)
		return false;
	if (!fgets(magic, sizeof(magic), file))
		*magic = '\0';
	fclose(file);
	return !strcmp(magic, "PERFILE2") || !strcmp(magic, "2ELIFREP");
}

/* A pipe or a device is written to, not replaced. */
static bool write_stream(const char *path, const GString *text, GError **error)
{
	FILE *stream = fopen(path, "we");
	bool written = stream && fwrite(text->str, text->len, 1, stream) == 1;

	if (stream && fclose(stream))
		written = false;
	return written || fail(error, "cannot write %s: %s", path, g_strerror(errno));
}

bool save_file(const char *path, const GString *text, GError **error)
{
	g_autofree char *target = realpath(path, NULL); /* so that a link stays one */
	g_autoptr(GError) cause = NULL;
	struct stat file;

	if (!stat(path, &file) && !S_ISREG(file.st_mode))
		return write_stream(path, text, error);
	if (is_recording(path))
		return fail_usage(error, "%s is a recording; give the page another name", path);
	if (json_is_saved_file(path))
		return fail_usage(error, "%s holds JSON; give the page another name", path);
	if (g_file_set_contents(target ?: path, text->str, (gssize)text->len, &cause))
		return true;
	/* GLib's message is about its temporary file, and ends in the cause. */
	return fail(error, "cannot write %s%s", path, strrchr(cause->message, ':') ?: "");
}
