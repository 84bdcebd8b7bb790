/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/views/annotate/source-files.h"

#include "util/base/regular-file.h"
#include "util/base/text.h"

#define MAX_SOURCE_BYTES (64 << 20)

struct source_files {
	GHashTable *by_path; /* to a GPtrArray of its lines */
};

struct source_files *source_files_new(void)
{
	struct source_files *files = g_new(struct source_files, 1);

	files->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					       (GDestroyNotify)g_ptr_array_unref);
	return files;
}

void source_files_free(struct source_files *files)
{
	g_hash_table_unref(files->by_path);
	g_free(files);
}

static GPtrArray *read_lines(const char *path)
{
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *contents = file_read_text(file_open_regular(path), MAX_SOURCE_BYTES, ' ');
	char *rest = contents ? contents + text_mark_length(contents) : NULL;

	while (rest)
		g_ptr_array_add(lines, g_strdup(strsep(&rest, "\n")));
	return lines;
}

char *source_files_text(struct source_files *files, const struct source_line *line)
{
	GPtrArray *lines = g_hash_table_lookup(files->by_path, line->path);

	if (!lines) {
		lines = read_lines(line->path);
		g_hash_table_insert(files->by_path, g_strdup(line->path), lines);
	}
	if (!line->line || line->line > lines->len)
		return g_strdup("");
	return text_escape(g_strstrip(g_strdelimit(lines->pdata[line->line - 1], "\t", ' ')));
}
