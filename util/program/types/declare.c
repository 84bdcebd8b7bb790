/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Types as C and C++ write them. */
#include "util/program/types/type.h"

#include "util/program/types/catalog.h"

static const struct {
	int tag;
	const char *word;
} qualifiers[] = {
	{ DW_TAG_const_type, "const " },
	{ DW_TAG_volatile_type, "volatile " },
	{ DW_TAG_atomic_type, "_Atomic " },
	{ DW_TAG_restrict_type, "__restrict " },
};

/* A declaration is built from its name outward. */
struct declarator {
	GString *text;
	unsigned int qualifiers; /* BIT() of those that are yet to be written */
	int depth;
};

static void write_declaration(GString *text, const struct type *type, int depth);

static void prepend_qualifiers(struct declarator *declarator, GString *text)
{
	for (size_t i = G_N_ELEMENTS(qualifiers); i--;)
		if (declarator->qualifiers & BIT(i))
			g_string_prepend(text, qualifiers[i].word);
	declarator->qualifiers = 0;
}

static void bind_pointer(GString *text)
{
	if (text->str[0] == '*' || text->str[0] == '&' || strstr(text->str, "::*")) {
		g_string_prepend_c(text, '(');
		g_string_append_c(text, ')');
	}
}

static void add_pointer(struct declarator *declarator, const struct type *type)
{
	GString *text = declarator->text;
	Dwarf_Die class;

	prepend_qualifiers(declarator, text);
	g_string_prepend(text, type->tag == DW_TAG_reference_type	   ? "&"
			       : type->tag == DW_TAG_rvalue_reference_type ? "&&"
									   : "*");
	if (die_reference(&type->die, DW_AT_containing_type, &class)) {
		g_string_prepend(text, "::");
		g_string_prepend(text, catalog_qualified_name(type->catalog, &class) ?: "");
	}
}

static void add_parameters(struct declarator *declarator, const struct type *function)
{
	GString *text = declarator->text;
	size_t start;

	bind_pointer(text);
	g_string_append_c(text, '(');
	start = text->len;
	for_each_child(child, &function->die) {
		bool is_rest = die_tag(&child) == DW_TAG_unspecified_parameters;

		if (die_flag(&child, DW_AT_artificial) || (is_rest && text->len == start))
			continue;
		if (text->len > start)
			g_string_append(text, ", ");
		if (is_rest)
			g_string_append(text, "...");
		else
			write_declaration(text, type_of(function->catalog, &child),
					  declarator->depth + DIE_MAX_DEPTH / 8);
	}
	if (text->len == start && die_flag(&function->die, DW_AT_prototyped))
		g_string_append(text, "void");
	g_string_append_c(text, ')');
}

/* Adds the outermost layer of @type and returns the rest; NULL if only a specifier is left. */
static const struct type *peel(struct declarator *declarator, const struct type *type)
{
	switch (type->tag) {
	case DW_TAG_array_type:
		bind_pointer(declarator->text);
		if (type->count)
			g_string_append_printf(declarator->text, "[%" PRIu64 "]", type->count);
		else
			g_string_append(declarator->text, "[]");
		return type->element;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
	case DW_TAG_ptr_to_member_type:
		add_pointer(declarator, type);
		return type_of(type->catalog, &type->die);
	case DW_TAG_subroutine_type:
		add_parameters(declarator, type);
		return type_of(type->catalog, &type->die);
	default:
		break;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(qualifiers); i++)
		if (type->tag == qualifiers[i].tag) {
			declarator->qualifiers |= BIT(i);
			return type_of(type->catalog, &type->die);
		}
	return NULL;
}

/* gcc has its own order of words. */
static const char *usual_spelling(const char *name)
{
	static const char *const spellings[][2] = {
		{ "short int", "short" },
		{ "long int", "long" },
		{ "long long int", "long long" },
		{ "short unsigned int", "unsigned short" },
		{ "long unsigned int", "unsigned long" },
		{ "long long unsigned int", "unsigned long long" },
		{ "complex float", "_Complex float" },
		{ "complex double", "_Complex double" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
		if (!strcmp(name, spellings[i][0]))
			return spellings[i][1];
	return name;
}

static void append_specifier(GString *text, const struct type *type)
{
	const char *keyword = type->tag == DW_TAG_enumeration_type ? "enum "
			      : type->tag == DW_TAG_union_type	   ? "union "
			      : die_is_record(&type->die)	   ? "struct "
								   : "";
	const char *name =
		type->tag ? catalog_qualified_name(type->catalog, &type->die) : type->name;

	if (!name && !*keyword) {
		g_string_append(text, "void");
		return;
	}
	if (!name || !(die_is_cxx(&type->die) || strpbrk(name, ":<")))
		g_string_append(text, keyword);
	g_string_append(text, name ? usual_spelling(name) : "{...}");
}

static void write_declaration(GString *text, const struct type *type, int depth)
{
	g_autoptr(GString) inner = g_string_new(NULL), specifier = g_string_new(NULL);
	struct declarator declarator = { .text = inner, .depth = depth };

	for (const struct type *rest;
	     declarator.depth++ < DIE_MAX_DEPTH && (rest = peel(&declarator, type));)
		type = rest;
	append_specifier(specifier, type);
	prepend_qualifiers(&declarator, specifier);
	g_string_append(text, specifier->str);
	if (inner->len && inner->str[0] != '[')
		g_string_append_c(text, ' ');
	g_string_append(text, g_strchomp(inner->str));
}

const char *type_spelling(const struct type *type)
{
	GString *text = g_string_new(NULL);

	write_declaration(text, type, 0);
	return intern_take(g_string_free(text, false));
}
