/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turns `long hits[4]` into an array of structs that each fill a line, and each `hits[i]` into
 * `hits[i].value`.
 */
#include "util/advice/c/reliance.h"
#include "util/advice/edit/members.h"
#include "util/program/symbols/die.h"
#include "util/program/types/catalog.h"

struct array_edit {
	struct patch *patch;
	const struct plan_change *change;
	struct declaration declaration;
	struct reliance *reliance;
	const GPtrArray *files;
	const char *name;
	const char *inner_name; /* of the member that each element becomes */
	int rank;
	bool is_member, is_cxx;
	bool has_namesake; /* another member, or another global in another configuration */
};

static bool is_zero_initializer(const struct token *token)
{
	token += token_is(token, "=");
	if (!token_is(token, "{"))
		return token_is(token, ";");
	if (token_is(token + 2, ".") && token_is(token + 3, "0 0f"))
		return token_is(token + 1, "0") && token_is(token + 4, "}");
	return token_is(token + 1, "}") || (token_is(token + 1, "0") && token_is(token + 2, "}"));
}

/* The first token of the elements' type, after `static` and the array's own alignment. */
static const struct token *find_element_type(const struct declaration *declaration)
{
	const struct token *first = declaration->first;

	while (token_is(first, "static inline mutable alignas _Alignas __attribute__"))
		first = token_is(first + 1, "(") ? token_after(first + 1) : first + 1;
	return first < declaration->name &&
			       token_find(first, "( { static extern thread_local _Thread_local "
						 "__thread") > declaration->name
		       ? first
		       : NULL;
}

static bool check_declaration(struct array_edit *edit, GError **error)
{
	const struct declaration *declaration = &edit->declaration;
	const struct token *name = declaration->name;

	for (const struct token *token = name + 1; token_is(token, "["); token = token_after(token))
		edit->rank++;
	if (!find_element_type(declaration) || !edit->rank || !declaration->is_alone ||
	    !declaration->has_clear_start || token_is(name - 1, "::") || token_is(name + 2, "]") ||
	    !is_zero_initializer(declaration->end))
		return fail_at(error, name, "declares more than a plain array");
	/* The keyword may not ask for less than the new elements have. */
	if (token_find(declaration->first, "alignas _Alignas ;") < declaration->last &&
	    !edit->change->array.padding &&
	    die_number(&edit->change->array.die, DW_AT_alignment, 0) < edit->change->line_size)
		return fail_at(error, name, "aligns %s to less than a line", edit->name);
	return true;
}

static void wrap_declaration(const struct array_edit *edit, const GPtrArray *files)
{
	const struct divided_array *array = &edit->change->array;
	const struct declaration *declaration = &edit->declaration;
	const struct token *initializer = declaration->end + token_is(declaration->end, "=");
	struct spelling spelling =
		c_spelling(files, declaration->first, &array->die, edit->change->line_size);
	g_autofree char *alignment =
		array->padding ? NULL : c_spell_alignment(&spelling, array->element);
	g_autofree char *size =
		spell_padding_size(spelling.constant, array->padding, spelling.line_size);
	g_autofree char *padding = array->padding ? g_strdup_printf("char pad[%s]; ", size) : NULL;

	patch_comment(edit->patch, declaration->first,
		      "/* Different threads use the elements, so each has its own cache line. */");
	patch_insert(edit->patch, declaration->source, find_element_type(declaration)->text,
		     "struct { %s", alignment ?: "");
	patch_insert(edit->patch, declaration->source, declaration->name->text, "%s; %s} ",
		     edit->inner_name, padding ?: "");
	/* { 0.0 } would now lack braces, and in C++ so would { 0 }. */
	if (token_is(initializer, "{") && token_is(initializer + 1, "0") &&
	    (edit->is_cxx || token_is(initializer + 2, ".")))
		patch_replace(edit->patch, declaration->source, token_end(initializer),
			      initializer->partner->text, "%s", edit->is_cxx ? "" : " 0 ");
}

/* The macro that the arm @arm of an #ifdef or #ifndef tests, or NULL. */
static const struct token *tested_macro(const struct token *arm, bool *wants_it)
{
	const struct token *first = c_first_arm(arm);

	*wants_it = token_is(first + 1, "ifdef") == (arm == first);
	return token_is(first + 1, "ifdef ifndef") && !token_is(arm + 1, "elif") ? first + 2 : NULL;
}

static bool arms_exclude(const struct token *a, const struct token *b)
{
	bool a_wants, b_wants;
	const struct token *a_macro = tested_macro(a, &a_wants),
			   *b_macro = tested_macro(b, &b_wants);

	if (c_first_arm(a) == c_first_arm(b))
		return a != b;
	return a_macro && b_macro && a_wants != b_wants && a_macro->length == b_macro->length &&
	       !memcmp(a_macro->text, b_macro->text, a_macro->length);
}

/* Whether no build compiles both @a and @b. */
static bool are_exclusive(const struct token *a, const struct token *b)
{
	for (const struct token *first = c_arm(a); first; first = c_arm(c_first_arm(first)))
		for (const struct token *second = c_arm(b); second;
		     second = c_arm(c_first_arm(second)))
			if (arms_exclude(first, second))
				return true;
	return false;
}

/* Whether @mention may be the array, rather than something else of its name. */
static bool may_be_the_array(const struct array_edit *edit, const struct token *mention)
{
	const struct token *own = edit->declaration.name, *owner = c_before(c_before(mention));

	if (mention == own || are_exclusive(mention, own) ||
	    token_is(c_before(mention), "struct union enum") ||
	    (c_is_in_record(mention) && c_is_declarator(mention)))
		return false;
	if (!token_is(c_before(mention), ". ->")) {
		if (!edit->is_member)
			return c_find_local(mention) == c_find_local(own);
		return edit->is_cxx && !c_find_local(mention) &&
		       (!edit->has_namesake || reliance_is_in_method(edit->reliance, mention));
	}
	while (token_is(owner, "]") && owner->partner)
		owner = c_before(owner->partner);
	return edit->is_member && (!edit->has_namesake || !c_is_name(owner) ||
				   reliance_is_holder(edit->reliance, owner));
}

/* Whether a sizeof measures *@operand, which then takes that in. */
static bool take_sizeof(struct expression *operand)
{
	struct usage usage = c_usage_of(*operand);

	if (usage.kind != USAGE_ARGUMENT || !token_is(usage.subject, "sizeof"))
		return false;
	*operand = usage.whole;
	return true;
}

static bool is_zeroing(const struct token *call)
{
	const struct token *value = c_argument(call, 1), *size = c_argument(call, 2);

	return token_is(c_before(call), "memset") && token_is(value, "0") &&
	       token_is(size, "sizeof") && token_is(token_find(size, "* / + - )"), ")");
}

static bool mentions(const struct token *first, const struct token *end, const char *name)
{
	for (; first < end; first++)
		if (token_is(first, name) && !token_is(first + 1, "["))
			return true;
	return false;
}

/* Whether @name is std::size(), or a macro that every definition makes a quotient of sizes. */
static bool counts_elements(const GPtrArray *files, const struct token *name)
{
	g_autofree char *word = tokens_text(name, name);
	g_autoptr(GPtrArray) mentions = sources_find(files, word);
	bool counts = token_is(name, "size ssize") && token_is(name - 2, "std");

	for (guint i = 0; i < mentions->len; i++) {
		const struct token *macro = mentions->pdata[i];
		g_autofree char *parameter = NULL;
		g_autoptr(GString) body = NULL;

		if (!c_defines_macro(macro))
			continue;
		parameter = tokens_text(macro + 2, macro + 2);
		body = g_string_new(NULL);
		for (const struct token *token = c_macro_body(macro); token->kind != TOKEN_EDGE;
		     token = c_after(token))
			if (token_is(token, parameter))
				g_string_append_c(body, '@');
			else if (!token_is(token, "( )"))
				g_string_append_len(body, token->text, token->length);
		counts = g_strv_contains(LIST("sizeof@/sizeof@[0]", "sizeof@/sizeof*@"), body->str);
		if (!counts)
			break;
	}
	return counts;
}

/* `memset(hits, 0, sizeof(hits))` and `sizeof(hits) / sizeof(hits[0])` hold for any layout. */
static bool fits_any_layout(const struct array_edit *edit, struct expression whole)
{
	const struct token *call, *divisor;
	struct usage usage = c_usage_of(whole);

	if (usage.kind == USAGE_ARGUMENT && counts_elements(edit->files, usage.subject))
		return true;
	while (usage.kind == USAGE_ADDRESS || usage.kind == USAGE_CAST)
		usage = c_usage_of(usage.whole);
	call = take_sizeof(&whole) ? whole.first->parent : usage.call;
	divisor = c_after(c_after(whole.last));
	if (token_is(c_after(whole.last), "/") && token_is(divisor, "sizeof") &&
	    token_is(whole.first, "sizeof")) {
		const struct token *operand = divisor + 1 + token_is(divisor + 1, "(");
		const struct token *name = token_find(operand, edit->name);

		return edit->rank == 1 && token_is(name, edit->name) &&
		       (token_is(operand, "*") || token_is(name + 1, "["));
	}
	return token_is(call, "(") && is_zeroing(call) &&
	       mentions(call, c_argument(call, 1), edit->name) &&
	       mentions(c_argument(call, 2), call->partner, edit->name);
}

static bool is_shared_by_openmp(const struct token *use)
{
	return use->directive && use->parent && token_is(use->parent - 1, "shared");
}

/* Whether @divisor follows `sizeof(hits) /`. */
static bool divides_whole(const struct array_edit *edit, const struct token *divisor)
{
	const struct token *last = c_before(c_before(divisor));

	return token_is(c_before(divisor), "/") &&
	       token_is(token_is(last, ")") ? last - 1 : last, edit->name);
}

/* Whether @name is a macro that makes a string of an argument, itself or through another. */
static bool quotes_argument(const GPtrArray *files, const struct token *name, int depth)
{
	g_autofree char *word = tokens_text(name, name);
	g_autoptr(GPtrArray) mentions = sources_find(files, word);

	for (guint i = 0; i < mentions->len; i++) {
		if (!c_defines_macro(mentions->pdata[i]))
			continue;
		for (const struct token *token = c_macro_body(mentions->pdata[i]);
		     token->kind != TOKEN_EDGE; token = c_after(token))
			if ((token_is(token, "#") && !token_is(token - 1, "#") &&
			     !token_is(token + 1, "#")) ||
			    (depth < MAX_MACRO_DEPTH && c_is_name(token) &&
			     token_is(token + 1, "(") && quotes_argument(files, token, depth + 1)))
				return true;
	}
	return false;
}

static bool is_quoted(const struct array_edit *edit, const struct token *use)
{
	for (const struct token *open = use->parent; open; open = open->parent)
		if (token_is(open, "(") && c_is_name(c_before(open)) &&
		    quotes_argument(edit->files, c_before(open), 0))
			return true;
	return false;
}

static bool adapt_use(const struct array_edit *edit, const struct token *use, GError **error)
{
	struct expression element = { c_expression_of(use).first, use }, measured;
	int rank = 0;

	for (; rank < edit->rank && token_is(element.last + 1, "[") && element.last[1].partner;
	     rank++)
		element.last = element.last[1].partner;
	measured = rank ? element : c_usage_of(element).whole;
	if ((rank || token_is(measured.first, "*")) && edit->rank == 1 && take_sizeof(&measured) &&
	    divides_whole(edit, measured.first))
		return true;
	if (!rank && !c_is_declarator(use) &&
	    (is_shared_by_openmp(use) || fits_any_layout(edit, element)))
		return true;
	if (rank < edit->rank || c_is_declarator(use) ||
	    (use->directive && !c_defines_macro(use->directive + 2)))
		return fail_at(error, use, "uses %s other than by index", edit->name);
	if (!edit->is_member && edit->has_namesake && !c_arm(use))
		return fail_at(error, use, "may mean another %s in another configuration",
			       edit->name);
	if (is_quoted(edit, use))
		return fail_at(error, use, "makes a string of a use of %s, whose text would change",
			       edit->name);
	patch_insert(edit->patch, use->source, token_end(element.last), ".%s", edit->inner_name);
	return reliance_check_element(edit->reliance, edit->name, edit->change->array.element,
				      element, error);
}

static bool adapt_uses(struct array_edit *edit, const GPtrArray *files, GError **error)
{
	g_autoptr(GPtrArray) uses = sources_find(files, edit->name);

	for (guint i = 0; i < uses->len; i++) {
		const struct token *other = uses->pdata[i];

		edit->has_namesake |=
			other != edit->declaration.name &&
			c_is_in_record(other) == edit->is_member && c_is_declarator(other) &&
			!c_find_local(other) &&
			(edit->is_member || are_exclusive(other, edit->declaration.name));
	}
	for (guint i = 0; i < uses->len; i++)
		if (may_be_the_array(edit, uses->pdata[i]) &&
		    !adapt_use(edit, uses->pdata[i], error))
			return false;
	return true;
}

/* The struct around a member changes with it, and a variable may be another binary's too. */
static bool check_owner(const struct array_edit *edit, GError **error)
{
	const struct plan_change *change = edit->change;
	const struct type *owner = change->array.owner;

	if (owner)
		return reliance_check_struct(
			edit->reliance,
			&(struct struct_effect){
				.name = owner->name ?: change->subject,
				.type = owner,
				.body = edit->declaration.last->parent,
				.growth = change->new_size - change->old_size,
				.raises_alignment = !change->array.padding &&
						    owner->alignment < change->line_size,
				.adds_members = true,
			},
			error);
	if (die_flag(&change->array.die, DW_AT_external) &&
	    strstr(change->array.element->catalog->dso->name, ".so"))
		return fail(error, "a shared library exports %s", edit->name);
	return c_check_no_assembly(patch_sources(edit->patch), edit->files, &change->array.die,
				   error);
}

/* Whether the preprocessor may replace @word, as in `#define SET(i, value) hits[i] = value`. */
static bool is_macro_or_parameter(const GPtrArray *files, const char *word)
{
	g_autoptr(GPtrArray) mentions = sources_find(files, word);

	for (guint i = 0; i < mentions->len; i++) {
		const struct token *mention = mentions->pdata[i];

		if (mention->directive && (c_defines_macro(mention) || c_find_local(mention)))
			return true;
	}
	return false;
}

bool c_pad_elements(struct patch *patch, const struct plan_change *change, GError **error)
{
	const struct divided_array *array = &change->array;
	struct catalog *catalog = array->element->catalog;
	struct array_edit edit = {
		.patch = patch,
		.change = change,
		.name = die_string(&array->die, DW_AT_name),
		.is_member = die_tag(&array->die) == DW_TAG_member,
		.is_cxx = die_is_cxx(&array->die),
	};
	g_autoptr(GPtrArray) files = NULL;
	AUTO(reliance_free) struct reliance *reliance = NULL;

	if (!array->declared || array->declared->kind != TYPE_ARRAY ||
	    array->element->kind == TYPE_ARRAY || edit.is_member != !!array->owner ||
	    (array->on_heap && !array->owner) ||
	    !declaration_is_editable(catalog->dso, &array->die))
		return fail(error, "the code that uses it must change too");
	if (!c_find_declaration(patch_sources(patch), catalog, &array->die, &edit.declaration,
				error) ||
	    !check_declaration(&edit, error))
		return false;
	if (edit.is_member && !edit.declaration.last->parent)
		return fail_at(error, edit.declaration.name, "declares more than a plain array");
	files = c_read_files(patch_sources(patch), catalog, &array->die,
			     edit.is_member || die_flag(&array->die, DW_AT_external), error);
	if (!files)
		return false;
	edit.files = files;
	edit.inner_name = is_macro_or_parameter(files, "value") ? "padded_value" : "value";
	edit.reliance = reliance = reliance_new(patch_sources(patch), files, edit.is_cxx);
	wrap_declaration(&edit, files);
	return check_owner(&edit, error) && adapt_uses(&edit, files, error);
}
