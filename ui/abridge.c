/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/abridge.h"

#include "util/base/text.h"
#include "util/program/function.h"

/* Two such names and a verdict fit a title in two rows of a terminal. */
#define FIELD_WIDTH 44
/* A longer word would not fit a row of its own. */
#define WORD_WIDTH 72

#define ELLIPSIS ".."
#define GLIBC_ALIAS "__GI_"

/* Angle brackets that do not pair up, as in operator<, are no template's. */
static char *without_template_arguments(const char *name)
{
	g_autoptr(GString) bare = g_string_new(NULL);
	unsigned int depth = 0;

	for (const char *at = name; *at; at++) {
		depth -= *at == '>' && depth;
		if (!depth)
			g_string_append_c(bare, *at);
		depth += *at == '<';
	}
	return g_strdup(depth ? name : bare->str);
}

char *without_go_details(const char *text)
{
	g_autoptr(GRegex) details = NULL;

	if (*text == '/' || !(strchr(text, '/') || strstr(text, "[go.shape")))
		return g_strdup(text);
	details = g_regex_new("(?<![\\w.-])[\\w.-]+/|\\[go\\.shape[^][]*\\]", 0, 0, NULL);
	return g_regex_replace_literal(details, text, -1, 0, "", 0, NULL);
}

static char *without_middle(const char *name, size_t width)
{
	size_t tail = (width - strlen(ELLIPSIS)) / 2;
	size_t head = width - strlen(ELLIPSIS) - tail;
	const char *end = name + text_prefix(name, text_width(name) - tail);

	if (text_width(end) > tail)
		end = g_utf8_next_char(end);
	return g_strdup_printf("%.*s" ELLIPSIS "%s", (int)text_prefix(name, head), name, end);
}

static const char *without_keyword(const char *name)
{
	static const char *const keywords[] = { "struct ", "union ", "class " };

	for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
		if (g_str_has_prefix(name, keywords[i]))
			return name + strlen(keywords[i]);
	}
	return name;
}

/* Past the next "." or "::" outside brackets; NULL if @part is the last. */
static const char *next_part(const char *part)
{
	for (int depth = 0; *part; part++) {
		depth += !!strchr("<[({", *part) - !!strchr(">])}", *part);
		if (depth <= 0 && (*part == '.' || g_str_has_prefix(part, "::")))
			return part + 1 + (*part == ':');
	}
	return NULL;
}

/* Keeps the first part and the last ones that fit; or else the first's index and the very last. */
static char *without_parts(const char *name, size_t width)
{
	const char *second = next_part(name), *last = second, *index;
	g_autofree char *first = NULL;
	size_t room;

	if (!second)
		return without_middle(name, width);
	first = g_strndup(name, second - name - 1 - (second[-1] == ':'));
	for (const char *part = next_part(second); part; part = next_part(part)) {
		last = part;
		if (text_width(first) + strlen(ELLIPSIS) + text_width(part) <= width)
			return g_strconcat(first, ELLIPSIS, part, NULL);
	}
	index = first + strcspn(first, "[");
	room = width -
	       MIN(width, text_width(index) + !!*index + strlen(ELLIPSIS) + text_width(last));
	if (!room)
		return text_width(last) + strlen(ELLIPSIS) <= width
			       ? g_strconcat(ELLIPSIS, last, NULL)
			       : without_middle(last, width);
	return g_strdup_printf("%.*s" ELLIPSIS "%s%s",
			       (int)MIN(text_prefix(first, room), (size_t)(index - first)), first,
			       index, last + (*index ? -1 : 0));
}

char *abridge_name(const char *name, size_t width)
{
	g_autofree char *local = NULL, *bare = NULL;

	if (text_width(name) <= width)
		return g_strdup(name);
	local = without_go_details(name);
	bare = without_template_arguments(local);
	if (text_width(bare) <= width)
		return g_steal_pointer(&bare);
	name = without_keyword(bare);
	if (text_width(name) <= width)
		return g_strdup(name);
	return strchr(name, '/') ? without_middle(name, width) : without_parts(name, width);
}

char *abridge_function(const char *name, size_t width)
{
	g_autofree char *stem = function_stem(name);
	const char *plain = stem;

	if (text_width(name) <= width)
		return g_strdup(name);
	if (g_str_has_prefix(plain, GLIBC_ALIAS))
		plain += strlen(GLIBC_ALIAS) + strspn(plain + strlen(GLIBC_ALIAS), "_");
	return abridge_name(plain, width);
}

size_t common_prefix(const char *a, const char *b)
{
	size_t length = 0;

	for (const char *part = next_part(a); part && !strncmp(a, b, part - a);
	     part = next_part(part))
		length = part - a;
	return length;
}

/* Leaves out the arguments of each template that has long ones. */
static void abridge_templates(GString *text)
{
	for (size_t open = 0; open < text->len; open++) {
		size_t close = open;
		int depth = text->str[open] == '<';

		while (depth && ++close < text->len)
			depth += (text->str[close] == '<') - (text->str[close] == '>');
		if (depth)
			return;
		if (close - open > FIELD_WIDTH)
			g_string_erase(text, (gssize)open + 1, (gssize)(close - open - 1));
	}
}

static void abridge_within(GString *text, const char *name)
{
	g_autofree char *abridged = abridge_name(name, FIELD_WIDTH);

	if (strcmp(abridged, name))
		g_string_replace(text, name, abridged, 0);
}

/* Prose also has names that are no field's, such as those of types. */
static char *abridge_words(const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, " ", -1);

	for (char **word = words; *word; word++) {
		g_autofree char *whole = *word;

		*word = abridge_name(whole, WORD_WIDTH);
	}
	return g_strjoinv(" ", words);
}

char *abridge_fields(const struct finding *finding, const char *text)
{
	g_autoptr(GString) result = g_string_new(text);

	for (size_t i = 0; i < finding->nr_fields; i++) {
		abridge_within(result, finding->fields[i].name);
		abridge_within(result, finding->fields[i].key);
	}
	abridge_templates(result);
	return abridge_words(result->str);
}

char *abridge_title(const struct finding *finding, size_t width)
{
	const char *title = finding->title, *second = strstr(title, ", ");
	size_t length = second ? common_prefix(title, second + 2) : 0;
	g_autoptr(GString) text = g_string_new(title);
	g_autofree char *repeat = NULL;

	for (const char *at = second; at && length; at = strstr(at + 2, ", "))
		length = MIN(length, common_prefix(title, at + 2));
	if (length && text_width(title) > width) {
		repeat = g_strdup_printf(", %.*s", (int)length, title);
		g_string_replace(text, repeat, title[length - 1] == '.' ? ", ." : ", ::", 0);
	}
	return abridge_fields(finding, text->str);
}
