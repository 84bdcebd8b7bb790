/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Saved findings from a file or a pipe, brought up to date. Nothing else knows of older ones. */
#include "ui/export/json.h"

#include <errno.h>
#include <unistd.h>

#include "util/base/regular-file.h"
#include "util/base/text.h"
#include "util/perfdata/input-file.h"

/*
 * The keys that format 1 has gained, with the values that say that nothing is known. The first
 * entry is for the whole document, and each further one for the items of a list in the one before.
 */
static const struct level {
	const char *list;
	const char *added; /* JSON, with single quotes */
} levels[] = {
	{ NULL,
	  "{'summary': null, 'doubt_cause': 'none', 'cpu_time': null, 'time_share': null,"
	  " 'gain': null, 'why_no_gain': null, 'detection_limit': null, 'nearest': [], 'unseen':"
	  " {'kernel': null, 'unreadable_code': null, 'no_address': null, 'lost': null},"
	  " 'kernel': null, 'thread_time': null, 'other_waits': []}" },
	{ "findings",
	  "{'time_share': null, 'gain': null, 'padding_gain': null, 'worth': 'unclear',"
	  " 'patch': null, 'process_count': 0, 'callers': [], 'wait': null, 'transfers': 0}" },
	{ "fields", "{'allocated': null, 'owner': 0, 'in_verdict': false}" },
	{ "sites", "{'caller': null}" },
};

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

static json_t *load(const char *path, GError **error)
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

static bool check_format(const char *path, json_t *root, GError **error)
{
	json_int_t format = json_integer_value(json_object_get(root, "format"));

	if (format > JSON_FORMAT)
		return fail(
			error,
			"%s has format %lld, and this perf-c2c reads format %d; use a newer one",
			path, (long long)format, JSON_FORMAT);
	/* The output of `diff --json` has findings too. */
	if (format < JSON_FORMAT || !json_object_get(root, "findings") ||
	    json_object_get(root, "outcome"))
		return fail(error, "%s is JSON, but not the output of 'perf-c2c explain --json'",
			    path);
	return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each level */
static void add_keys(json_t *object, const struct level *level)
{
	g_autofree char *text = g_strdelimit(g_strdup(level->added), "'", '"');
	g_autoptr(json_t) added = json_loads(text, 0, NULL);
	json_t *item;
	size_t i;

	json_object_update_missing(object, added);
	if (++level == levels + G_N_ELEMENTS(levels))
		return;
	json_array_foreach(json_object_get(object, level->list), i, item) add_keys(item, level);
}

static void bring_up_to_date(json_t *root)
{
	add_keys(root, levels);
	if (json_is_false(json_object_get(root, "conclusive")) &&
	    !g_strcmp0(json_string_value(json_object_get(root, "doubt_cause")), "none"))
		json_object_set_new(root, "doubt_cause", json_string("unstated"));
}

json_t *json_load_findings(const char *path, GError **error)
{
	g_autoptr(json_t) root = load(path, error);

	if (!root || !check_format(input_file_name(path), root, error))
		return NULL;
	bring_up_to_date(root);
	return g_steal_pointer(&root);
}
