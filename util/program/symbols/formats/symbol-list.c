/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/symbols/formats/symbol-list.h"

#include "util/base/regular-file.h"
#include "util/base/text.h"
#include "util/program/symbols/formats/unpack.h"

char *symbol_list_read(int fd)
{
	/* A writer that crashed can leave a hole, which ends the line. */
	return file_read_text(fd, MAX_SYMBOL_FILE_SIZE, '\n');
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static char *skip_blanks(char *at)
{
	while (is_blank(*at))
		at++;
	return at;
}

/* Cuts the next line off @rest, and strips the space around it. NULL at the end. */
static char *take_line(char **rest)
{
	char *line = *rest, *end = line + strcspn(line, "\r\n");

	if (!*line)
		return NULL;
	*rest = *end ? end + 1 : end;
	while (end > line && g_ascii_isspace(end[-1]))
		end--;
	*end = '\0';
	return skip_blanks(line);
}

/* Reads a hexadecimal field and the blanks after it. strtoull() would double the parsing time. */
static bool take_hex(char **line, u64 *value)
{
	char *at = *line, *digits;
	u64 number = 0;

	if (at[0] == '0' && (at[1] == 'x' || at[1] == 'X'))
		at += 2;
	for (digits = at; g_ascii_isxdigit(*at) && !(number >> 60); at++)
		number = number << 4 | ((*at & 0xf) + (*at > '9' ? 9 : 0));
	*value = number;
	*line = skip_blanks(at);
	return at > digits && is_blank(*at);
}

static struct symbol_list *parse(char *text, void (*add)(struct symbol_list *list, char *line))
{
	struct symbol_list *list = g_new(struct symbol_list, 1);
	char *line;

	list->text = text;
	list->symtab = ranges_new();
	list->modules =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
	text += text_mark_length(text);
	while ((line = take_line(&text)))
		add(list, line);
	return list;
}

void symbol_list_free(struct symbol_list *list)
{
	g_hash_table_unref(list->modules);
	g_array_unref(list->symtab);
	g_free(list->text);
	g_free(list);
}

/* False for the types of nm(1) that perf leaves out: absolute, read-only and so on. */
static bool flags_of_type(char type, u32 *flags)
{
	*flags = type == 'W' ? SYMBOL_WEAK : g_ascii_isupper(type) ? SYMBOL_GLOBAL : 0;
	switch (g_ascii_toupper(type)) {
	case 'B':
	case 'D':
		*flags |= SYMBOL_DATA;
		return true;
	case 'T':
	case 'W':
		return true;
	default:
		return false;
	}
}

static GArray *symtab_of_module(struct symbol_list *list, char *module)
{
	GArray *symtab = g_hash_table_lookup(list->modules, module);

	if (!symtab) {
		symtab = ranges_new();
		g_hash_table_insert(list->modules, module, symtab);
	}
	return symtab;
}

static void add_kallsyms_line(struct symbol_list *list, char *line)
{
	char *name, *end, *module;
	u64 address;
	u32 flags;

	if (!take_hex(&line, &address) || !address || !flags_of_type(line[0], &flags) ||
	    !is_blank(line[1]))
		return;
	name = skip_blanks(line + 1);
	end = name + strcspn(name, " \t");
	module = skip_blanks(end);
	*end = '\0';
	if (is_kernel_marker(name))
		return;
	ranges_add(*module == '[' ? symtab_of_module(list, module) : list->symtab, address, address,
		   name, flags);
}

struct symbol_list *kallsyms_parse(char *text)
{
	struct symbol_list *list = parse(text, add_kallsyms_line);
	GHashTableIter modules;
	void *symtab;

	symtab_finish(list->symtab);
	g_hash_table_iter_init(&modules, list->modules);
	while (g_hash_table_iter_next(&modules, NULL, &symtab))
		symtab_finish(symtab);
	return list;
}

static void add_jit_line(struct symbol_list *list, char *line)
{
	u64 start, size, end;

	/* An empty entry still names its own address. */
	if (take_hex(&line, &start) && take_hex(&line, &size) &&
	    !__builtin_add_overflow(start, MAX(size, 1), &end))
		ranges_add(list->symtab, start, end, line, SYMBOL_SIZED);
}

struct symbol_list *jit_map_parse(char *text)
{
	struct symbol_list *list = parse(text, add_jit_line);

	ranges_index(list->symtab);
	return list;
}

const struct range *jit_map_find(const struct symbol_list *map, u64 address)
{
	const struct range *last = NULL;

	/* Names point into the text, so their addresses give the order of the lines. */
	for_each_range_at(entry, map->symtab, address) {
		if (!last || entry->what > last->what)
			last = entry;
	}
	return last;
}
