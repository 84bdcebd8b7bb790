/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/languages/language.h"

/* This is newer than elfutils 0.188's <dwarf.h>. */
#define CODE_OF_FORTRAN18 0x2d

const struct language language_fortran = {
	.name = "Fortran",
	.dwarf_codes = (const int[]){ DW_LANG_Fortran77, DW_LANG_Fortran90, DW_LANG_Fortran95,
				      DW_LANG_Fortran03, DW_LANG_Fortran08, CODE_OF_FORTRAN18, 0 },
	.suffixes = LIST("*.f", "*.F", "*.f90", "*.F90", "*.f03", "*.F03", "*.f08", "*.F08"),
	.functions[FUNCTION_NEVER_RETURNS] =
		LIST("_gfortran_runtime_error*", "_gfortran_os_error_at", "_gfortran_stop_*"),
	.content_members = LIST(DESCRIPTOR_ELEMENTS),
	.array_containers = LIST(DESCRIPTOR_NAME),
	.column_major = true,
};

/* C as the kernel writes it. Only advice tells the two apart. */
const struct language language_kernel = { .name = "the kernel", .base = &language_c };

/* The JVM describes its types: see util/record/java/. */
const struct language language_java = {
	.name = JAVA_LANGUAGE,
	.suffixes = LIST("*.java"),
	.waits =
		(const struct wait_rule[]){
			{ "java.util.concurrent.locks.*Lock.lock*", .kind = WAIT_MUTEX }, { 0 } },
	.library_sources = LIST("java/*.java", "jdk/*.java", "sun/*.java"),
};

static const struct language *const languages[] = {
	&language_c, &language_cxx, &language_rust, &language_go, &language_fortran, &language_java,
};

static const struct language unknown_language = { .name = "this language" };

const struct language *language_of(const Dwarf_Die *die)
{
	int wanted = die_language_code(die);

	for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
		for (const int *code = languages[i]->dwarf_codes; code && *code; code++)
			if (*code == wanted)
				return languages[i];
	return wanted < 0 ? &language_c : &unknown_language;
}

const struct language *language_named(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
		if (!strcmp(languages[i]->name, name))
			return languages[i];
	return &unknown_language;
}

const struct language *language_of_file(const char *path)
{
	for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
		if (matches_any(languages[i]->suffixes, path))
			return languages[i];
	return &language_c;
}

const struct language *language_of_elf(const struct elf_file *file)
{
	for (size_t i = 0; i < G_N_ELEMENTS(languages); i++) {
		const char *text = languages[i]->signature.text;
		struct cursor contents = { 0 };

		if (text)
			contents = elf_file_contents(file, languages[i]->signature.section);
		if (contents.left && memmem(contents.at, contents.left, text, strlen(text)))
			return languages[i];
	}
	return &language_c;
}

/* GLib's patterns allocate for each match, and take ? for a wildcard. */
static bool matches(const char *pattern, const char *text)
{
	const char *after_star = NULL, *retry = NULL;

	while (*text) {
		if (*pattern == '*') {
			after_star = ++pattern;
			retry = text;
		} else if (*pattern == *text) {
			pattern++;
			text++;
		} else if (after_star) {
			pattern = after_star;
			text = ++retry;
		} else {
			return false;
		}
	}
	return !pattern[strspn(pattern, "*")];
}

bool matches_any(const char *const *patterns, const char *text)
{
	for (; text && patterns && *patterns; patterns++)
		if (matches(*patterns, text))
			return true;
	return false;
}

const struct type_rule *language_type_rule(const struct language *language, const char *name)
{
	static const struct type_rule plain = { "*", ROLE_PLAIN, PURPOSE_DATA };

	for (; language; language = language->base)
		for (const struct type_rule *rule = language->types; rule && rule->pattern; rule++)
			if (matches(rule->pattern, name))
				return rule;
	return &plain;
}

bool is_library_source(const char *path)
{
	for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
		if (matches_any(languages[i]->library_sources, path))
			return true;
	return false;
}

bool is_runtime_library(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
		if (matches_any(languages[i]->runtime_libraries, name))
			return true;
	return false;
}

/* Without "@plt" or the parameters. Go has parentheses of its own, after a dot. */
static char *bare_name(const char *name)
{
	return g_strndup(name, strcspn(name, strstr(name, ".(") ? "@" : "@("));
}

bool function_has_role(const char *name, enum function_role role)
{
	g_autofree char *bare = bare_name(name);

	for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
		if (matches_any(languages[i]->functions[role], bare))
			return true;
	return false;
}

/* stdio's putc_unlocked() and its like touch no lock. */
bool function_unlocks(const char *name)
{
	return function_has_role(name, FUNCTION_UNLOCKS) && !strstr(name, "unlocked");
}

const struct wait_rule *wait_rule_of(const char *name)
{
	static const struct wait_rule unknown = { .pattern = "*" };
	g_autofree char *bare = bare_name(name);
	const char *plain = bare + (g_str_has_prefix(bare, "__GI_") ? strlen("__GI_") : 0);

	plain += strspn(plain, "_");
	for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
		for (const struct wait_rule *rule = languages[i]->waits; rule && rule->pattern;
		     rule++)
			if (matches(rule->pattern, plain))
				return function_unlocks(plain) ? &unknown : rule;
	return &unknown;
}
