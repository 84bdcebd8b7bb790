/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tests/generator/line.h"

#include "tests/generator/objects.h"

void line_fail(const struct line *line, const char *format, ...)
{
	va_list args;
	char *message;

	va_start(args, format);
	message = g_strdup_vprintf(format, args);
	va_end(args);
	die("%s, in: %s", message, line->text);
}

bool take_flag(struct line *line, const char *flag)
{
	guint index;

	return g_ptr_array_find_with_equal_func(line->words, flag, g_str_equal, &index) &&
	       g_ptr_array_remove_index(line->words, index);
}

const char *take_option(struct line *line, const char *key, const char *fallback)
{
	size_t length = strlen(key);

	for (guint i = 0; i < line->words->len; i++) {
		const char *word = line->words->pdata[i];

		if (!strncmp(word, key, length) && word[length] == '=') {
			g_ptr_array_remove_index(line->words, i);
			return word + length + 1;
		}
	}
	return (line->use_defaults ? g_hash_table_lookup(line->defaults, key) : NULL) ?: fallback;
}

u64 take_number(struct line *line, const char *key, u64 fallback)
{
	const char *text = take_option(line, key, NULL);

	return text ? parse_value(line, text, NULL) : fallback;
}

static bool is_option(const char *word)
{
	return word[strspn(word, "abcdefghijklmnopqrstuvwxyz0123456789-")] == '=';
}

const char *take_word(struct line *line, const char *fallback)
{
	for (guint i = 0; i < line->words->len; i++) {
		if (!is_option(line->words->pdata[i]))
			return g_ptr_array_remove_index(line->words, i);
	}
	if (!fallback)
		line_fail(line, "a word is missing");
	return fallback;
}

char **take_rest(struct line *line)
{
	g_ptr_array_add(line->words, NULL);
	return (char **)g_ptr_array_steal(line->words, NULL);
}

static char *choose(const struct line *line, const char *text)
{
	g_auto(GStrv) choices = g_strsplit(text, ",", -1);

	if (!choices[0])
		line_fail(line, "a value is empty");
	return g_strdup(choices[line->turn % g_strv_length(choices)]);
}

struct gen_origin take_origin(struct line *line, const char *task)
{
	g_autofree char *chosen = choose(line, task);
	g_auto(GStrv) ids = g_strsplit(chosen, "/", 2);
	struct gen_origin origin = { .pid = (s32)parse_value(line, ids[0] ?: "", NULL) };

	origin.tid = ids[1] ? (s32)parse_value(line, ids[1], NULL) : origin.pid;
	origin.cpu = take_number(line, "cpu", 0);
	origin.time = take_number(line, "time", 0);
	return origin;
}

static u64 parse_term(const struct line *line, const char *text, const struct name *names)
{
	char *end;
	u64 value = g_ascii_strtoull(text, &end, 0);

	if (!*end)
		return value;
	for (; names && names->name; names++) {
		if (!strcmp(names->name, text))
			return names->value;
	}
	if (!strcmp(text, "turn"))
		return line->turn;
	if (!gen_lookup(line->gen, text, &value))
		line_fail(line, "'%s' is no number, name or symbol", text);
	return value;
}

static u64 parse_product(const struct line *line, const char *text, const struct name *names)
{
	g_auto(GStrv) factors = g_strsplit(text, "*", -1);
	u64 product = *text != '\0';

	for (char **factor = factors; *factor; factor++)
		product *= parse_term(line, *factor, names);
	return product;
}

/* Names have hyphens, so a minus counts only before a digit. */
static u64 parse_sum(const struct line *line, const char *text, const struct name *names)
{
	bool subtract = false;
	u64 sum = 0;

	for (const char *at = text;; at++) {
		if (!*at || *at == '+' || (*at == '-' && g_ascii_isdigit(at[1]))) {
			g_autofree char *term = g_strndup(text, at - text);
			u64 value = parse_product(line, term, names);

			sum += subtract ? -value : value;
			if (!*at)
				return sum;
			subtract = *at == '-';
			text = at + 1;
		}
	}
}

u64 parse_value(struct line *line, const char *text, const struct name *names)
{
	g_autofree char *chosen = choose(line, text);
	char *dots = strstr(chosen, "..");
	u64 low, high;

	if (!dots)
		return parse_sum(line, chosen, names);
	*dots = '\0';
	low = parse_sum(line, chosen, names);
	high = parse_sum(line, dots + 2, names);
	if (high - low > UINT32_MAX)
		line_fail(line, "'%s' is backwards, or has more than 2^32 values", text);
	return low + g_rand_int(line->gen->random) % (high - low + 1);
}

GArray *parse_list(struct line *line, const char *text)
{
	GArray *values = g_array_new(false, true, sizeof(u64));
	g_auto(GStrv) items = g_strsplit(text, ",", -1);

	for (char **item = items; *item; item++) {
		u64 value = parse_value(line, *item, NULL);

		g_array_append_val(values, value);
	}
	return values;
}

u64 parse_bits(struct line *line, const char *text, const struct name *names, u64 bits)
{
	g_auto(GStrv) items = g_strsplit(text, ",", -1);

	if (*text && *text != '+' && *text != '-')
		bits = 0;
	for (char **item = items; *item; item++) {
		u64 named = parse_term(line, *item + (**item == '+' || **item == '-'), names);

		bits = **item == '-' ? bits & ~named : bits | named;
	}
	return bits;
}

static void put_hex(const struct line *line, const char *hex, struct bytes *out)
{
	for (; *hex; hex += 2) {
		if (!g_ascii_isxdigit(hex[0]) || !g_ascii_isxdigit(hex[1]))
			line_fail(line, "'%s' is not pairs of hex digits", hex);
		put_number(out, g_ascii_xdigit_value(hex[0]) * 16 + g_ascii_xdigit_value(hex[1]),
			   1);
	}
}

static void put_content(const struct line *line, const char *path, struct bytes *out)
{
	g_autofree char *content = NULL;
	gsize size;

	if (!g_file_get_contents(path, &content, &size, NULL))
		line_fail(line, "cannot read %s", path);
	put_data(out, content, size);
}

static void put_typed(struct line *line, const char *type, const char *text, struct bytes *out)
{
	static const struct name widths[] = {
		{ "u8", 1 }, { "u16", 2 }, { "u32", 4 }, { "u64", 8 }, { 0 }
	};

	if (!strcmp(type, "text"))
		put_text(out, parse_text(text), 8);
	else if (!strcmp(type, "string"))
		put_string(out, parse_text(text));
	else if (!strcmp(type, "zeros"))
		put_zeros(out, parse_value(line, text, NULL));
	else if (!strcmp(type, "file"))
		put_content(line, text, out);
	else
		put_number(out, parse_value(line, text, NULL), parse_term(line, type, widths));
}

void parse_bytes(struct line *line, const char *text, struct bytes *out)
{
	g_auto(GStrv) items = g_strsplit(text, ",", -1);

	for (char **item = items; *item; item++) {
		g_auto(GStrv) parts = g_strsplit(*item, ":", 2);

		if (parts[0] && parts[1])
			put_typed(line, parts[0], parts[1], out);
		else
			put_hex(line, *item, out);
	}
}

const char *parse_text(const char *text)
{
	g_autofree char *plain = g_strcompress(text);

	return intern_string(plain);
}
