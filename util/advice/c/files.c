/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which files can see a declaration. */
#include "util/advice/c/c.h"

#include <stdlib.h>

#include "util/advice/plan/holders.h"
#include "util/program/symbols/die.h"

#define MAX_SEARCHED_UNITS 200
#define MAX_INCLUDED_FILES 1000
/* A header is looked for in the folder of each file, and in so many above that. */
#define MAX_FOLDERS_UP 2

static void list_unit(GHashTable *paths, Dwarf_Die *unit)
{
	Dwarf_Files *files;
	size_t count;

	if (dwarf_getsrcfiles(unit, &files, &count))
		return;
	for (size_t i = 0; i < count; i++) {
		const char *path =
			source_line_in(unit, dwarf_filesrc(files, i, NULL, NULL), 0).path;

		/* Such as <built-in>, and what libdw calls a file without a name. */
		if (path && !is_library_source(path) && !strpbrk(path, "<?"))
			g_hash_table_add(paths, (void *)path);
	}
}

static GPtrArray *read_all_units(struct sources *sources, struct catalog *catalog, GError **error)
{
	g_autoptr(GHashTable) paths = g_hash_table_new(NULL, NULL);
	unsigned int nr_units = 0;
	Dwarf_Die unit;

	for (Dwarf_CU *at = NULL;
	     !dwarf_get_units(catalog->dwarf, at, &at, NULL, NULL, &unit, NULL);) {
		if (++nr_units > MAX_SEARCHED_UNITS) {
			fail(error, "there is too much source to search");
			return NULL;
		}
		list_unit(paths, &unit);
	}
	return sources_read_all(sources, paths, &c_lexicon, error);
}

static GPtrArray *read_own_unit(struct sources *sources, const Dwarf_Die *die, GError **error)
{
	g_autoptr(GHashTable) paths = g_hash_table_new(NULL, NULL);
	Dwarf_Die copy = *die, unit;

	if (dwarf_diecu(&copy, &unit, NULL, NULL))
		list_unit(paths, &unit);
	return sources_read_all(sources, paths, &c_lexicon, error);
}

/* The file that the directive at @hash names, if that is an #include. Free it. */
static char *included_name(const struct token *hash)
{
	const char *name;

	if (hash->directive != hash || !token_is(hash + 1, "include") || hash[2].directive != hash)
		return NULL;
	name = hash[2].text + 1;
	return g_strndup(name, strcspn(name, "\">\n"));
}

static void add_folders(GPtrArray *folders, const struct source *source)
{
	g_autofree char *folder = g_strdup(source->path);

	for (int up = 0; up <= MAX_FOLDERS_UP && strrchr(folder, '/'); up++) {
		*strrchr(folder, '/') = '\0';
		if (g_ptr_array_find_with_equal_func(folders, folder, g_str_equal, NULL))
			continue;
		g_ptr_array_add(folders, g_strdup(folder));
		g_ptr_array_add(folders, g_strconcat(folder, "/include", NULL));
	}
}

/* The paths of -I are not recorded, so every header of that name in @folders is taken. */
static bool add_header(struct sources *sources, GPtrArray *files, const GPtrArray *folders,
		       const char *name, GError **error)
{
	for (guint i = 0; i < folders->len; i++) {
		g_autofree char *path = g_strconcat(folders->pdata[i], "/", name, NULL);
		const struct source *header;

		if (is_library_source(path) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
			continue;
		header = sources_read(sources, path, &c_lexicon, error);
		if (!header)
			return false;
		if (!g_ptr_array_find(files, header, NULL))
			g_ptr_array_add(files, (void *)header);
	}
	return files->len <= MAX_INCLUDED_FILES ||
	       fail(error, "there is too much source to search");
}

/* Debug information leaves out a header that gave only macros or assertions. */
static bool add_headers(struct sources *sources, GPtrArray *files, GError **error)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);

	for (guint i = 0; i < files->len; i++)
		add_folders(folders, files->pdata[i]);
	for (guint i = 0; i < files->len; i++) {
		add_folders(folders, files->pdata[i]);
		for (const struct token *word = source_last_mention(files->pdata[i], "include");
		     word; word = word->namesake) {
			char *name = included_name(word - 1);

			if (name && g_hash_table_add(names, name) &&
			    !add_header(sources, files, folders, name, error))
				return false;
		}
	}
	return true;
}

GPtrArray *c_read_files(struct sources *sources, struct catalog *catalog, const Dwarf_Die *die,
			bool all_units, GError **error)
{
	bool is_private = die_is_units_own(die);
	g_autoptr(GPtrArray) files = NULL;

	if (all_units || !is_private)
		files = read_all_units(sources, catalog, is_private ? NULL : error);
	if (!files && is_private)
		files = read_own_unit(sources, die, error);
	return files && add_headers(sources, files, error) ? g_steal_pointer(&files) : NULL;
}

const struct source *c_included_file(const GPtrArray *files, const struct token *hash)
{
	g_autofree char *name = included_name(hash);
	const char *climb = name ? g_strrstr(name, "./") : NULL;
	g_autofree char *end = name ? g_strconcat("/", climb ? climb + 2 : name, NULL) : NULL;

	for (guint i = 0; end && i < files->len; i++)
		if (g_str_has_suffix(((const struct source *)files->pdata[i])->path, end))
			return files->pdata[i];
	return NULL;
}

static bool lies_in(const GPtrArray *files, const char *folder)
{
	for (guint i = 0; i < files->len; i++) {
		const char *path = ((const struct source *)files->pdata[i])->path;

		if (!g_str_has_prefix(path, folder) || path[strlen(folder)] != '/')
			return false;
	}
	return true;
}

char *c_find_project(const GPtrArray *files)
{
	const char *first = ((const struct source *)files->pdata[0])->path;
	g_autofree char *current = realpath(".", NULL);
	char *folder = find_folder_with(first, ".git");

	if (folder)
		return folder;
	if (current && lies_in(files, current))
		return g_steal_pointer(&current);
	folder = g_path_get_dirname(first);
	while (!lies_in(files, folder) && strrchr(folder, '/') > folder)
		*strrchr(folder, '/') = '\0';
	return folder;
}

static const struct token *find_use(const struct source *other, const GPtrArray *files,
				    const char *const *names)
{
	const struct token *use = NULL, *word = source_last_mention(other, "include");

	while (*names && !use)
		use = source_last_mention(other, *names++);
	while (word && !c_included_file(files, word - 1))
		word = word->namesake;
	return word ? use : NULL;
}

bool c_check_no_other_users(struct sources *sources, const GPtrArray *files,
			    const char *const *names, GError **error)
{
	g_autofree char *project = c_find_project(files);
	g_autoptr(GPtrArray) others =
		sources_read_folder(sources, project, LIST("*.c", "*.cc", "*.cpp", "*.cxx", "*.C"),
				    names, &c_lexicon, error);

	for (guint i = 0; others && i < others->len; i++) {
		const struct token *use = find_use(others->pdata[i], files, names);

		if (use && !g_ptr_array_find((GPtrArray *)files, use->source, NULL))
			return fail_at(error, use,
				       "uses it too, and is not built into this program");
	}
	return others;
}
