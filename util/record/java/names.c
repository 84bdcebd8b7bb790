/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/java/names.h"

static const char *const primitives[] = {
	['B'] = "byte", ['C'] = "char",	 ['D'] = "double", ['F'] = "float",   ['I'] = "int",
	['J'] = "long", ['S'] = "short", ['V'] = "void",   ['Z'] = "boolean",
};

static const char *const library_packages[] = { "java/", "jdk/", "sun/" };

/* The name of a hidden class, such as a lambda's, ends in an address that no other run has. */
static char *without_address(const char *internal, size_t length)
{
	const char *address = g_strstr_len(internal, (gssize)length, "+0x");

	return g_strndup(internal, address ? (size_t)(address - internal) : length);
}

char *java_qualified_name(const char *internal)
{
	return g_strdelimit(without_address(internal, strlen(internal)), "/", '.');
}

static void append_class(GString *text, const char *internal, size_t length)
{
	g_autofree char *name = without_address(internal, length);
	const char *slash = strrchr(name, '/');

	g_string_append(text, slash ? slash + 1 : name);
}

/* Returns what follows the first type in @descriptor. */
static const char *append_type(GString *text, const char *descriptor)
{
	size_t dimensions = strspn(descriptor, "[");
	const char *at = descriptor + dimensions;
	u8 letter = *at;

	if (letter == 'L') {
		size_t length = strcspn(++at, ";");

		append_class(text, at, length);
		at += length;
	} else {
		g_string_append(text, letter < G_N_ELEMENTS(primitives) && primitives[letter]
					      ? primitives[letter]
					      : "?");
	}
	while (dimensions--)
		g_string_append(text, "[]");
	return *at ? at + 1 : at;
}

char *java_type_name(const char *descriptor)
{
	GString *text = g_string_new(NULL);

	append_type(text, descriptor);
	return g_string_free(text, false);
}

char *java_simple_name(const char *internal)
{
	GString *text;

	if (*internal == '[')
		return java_type_name(internal);
	text = g_string_new(NULL);
	append_class(text, internal, strlen(internal));
	return g_string_free(text, false);
}

char *java_parameters(const char *descriptor)
{
	GString *text = g_string_new(NULL);

	for (const char *at = descriptor + (*descriptor == '('); *at && *at != ')';) {
		if (text->len)
			g_string_append(text, ", ");
		at = append_type(text, at);
	}
	return g_string_free(text, false);
}

char *java_source_path(const char *internal, const char *file)
{
	const char *slash = strrchr(internal, '/');

	if (!file)
		return g_strdup("");
	return g_strdup_printf("%.*s%s", slash ? (int)(slash + 1 - internal) : 0, internal, file);
}

bool java_is_library(const char *internal)
{
	for (size_t i = 0; i < G_N_ELEMENTS(library_packages); i++) {
		if (g_str_has_prefix(internal, library_packages[i]))
			return true;
	}
	return false;
}
