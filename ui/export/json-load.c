/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/export/json-load.h"

#include <errno.h>
#include <unistd.h>

#include "util/base/regular-file.h"
#include "util/base/text.h"

static json_t *parse(const char *text, const char *name, bool is_stream, GError **error)
{
	json_error_t problem;
	g_autoptr(json_t) root =
		json_loads(text, JSON_REJECT_DUPLICATES | JSON_DISABLE_EOF_CHECK, &problem);
	const char *rest = root ? text + problem.position : "";

	rest += strspn(rest, " \t\r\n");
	if (!root)
		fail(error, "%s:%d: damaged JSON (%s); " SAVE_AGAIN, name, problem.line,
		     problem.text);
	else if (!*rest)
		return g_steal_pointer(&root);
	else if (*rest == '{' || strstr(rest, "\n{"))
		fail(error, "%s holds the JSON of several runs; " SAVE_AGAIN " and >, not >>",
		     name);
	else if (strstr(text, "\n}"))
		file_kind_refuse(FILE_JSON_AMID_TEXT, name, is_stream, error);
	else
		fail(error, "%s has other text after its JSON; " SAVE_AGAIN, name);
	return NULL;
}

json_t *json_load_saved(const char *path, GError **error)
{
	const char *name = input_file_name(path);
	g_autofree char *text = NULL;
	struct input_file file;

	if (!input_file_open(&file, path, error))
		return NULL;
	lseek(file.fd, 0, SEEK_SET);
	/* JSON has no control characters, so a null byte remains an error. */
	text = file_read_text(file.fd, (size_t)MAX_SAVED_MIB << 20, '\1');
	if (text)
		return parse(text + text_mark_length(text), name, file.is_stream, error);
	if (errno == EFBIG)
		fail(error, "%s: saved findings are never larger than %d MiB", name, MAX_SAVED_MIB);
	else
		fail(error, "%s: %s", name, errno == EILSEQ ? "not UTF-8 text" : g_strerror(errno));
	return NULL;
}
