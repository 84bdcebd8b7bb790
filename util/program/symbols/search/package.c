/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which package has installed an object, by the lists of files that dpkg keeps. */
#include "util/program/symbols/search/search.h"

#include "util/base/text.h"
#include "util/program/symbols/die.h"

#define LISTS "/var/lib/dpkg/info"

/* A list may have /lib or /bin for what the kernel shows under /usr. */
static bool is_listed(const char *list, const char *path)
{
	g_autofree char *file = g_build_filename(LISTS, list, NULL), *text = NULL;
	g_autofree char *line = g_strconcat("\n", path, "\n", NULL);
	g_autofree char *unmerged = g_strconcat(
		"\n", path + (g_str_has_prefix(path, "/usr/") ? strlen("/usr") : 0), "\n", NULL);

	return g_file_get_contents(file, &text, NULL, NULL) &&
	       (strstr(text, line) || strstr(text, unmerged));
}

/* A list is called NAME.list or NAME:ARCHITECTURE.list. */
static const char *find_package(const char *path)
{
	g_autoptr(GDir) lists = g_dir_open(LISTS, 0, NULL);

	for (const char *list; lists && (list = g_dir_read_name(lists));) {
		if (g_str_has_suffix(list, ".list") && is_listed(list, path)) {
			g_autofree char *name = g_strndup(
				list, MIN(strcspn(list, ":"), strlen(list) - strlen(".list")));

			return intern_take(text_escape(name));
		}
	}
	return "";
}

const char *dso_package(struct dso *dso)
{
	struct object *object = object_of(dso);
	const char *path = dso->origin.path;

	/* Reading all the lists takes a while, and packages put nothing in a home folder. */
	if (!object->package)
		object->package =
			!recorded_elsewhere(object->dsos) &&
					g_regex_match_simple("^/(usr|opt|lib|s?bin)", path, 0, 0)
				? find_package(path)
				: "";
	return *object->package ? object->package : NULL;
}
