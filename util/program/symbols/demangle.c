/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/symbols/demangle.h"

#define HAVE_DECL_BASENAME 1
/* Debian has a folder for libiberty's headers; Fedora has them beside those of binutils. */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

/* Appends the Java type at @at (JVM specification, 4.3.2). Returns the rest, or NULL. */
static const char *append_java_type(GString *text, const char *at)
{
	static const char codes[] = "BCDFIJSZ";
	static const char *const names[] = { "byte", "char", "double", "float",
					     "int",  "long", "short",  "boolean" };
	size_t dimensions = strspn(at, "[");
	const char *type = at + dimensions, *last = *type == 'L' ? strchr(type, ';') : type;

	if (*type == 'L' && last)
		g_string_append_len(text, type + 1, last - type - 1);
	else if (*type && strchr(codes, *type))
		g_string_append(text, names[strchr(codes, *type) - codes]);
	else
		return NULL;
	while (dimensions--)
		g_string_append(text, "[]");
	return last + 1;
}

/* perf's JVMTI agent names a method by class, name and descriptor: "Lapp/Ring;put([BI)Z". */
static char *java_demangle(const char *name, int options)
{
	g_autoptr(GString) text = NULL;
	const char *method, *at = name[0] == 'L' ? strchr(name, '(') : NULL;
	size_t brief_length;

	if (!at)
		return NULL;
	text = g_string_new(NULL);
	method = append_java_type(text, name);
	if (!method || method > at)
		return NULL;
	/* perf puts no dot before <init>. */
	g_string_append_printf(text, "%s%.*s", g_ascii_isalpha(*method) ? "." : "",
			       (int)(at - method), method);
	brief_length = text->len;
	g_string_append_c(text, *at++);
	while (*at != ')') {
		at = append_java_type(text, at);
		if (!at)
			return NULL;
		g_string_append(text, *at == ')' ? "" : ", ");
	}
	g_string_append_c(text, ')');
	return g_strdelimit(g_strndup(text->str, options & DMGL_PARAMS ? text->len : brief_length),
			    "/", '.');
}

static char *demangle_with(const char *name, int options)
{
	/* Rust first: its older scheme is also valid C++. */
	char *plain = rust_demangle(name, DMGL_NO_OPTS);

	if (!plain)
		plain = cplus_demangle_v3(name, options);
	if (!plain)
		plain = java_demangle(name, options);
	return plain ? plain : g_strdup(name);
}

char *demangle(const char *name)
{
	return demangle_with(name, DMGL_PARAMS);
}

char *demangle_brief(const char *name)
{
	g_autofree char *unversioned = g_strndup(name, strcspn(name, "@"));

	return demangle_with(*unversioned ? unversioned : name, DMGL_NO_OPTS);
}
