/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/edit/sources.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "util/base/regular-file.h"
#include "util/base/text.h"
#include "util/program/languages/language.h"

/* Tokens take ten times the room of their text, and a search should not be noticed. */
#define MAX_FILE_BYTES (4 << 20)
#define MAX_TOTAL_BYTES (24 << 20)
#define MAX_SEARCHED_FILES 500
#define MAX_FOLDER_ENTRIES 20000
/* The editors recurse into brackets. clang, too, takes no more. */
#define MAX_NESTING 256

#define STRAY_BYTE '\1'

struct sources {
	GHashTable *by_path;
	size_t total_bytes;
};

static void source_free(void *data)
{
	struct source *source = data;

	g_hash_table_unref(source->words);
	g_array_unref(source->tokens);
	g_free(source->text);
	g_free(source->path);
	g_free(source);
}

struct sources *sources_new(void)
{
	struct sources *sources = g_new0(struct sources, 1);

	sources->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, source_free);
	return sources;
}

void sources_free(struct sources *sources)
{
	g_hash_table_unref(sources->by_path);
	g_free(sources);
}

static char *find_file(const char *path)
{
	for (const char *rest = path; rest;
	     rest = strchr(rest, '/') ? strchr(rest, '/') + 1 : NULL) {
		char *found = realpath(rest, NULL);

		if (found)
			return found;
	}
	return NULL;
}

/* A diff quotes the file byte for byte, so the file must hold nothing that a terminal obeys. */
static bool is_plain(const char *text, const char *allowed)
{
	for (; *text; text++)
		if (g_ascii_iscntrl(*text) && !strchr(allowed, *text))
			return false;
	return true;
}

static guint hash_word(const void *key)
{
	const struct token *word = key;
	guint hash = 0;

	for (u32 i = 0; i < word->length; i++)
		hash = hash * 33 + (u8)word->text[i];
	return hash;
}

static gboolean same_word(const void *a, const void *b)
{
	const struct token *first = a, *second = b;

	return first->length == second->length && !memcmp(first->text, second->text, first->length);
}

static void index_words(struct source *source)
{
	source->words = g_hash_table_new(hash_word, same_word);
	for (guint i = 0; i < source->tokens->len; i++) {
		struct token *token = &g_array_index(source->tokens, struct token, i);

		token->source = source;
		if (token->kind != TOKEN_WORD)
			continue;
		token->namesake = g_hash_table_lookup(source->words, token);
		g_hash_table_add(source->words, token);
	}
}

static bool nests_too_deep(const struct source *source)
{
	for_each_token(token, source)
	{
		int depth = 0;

		for (const struct token *open = token_is(token, "( [ {") ? token : NULL; open;
		     open = open->parent)
			if (++depth > MAX_NESTING)
				return true;
	}
	return false;
}

static struct source *load(const char *path, const struct lexicon *lexicon, GError **error)
{
	const char *name = intern_take(text_escape(strrchr(path, '/') + 1));
	g_autofree char *text = file_read_text(file_open_regular(path), MAX_FILE_BYTES, STRAY_BYTE);
	struct source *source;
	struct stat status;

	if (!text || stat(path, &status)) {
		fail(error, "%s cannot be read (%s)", name, g_strerror(errno));
		return NULL;
	}
	if (!is_plain(text, "\t\n\f\r") || !is_plain(path, "")) {
		fail(error, "%s has control characters", name);
		return NULL;
	}
	source = g_new(struct source, 1);
	*source = (struct source){
		.path = g_strdup(path),
		.name = name,
		.newline = strstr(text, "\r\n") ? "\r\n" : "\n",
		.modified = nanoseconds_of(status.st_mtim),
		.tokens = tokens_read(text, lexicon),
	};
	source->text = g_steal_pointer(&text);
	index_words(source);
	if (nests_too_deep(source)) {
		fail(error, "%s nests its brackets too deeply", name);
		g_clear_pointer(&source, source_free);
	}
	return source;
}

static bool refuse_search(GError **error)
{
	return fail(error, "there is too much source to search");
}

const struct source *sources_read(struct sources *sources, const char *path,
				  const struct lexicon *lexicon, GError **error)
{
	g_autofree char *found = path ? find_file(path) : NULL;
	struct source *source = found ? g_hash_table_lookup(sources->by_path, found) : NULL;

	if (source)
		return source;
	if (!path)
		fail(error, "the debug information does not say where it is declared");
	else if (!found)
		fail(error, "%s was not found", path);
	else if (sources->total_bytes > MAX_TOTAL_BYTES)
		refuse_search(error);
	else
		source = load(found, lexicon, error);
	if (source) {
		sources->total_bytes += strlen(source->text);
		g_hash_table_insert(sources->by_path, source->path, source);
	}
	return source;
}

GPtrArray *sources_read_all(struct sources *sources, GHashTable *paths,
			    const struct lexicon *lexicon, GError **error)
{
	g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(paths), (GCompareFunc)strcmp);
	g_autoptr(GPtrArray) files = g_ptr_array_new();

	if (g_hash_table_size(paths) > MAX_SEARCHED_FILES) {
		refuse_search(error);
		return NULL;
	}
	for (const GList *path = sorted; path; path = path->next) {
		const struct source *source = sources_read(sources, path->data, lexicon, error);

		if (!source)
			return NULL;
		if (!g_ptr_array_find(files, source, NULL))
			g_ptr_array_add(files, (void *)source);
	}
	return g_steal_pointer(&files);
}

struct folder_search {
	const char *const *patterns, *const *words;
	GHashTable *paths;
	unsigned int nr_entries;
};

/* A file that cannot be read may hold anything. */
static bool holds_any(const char *path, const char *const *words)
{
	g_autofree char *text = file_read_text(file_open_regular(path), MAX_FILE_BYTES, STRAY_BYTE);

	while (text && *words && !strstr(text, *words))
		words++;
	return *words;
}

static void list_folder(struct folder_search *search, const char *path)
{
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
	const char *name;

	while (folder && (name = g_dir_read_name(folder)) &&
	       ++search->nr_entries <= MAX_FOLDER_ENTRIES) {
		g_autofree char *entry = g_build_filename(path, name, NULL);
		struct stat status;

		if (name[0] == '.' || lstat(entry, &status))
			continue;
		if (S_ISDIR(status.st_mode) && search->words)
			list_folder(search, entry);
		else if (status.st_size && matches_any(search->patterns, name) &&
			 (!search->words || holds_any(entry, search->words)))
			g_hash_table_add(search->paths, g_steal_pointer(&entry));
	}
}

GPtrArray *sources_read_folder(struct sources *sources, const char *folder,
			       const char *const *patterns, const char *const *words,
			       const struct lexicon *lexicon, GError **error)
{
	g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct folder_search search = { patterns, words, paths, 0 };
	g_autofree char *found = find_file(folder);

	/* A program that was built elsewhere may well be explained in its own top folder. */
	list_folder(&search, found ?: ".");
	if (!words && !g_hash_table_size(paths))
		fail(error, "no source was found in %s", folder);
	else if (search.nr_entries > MAX_FOLDER_ENTRIES)
		refuse_search(error);
	else
		return sources_read_all(sources, paths, lexicon, error);
	return NULL;
}

char *find_folder_with(const char *path, const char *name)
{
	g_autofree char *folder = g_strdup(path);

	for (char *slash; (slash = strrchr(folder, '/')) && slash != folder;) {
		g_autofree char *entry = NULL;

		*slash = '\0';
		entry = g_build_filename(folder, name, NULL);
		if (g_file_test(entry, G_FILE_TEST_EXISTS))
			return g_steal_pointer(&folder);
	}
	return NULL;
}

const struct token *source_last_mention(const struct source *source, const char *word)
{
	return g_hash_table_lookup(source->words,
				   &(struct token){ .text = word, .length = strlen(word) });
}

GPtrArray *sources_find(const GPtrArray *files, const char *word)
{
	GPtrArray *found = g_ptr_array_new();

	for (guint i = 0; i < files->len; i++) {
		gint start = (gint)found->len;

		for (const struct token *token = source_last_mention(files->pdata[i], word); token;
		     token = token->namesake)
			g_ptr_array_insert(found, start, (void *)token);
	}
	return found;
}

bool fail_at(GError **error, const struct token *token, const char *format, ...)
{
	g_autofree char *clause = NULL;
	va_list args;

	va_start(args, format);
	clause = g_strdup_vprintf(format, args);
	va_end(args);
	return fail(error, "%s:%u %s", token->source->name, token->line, clause);
}

bool source_check_age(const struct source *source, struct catalog *catalog, GError **error)
{
	s64 built = dso_build_time(catalog->dso);

	if (built && source->modified > built)
		return fail(error, "%s has changed since the program was built", source->name);
	return true;
}

const char *source_line_start(const struct source *source, const char *at)
{
	while (at > source->text && at[-1] != '\n')
		at--;
	return at;
}

const char *source_next_line(const char *at)
{
	at = strchrnul(at, '\n');
	return at + (*at == '\n');
}

bool source_starts_line(const struct source *source, const struct token *token)
{
	const char *start = source_line_start(source, token->text);

	return start + strspn(start, " \t") == token->text;
}

char *source_indent(const struct source *source, const struct token *token)
{
	const char *start = source_line_start(source, token->text);

	return g_strndup(start, strspn(start, " \t"));
}

const char *source_above_comment(const struct source *source, const struct token *token)
{
	const char *own = source_line_start(source, token->text), *top = own;
	const char *limit = token[-1].kind == TOKEN_EDGE ? source->text
							 : source_next_line(token_end(token - 1));
	bool in_block = false;

	/* Only comments and blank lines lie between two tokens. */
	for (const char *line = own; line > limit;) {
		const char *end = line, *text;

		line = source_line_start(source, line - 1);
		text = line + strspn(line, " \t\r");
		if (!in_block && *text == '\n')
			break;
		if (!in_block && !g_str_has_prefix(text, "//"))
			in_block = g_strstr_len(text, end - text, "*/");
		in_block &= !g_str_has_prefix(text, "/*");
		if (!in_block)
			top = line;
	}
	return top;
}
