/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/export/save.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/perfdata/file-kind.h"

static bool cannot_write(const char *path, GError **error)
{
	return fail(error, "cannot write %s: %s", path, g_strerror(errno));
}

/* The shell opened it, and chose with > or >> whether its contents stay. */
static bool is_descriptor(const char *path)
{
	return g_regex_match_simple("^(-|/dev/std(out|err)|/(dev|proc/self)/fd/\\d+)$", path, 0, 0);
}

static bool is_file_of(const char *path, FILE *stream)
{
	struct stat named, opened;

	return !stat(path, &named) && !fstat(fileno(stream), &opened) &&
	       named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

/* stdout or stderr, if @path is another name for it. */
static FILE *standard_stream(const char *path)
{
	if (!strcmp(path, "-") || is_file_of(path, stdout))
		return stdout;
	return is_file_of(path, stderr) ? stderr : NULL;
}

static bool is_stream(const char *path)
{
	struct stat file;

	return is_descriptor(path) || standard_stream(path) ||
	       (!stat(path, &file) && (S_ISFIFO(file.st_mode) || S_ISCHR(file.st_mode)));
}

bool save_check(const char *path, const struct product *product, GError **error)
{
	enum file_kind kind;
	struct stat file;
	bool is_product;
	int fd;

	if (is_stream(path) || stat(path, &file))
		return true;
	if (!S_ISREG(file.st_mode))
		return fail(error, "cannot write %s: %s", path,
			    S_ISDIR(file.st_mode) ? g_strerror(EISDIR)
						  : "it is not a regular file");
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return cannot_write(path, error);
	kind = file_kind_at(fd);
	is_product = product->is_in(fd);
	close(fd);
	if (file.st_size && !is_product)
		return fail_usage(error, "%s is %s%s; give the %s another name", path,
				  file_kind_name(kind) ? "" : "not ",
				  file_kind_name(kind) ?: product->description, product->noun);
	/* A rename would get past the write protection. */
	return !access(path, W_OK) || cannot_write(path, error);
}

static bool append(const char *path, const GString *text, GError **error)
{
	FILE *standard = standard_stream(path), *stream = standard ?: fopen(path, "ae");
	bool written = stream && fwrite(text->str, text->len, 1, stream) == 1;

	if (stream && (standard ? fflush(stream) : fclose(stream)))
		written = false;
	return written || cannot_write(path, error);
}

static bool replace(const char *path, const GString *text, GError **error)
{
	g_autofree char *target = realpath(path, NULL); /* so that a link stays one */
	g_autoptr(GError) cause = NULL;
	struct stat old;
	bool existed = target && !stat(target, &old);

	/* Private until it has the old file's group. */
	if (!g_file_set_contents_full(target ?: path, text->str, (gssize)text->len,
				      G_FILE_SET_CONTENTS_CONSISTENT, existed ? 0600 : 0666,
				      &cause))
		/* GLib's message is about its temporary file, and ends in the cause. */
		return fail(error, "cannot write %s%s", path, strrchr(cause->message, ':') ?: "");
	if (!existed)
		return true;
	/*
	 * Only root can keep another's ownership. A different group gets none of the old one's
	 * rights.
	 */
	if (chown(target, old.st_uid, old.st_gid) && chown(target, (uid_t)-1, old.st_gid))
		old.st_mode &= ~S_IRWXG;
	chmod(target, old.st_mode & ACCESSPERMS);
	return true;
}

static bool is_dangling_link(const char *path)
{
	return g_file_test(path, G_FILE_TEST_IS_SYMLINK) && !g_file_test(path, G_FILE_TEST_EXISTS);
}

bool save_file(const char *path, const struct product *product, const GString *text, GError **error)
{
	if (is_stream(path) || is_dangling_link(path))
		return append(path, text, error);
	return save_check(path, product, error) && replace(path, text, error);
}
