/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/edit/patch.h"

#include <stdlib.h>

/* One line less than usual, so that a finding fits a screen with its diff. */
#define CONTEXT_LINES 2

struct edit {
	const struct source *source;
	const char *start, *end;
	char *text;
	bool is_comment;
};

struct patch {
	struct sources *sources;
	GArray *edits; /* by file and place */
};

/* Whole lines of a file, and what takes their place. */
struct rewrite {
	const char *start, *end;
	GString *text;
};

static void clear_edit(void *edit)
{
	g_free(((struct edit *)edit)->text);
}

struct patch *patch_new(struct sources *sources)
{
	struct patch *patch = g_new(struct patch, 1);

	*patch = (struct patch){ sources, g_array_new(false, false, sizeof(struct edit)) };
	g_array_set_clear_func(patch->edits, clear_edit);
	return patch;
}

void patch_free(struct patch *patch)
{
	g_array_unref(patch->edits);
	g_free(patch);
}

struct sources *patch_sources(const struct patch *patch)
{
	return patch->sources;
}

bool patch_is_empty(const struct patch *patch)
{
	return !patch->edits->len;
}

static const struct edit *edit_at(const struct patch *patch, guint index)
{
	return &g_array_index(patch->edits, struct edit, index);
}

static int compare_edits(const struct edit *a, const struct edit *b)
{
	return strcmp(a->source->path, b->source->path)
		       ?: COMPARE(a->start, b->start)
		       ?: COMPARE(b->is_comment, a->is_comment) ?: COMPARE(a->end, b->end);
}

static void add_edit(struct patch *patch, struct edit edit)
{
	guint index = patch->edits->len;

	while (index && compare_edits(edit_at(patch, index - 1), &edit) > 0)
		index--;
	g_array_insert_val(patch->edits, index, edit);
}

void patch_replace(struct patch *patch, const struct source *source, const char *start,
		   const char *end, const char *format, ...)
{
	GString *text = g_string_new(NULL);
	va_list args;

	va_start(args, format);
	g_string_append_vprintf(text, format, args);
	va_end(args);
	g_string_replace(text, "\r\n", "\n", 0);
	g_string_replace(text, "\n", source->newline, 0);
	add_edit(patch, (struct edit){ source, start, end, g_string_free(text, false), false });
}

static bool has_edit(const struct patch *patch, const struct edit *edit)
{
	for (guint i = 0; i < patch->edits->len; i++)
		if (!compare_edits(edit_at(patch, i), edit) &&
		    (edit->is_comment || !strcmp(edit_at(patch, i)->text, edit->text)))
			return true;
	return false;
}

void patch_comment(struct patch *patch, const struct token *token, const char *comment)
{
	const struct source *source = token->source;
	const char *start = source_line_start(source, token->text);
	g_autofree char *indent = source_indent(source, token);
	struct edit edit = { source, start, start, NULL, true };

	if (!source_starts_line(source, token_first_of_line(token)) || has_edit(patch, &edit))
		return;
	edit.text = g_strconcat(indent, comment, source->newline, NULL);
	add_edit(patch, edit);
}

static bool collides(const struct patch *patch, const struct edit *edit)
{
	for (guint i = 0; i < patch->edits->len; i++) {
		const struct edit *own = edit_at(patch, i);

		if (own->source == edit->source && !own->is_comment && !edit->is_comment &&
		    (own->start == edit->start ||
		     (own->start < edit->end && edit->start < own->end)))
			return true;
	}
	return false;
}

bool patch_merge(struct patch *patch, const struct patch *other)
{
	g_autoptr(GPtrArray) lacking = g_ptr_array_new();

	for (guint i = 0; i < other->edits->len; i++) {
		if (has_edit(patch, edit_at(other, i)))
			continue;
		if (collides(patch, edit_at(other, i)))
			return false;
		g_ptr_array_add(lacking, (void *)edit_at(other, i));
	}
	for (guint i = 0; i < lacking->len; i++) {
		struct edit edit = *(const struct edit *)lacking->pdata[i];

		edit.text = g_strdup(edit.text);
		add_edit(patch, edit);
	}
	return true;
}

/* How many bytes to drop from the paths of @patch: those of the current folder, or the root's. */
static size_t folder_length(const struct patch *patch)
{
	g_autofree char *folder = realpath(".", NULL);
	g_autofree char *prefix = g_strconcat(folder ?: "", "/", NULL);

	for (guint i = 0; i < patch->edits->len; i++)
		if (!g_str_has_prefix(edit_at(patch, i)->source->path, prefix))
			return 1;
	return strlen(prefix);
}

bool patch_is_local(const struct patch *patch)
{
	g_autofree char *folder = realpath(".", NULL);

	return folder_length(patch) > 1 || !g_strcmp0(folder, "/");
}

static size_t line_length(const char *line)
{
	return source_next_line(line) - line;
}

static bool same_line(const char *a, const char *b)
{
	return line_length(a) == line_length(b) && !memcmp(a, b, line_length(a));
}

/* Leaves out the lines at either end that stay as they are. */
static void trim_rewrite(struct rewrite *rewrite, const struct source *source)
{
	GString *text = rewrite->text;

	while (rewrite->start < rewrite->end && same_line(rewrite->start, text->str)) {
		g_string_erase(text, 0, (gssize)line_length(text->str));
		rewrite->start = source_next_line(rewrite->start);
	}
	while (rewrite->start < rewrite->end && text->len) {
		const char *last = source_line_start(source, rewrite->end - 1);
		size_t kept = text->len - MIN(text->len, line_length(last));

		if ((kept && text->str[kept - 1] != '\n') || !same_line(last, text->str + kept))
			break;
		g_string_truncate(text, kept);
		rewrite->end = last;
	}
}

/* Joins the edits from *@index on that touch the same lines, and moves *@index past them. */
static struct rewrite take_rewrite(const struct patch *patch, guint *index)
{
	const struct source *source = edit_at(patch, *index)->source;
	const char *done = source_line_start(source, edit_at(patch, *index)->start);
	struct rewrite rewrite = { done, done, g_string_new(NULL) };

	for (; *index < patch->edits->len; ++*index) {
		const struct edit *edit = edit_at(patch, *index);

		if (edit->source != source ||
		    (rewrite.end > rewrite.start && edit->start >= rewrite.end && *edit->start))
			break;
		g_string_append_len(rewrite.text, done, MAX(edit->start - done, 0));
		g_string_append(rewrite.text, edit->text);
		done = MAX(done, edit->end);
		rewrite.end = source_next_line(done);
	}
	g_string_append_len(rewrite.text, done, rewrite.end - done);
	trim_rewrite(&rewrite, source);
	return rewrite;
}

/* Returns how many there are. */
static int print_lines(GString *diff, char mark, const char *start, const char *end)
{
	int count = 0;

	for (; start < end; start = source_next_line(start), count++) {
		g_string_append_c(diff, mark);
		g_string_append_len(diff, start, (gssize)line_length(start));
		if (diff->str[diff->len - 1] != '\n')
			g_string_append(diff, "\n\\ No newline at end of file\n");
	}
	return count;
}

static const char *lines_after(const char *at, int count)
{
	while (count--)
		at = source_next_line(at);
	return at;
}

/* Prints a hunk of the first of @count rewrites and those near it; returns how many it took. */
static size_t print_hunk(GString *diff, const struct source *source, const struct rewrite *rewrites,
			 size_t count, int *growth)
{
	g_autoptr(GString) body = g_string_new(NULL);
	int first_line = 1, kept = 0, removed = 0, added = 0;
	const char *done = rewrites->start;
	size_t taken = 0;

	for (int i = 0; i < CONTEXT_LINES && done > source->text; i++)
		done = source_line_start(source, done - 1);
	for (const char *at = source->text; at < done; at = source_next_line(at))
		first_line++;
	for (; taken < count && rewrites[taken].start <= lines_after(done, 2 * CONTEXT_LINES);
	     taken++) {
		const struct rewrite *rewrite = &rewrites[taken];

		kept += print_lines(body, ' ', done, rewrite->start);
		removed += print_lines(body, '-', rewrite->start, rewrite->end);
		added += print_lines(body, '+', rewrite->text->str,
				     rewrite->text->str + rewrite->text->len);
		done = rewrite->end;
	}
	kept += print_lines(body, ' ', done, lines_after(done, CONTEXT_LINES));
	g_string_append_printf(diff, "@@ -%d,%d +%d,%d @@\n%s", first_line, kept + removed,
			       first_line + *growth, kept + added, body->str);
	*growth += added - removed;
	return taken;
}

static void clear_rewrite(void *rewrite)
{
	g_string_free(((struct rewrite *)rewrite)->text, true);
}

char *patch_diff(const struct patch *patch)
{
	GString *diff = g_string_new(NULL);
	size_t skipped = folder_length(patch);

	for (guint next = 0; next < patch->edits->len;) {
		const struct source *source = edit_at(patch, next)->source;
		g_autoptr(GArray) rewrites = g_array_new(false, false, sizeof(struct rewrite));
		const char *path = source->path + skipped;
		/* patch(1) takes a name up to its first space, unless a tab ends it. */
		const char *tab = strchr(path, ' ') ? "\t" : "";
		int growth = 0;

		g_array_set_clear_func(rewrites, clear_rewrite);
		while (next < patch->edits->len && edit_at(patch, next)->source == source) {
			struct rewrite rewrite = take_rewrite(patch, &next);

			g_array_append_val(rewrites, rewrite);
		}
		g_string_append_printf(diff, "--- a/%s%s\n+++ b/%s%s\n", path, tab, path, tab);
		for (size_t i = 0; i < rewrites->len;)
			i += print_hunk(diff, source, &g_array_index(rewrites, struct rewrite, i),
					rewrites->len - i, &growth);
	}
	return g_string_free(diff, false);
}

GHashTable *patch_results(const struct patch *patch)
{
	GHashTable *results = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	for (guint next = 0; next < patch->edits->len;) {
		const struct source *source = edit_at(patch, next)->source;
		GString *text = g_string_new(NULL);
		const char *done = source->text;

		while (next < patch->edits->len && edit_at(patch, next)->source == source) {
			struct rewrite rewrite = take_rewrite(patch, &next);

			g_string_append_len(text, done, rewrite.start - done);
			g_string_append(text, rewrite.text->str);
			done = rewrite.end;
			clear_rewrite(&rewrite);
		}
		g_string_append(text, done);
		g_hash_table_insert(results, (void *)source, g_string_free(text, false));
	}
	return results;
}
