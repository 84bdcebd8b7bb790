/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starts the trail at a struct, and examines what is declared with it. */
#include "util/advice/c/trail.h"

#include "util/advice/edit/members.h"
#include "util/program/symbols/die.h"

struct reliance *reliance_new(struct sources *sources, const GPtrArray *files, bool is_cxx)
{
	struct reliance *reliance = g_new(struct reliance, 1);

	*reliance = (struct reliance){ .sources = sources, .files = files, .is_cxx = is_cxx };
	reliance->doubts = g_array_new(false, false, sizeof(struct doubt_to_settle));
	reliance->parts = g_ptr_array_new();
	reliance->part_views = g_array_new(false, false, sizeof(struct expression));
	for (int cargo = 0; cargo < NR_CARGOS; cargo++)
		reliance->marked[cargo] = g_hash_table_new(NULL, NULL);
	return reliance;
}

void reliance_free(struct reliance *reliance)
{
	for (int cargo = 0; cargo < NR_CARGOS; cargo++) {
		g_hash_table_unref(reliance->marked[cargo]);
		g_queue_clear(&reliance->waiting[cargo]);
	}
	g_array_unref(reliance->doubts);
	g_ptr_array_unref(reliance->parts);
	g_array_unref(reliance->part_views);
	g_clear_error(&reliance->refusal);
	g_free(reliance);
}

/* Packing */

static bool asks_for_packing(const struct token *token)
{
	return token_is(token, "__packed __packed__") ||
	       (token_is(token, "packed") &&
		(token_is(token - 1, "::") || token_is(token->parent, "(")) &&
		token_is(token + 1, ") , ]") && token_is(token - 1, "( , ::"));
}

/* In the definition that @keyword starts, by itself or by a macro beside its braces. */
static bool has_packed_attribute(const struct reliance *reliance, const struct token *keyword,
				 const struct token *open)
{
	const struct token *end = token_find(open, ";");

	for (const struct token *token = c_statement_start(keyword); token < end; token++) {
		bool is_outside = token < open || token > open->partner;
		const struct token *macro =
			is_outside && c_is_name(token) ? trail_macro(reliance, token) : NULL;

		if (asks_for_packing(token))
			return true;
		for (const struct token *word = macro; word && word->directive == macro->directive;
		     word++)
			if (asks_for_packing(word) || token_is(word, "_Pragma"))
				return true;
	}
	return false;
}

/* Whether a #pragma pack of its file holds at @body, at an #include, or past the end. */
static bool is_under_pragma(const struct source *source, const struct token *body)
{
	bool is_set = false;
	int depth = 0;

	if (!source_last_mention(source, "pack") && !source_last_mention(source, "_Pragma"))
		return false;
	for_each_token(token, source)
	{
		if (token_is(token, "_Pragma") && token_is(token + 1, "(") &&
		    g_strstr_len(token[2].text, token[2].length, "pack"))
			return true;
		if (token_is(token, "pragma") && token_is(token + 1, "pack") &&
		    token_is(token + 2, "(")) {
			depth += token_is(token + 3, "push") - token_is(token + 3, "pop");
			is_set = token[3].kind == TOKEN_LITERAL ||
				 (is_set && !token_is(token + 3, ")"));
		}
		if ((depth > 0 || is_set) &&
		    (token == body || (token->directive && token_is(token, "include"))))
			return true;
	}
	return depth > 0 || is_set;
}

static bool is_packed(const struct reliance *reliance, const struct token *keyword,
		      const struct token *open)
{
	for (guint i = 0; i < reliance->files->len; i++)
		if (is_under_pragma(reliance->files->pdata[i], open))
			return true;
	return has_packed_attribute(reliance, keyword, open);
}

/* Declarations */

/* Follows the names that are declared from @token on, which comes after their type. */
static bool follow_declarators(struct reliance *reliance, const struct token *token)
{
	bool is_typedef = token_is(c_statement_start(token), "typedef"), found = false;
	const char *ends = token_is(token->parent, "(") ? "; ) , { :" : "; ) { } :";

	for (; token->kind != TOKEN_EDGE && !token_is(token, ends); token = c_skip(token)) {
		if (token_is(token, "operator"))
			break;
		if (token_is(token, "="))
			token = c_before(token_find(token, ", ;"));
		else if (c_is_declarator(token) &&
			 !token_is(token, QUALIFIERS " __attribute__ override noexcept") &&
			 !token_is(c_after(token), "::") && !trail_macro(reliance, token)) {
			trail_follow(reliance, token, is_typedef ? CARGO_TYPE : CARGO_OBJECT);
			found = true;
		}
	}
	return found;
}

/* The tag in the head from @keyword to @open, or NULL. */
static const struct token *find_tag(const struct reliance *reliance, const struct token *keyword)
{
	for (const struct token *token = c_after(keyword);
	     c_is_name(token) || token_is(token, "( [ ::"); token = c_skip(token))
		if (c_is_name(token) && !token_is(c_after(token), "( ::") &&
		    !trail_macro(reliance, token))
			return token;
	return NULL;
}

/* For the struct itself, and each one that holds it by value. */
static void examine_record(struct reliance *reliance, const struct token *open)
{
	const struct token *keyword = c_record_keyword(open), *tag;

	if (!keyword || !open->partner ||
	    !g_hash_table_add(reliance->marked[CARGO_TYPE], (void *)open))
		return;
	if (token_is(keyword, "union"))
		trail_refuse(reliance, keyword, "overlays %s in a union");
	if (is_packed(reliance, keyword, open))
		trail_refuse(reliance, keyword, "packs %s, so its layout may be a format");
	tag = find_tag(reliance, keyword);
	if (tag)
		trail_follow(reliance, tag, CARGO_TYPE);
	if (!follow_declarators(reliance, c_skip(open)) && !tag && c_is_in_record(keyword))
		examine_record(reliance, keyword->parent);
}

static void examine_definition(struct reliance *reliance, const struct token *tag,
			       const struct token *open)
{
	const struct token *own = reliance->effect.body, *keyword = c_record_keyword(own);
	const struct token *own_tag = keyword ? find_tag(reliance, keyword) : NULL;

	if (own_tag && open->source != own->source &&
	    tag == find_tag(reliance, c_record_keyword(open)) && tag->length == own_tag->length &&
	    !memcmp(tag->text, own_tag->text, tag->length))
		trail_refuse(reliance, tag, "defines %s as well, and both must change alike");
	examine_record(reliance, open);
}

/* What is only declared lies in a library, which keeps the layout that it was built with. */
static void check_is_defined(struct reliance *reliance, const struct token *name)
{
	g_autoptr(GPtrArray) mentions = NULL;

	if (c_is_in_record(name) ||
	    (reliance->is_cxx && !token_is(c_statement_start(name), "extern")))
		return;
	mentions = trail_mentions(reliance, name);
	for (guint i = 0; i < mentions->len; i++) {
		const struct token *other = mentions->pdata[i];

		if (c_parameters(other) ||
		    (c_is_declarator(other) && !token_is(c_after(other), "(") &&
		     !token_is(c_statement_start(other), "extern")))
			return;
	}
	trail_refuse(reliance, name, "shares %s with code that is not built into this program");
}

/* C makes a pointer of any void * without a cast, and C++ a struct of any braces. */
static void doubt_arguments(struct reliance *reliance, const struct token *parameter)
{
	const struct token *open = parameter->parent, *function = c_before(open);
	g_autoptr(GPtrArray) calls = NULL;
	int index = 0;

	if (!c_is_name(function) || token_is(function, "for") || c_defines_macro(function))
		return;
	check_is_defined(reliance, function);
	while (c_argument(open, index + 1) && c_argument(open, index + 1) <= parameter)
		index++;
	calls = trail_mentions(reliance, function);
	for (guint i = 0; i < calls->len; i++) {
		const struct token *callee = calls->pdata[i];
		const struct token *argument =
			token_is(callee + 1, "(") ? c_argument(callee + 1, index) : NULL;

		if (argument && !c_is_declarator(callee) && !c_defines_macro(callee) &&
		    (!reliance->is_cxx || token_is(argument, "{")))
			trail_doubt(reliance, (struct doubt_to_settle){ .token = argument });
	}
}

static void doubt_results(struct reliance *reliance, const struct token *body)
{
	for (const struct token *token = body; token < body->partner; token++)
		if (token_is(token, "return"))
			trail_doubt(reliance, (struct doubt_to_settle){ .token = c_after(token) });
}

static void examine_declarator(struct reliance *reliance, const struct token *name)
{
	const struct token *token = c_after(name);
	/* A container's braces hold its elements, as an array's do. */
	int rank = token_is(c_before(name), ">");

	if (token_is(name->parent, "("))
		doubt_arguments(reliance, name);
	else if (token_is(token, "(") || token_is(c_statement_start(name), "extern"))
		check_is_defined(reliance, name);
	if (token_is(token, "(")) {
		if (c_function_body(token))
			doubt_results(reliance, c_function_body(token));
		else
			doubt_braces_among(reliance, token);
		return;
	}
	if (c_is_in_record(name) && !token_is(c_before(name), "* & > " QUALIFIERS) &&
	    !token_is(c_statement_start(name), "static"))
		examine_record(reliance, name->parent);
	for (; token_is(token, "[ (") || c_is_name(token); token = c_skip(token))
		rank += token_is(token, "[");
	if (token_is(token, "= {"))
		trail_doubt(reliance,
			    (struct doubt_to_settle){ token_is(token, "=") ? c_after(token) : token,
						      rank, false });
}

/* Types */

static void examine_new(struct reliance *reliance, const struct token *before)
{
	if (token_is(before, ")") && before->partner &&
	    token_is(c_before(before->partner), "new")) {
		if (!token_is(before - 1, "nothrow"))
			trail_refuse(reliance, before,
				     "builds %s in memory that may not fit another layout");
		before = c_before(before->partner);
	}
	if (token_is(before, "new") && reliance->effect.raises_alignment &&
	    !c_new_aligns(&reliance->effect.type->definition))
		trail_refuse(reliance, before,
			     "allocates %s, perhaps without its alignment; pad it instead");
}

static void examine_type_argument(struct reliance *reliance, struct expression type)
{
	struct usage usage = c_usage_of(type);

	if (usage.kind == USAGE_RETURNED && c_defines_macro(usage.subject))
		trail_follow(reliance, usage.subject, CARGO_TYPE);
	if (usage.kind != USAGE_ARGUMENT)
		return;
	if (token_is(usage.subject,
		     "sizeof alignof _Alignof __alignof__ offsetof __builtin_offsetof")) {
		if (!token_is(type.last, "*"))
			trail_mark(reliance, usage.subject, CARGO_SIZE);
	} else if (token_is(usage.subject, "typeof __typeof__ __typeof decltype _Atomic")) {
		trail_mark(reliance, usage.subject, CARGO_TYPE);
	} else {
		trail_follow_parameter(reliance, usage.subject, usage.index, CARGO_TYPE, true);
	}
}

static struct expression whole_type(const struct token *name)
{
	struct expression type = { c_expression_of(name).first,
				   c_template_close(c_after(name)) ?: name };

	if (token_is(name, "typeof __typeof__ __typeof decltype _Atomic"))
		type = c_expression_of(name);
	while (token_is(c_before(type.first), "struct union class typename " QUALIFIERS))
		type.first = c_before(type.first);
	while (token_is(c_after(type.last), "* & && " QUALIFIERS))
		type.last = c_after(type.last);
	return type;
}

/* As in `[]() -> ns::Stats {`. */
static bool is_trailing_result(const struct token *name)
{
	while (token_is(c_before(name), "::"))
		name = c_before(c_before(name));
	return token_is(c_before(name), "->");
}

static bool is_own_tag(const struct reliance *reliance, const struct token *name)
{
	const struct token *tag = find_tag(reliance, c_record_keyword(reliance->effect.body));

	return tag && tag->length == name->length && !memcmp(tag->text, name->text, tag->length);
}

static void examine_template_argument(struct reliance *reliance, const struct token *open,
				      struct expression type)
{
	const struct token *head = c_before(open), *next = c_after(c_template_close(open));

	reliance->is_contained |= is_own_tag(reliance, type.last);
	if (token_is(head, "bit_cast"))
		trail_refuse(reliance, head,
			     "views %s as another type, and so relies on its layout");
	else if (token_matches(head, LIST("*_cast")) && token_is(next, "("))
		trail_doubt(reliance, (struct doubt_to_settle){ .token = c_after(next) });
	else if (token_matches(head, LIST("has_unique_object_representations*")))
		trail_refuse(reliance, head, "asserts or tests the layout of %s");
	else if (token_is(head, "atomic atomic_ref") && !token_is(type.last, "*"))
		trail_refuse(reliance, head, ATOMIC_REFUSAL);
	else if (token_is(next, "{") && is_trailing_result(head))
		doubt_results(reliance, next);
	else if (token_is(next, "{") && !c_record_keyword(next) && !token_is(type.last, "*"))
		trail_doubt(reliance, (struct doubt_to_settle){ next, 1, false });
	else
		doubt_braces_among(reliance, next);
}

/* The operand of the cast, or the braces of the literal, that @type is in the brackets of. */
static void examine_cast(struct reliance *reliance, struct expression type)
{
	const struct token *close = c_after(type.last), *operand;
	int rank = 0;

	for (; token_is(close, "["); close = c_skip(close))
		rank++;
	operand = c_after(close);
	if (close->partner == c_before(type.first) && (rank || c_ends_cast(close)) &&
	    (operand->kind == TOKEN_WORD || operand->kind == TOKEN_LITERAL ||
	     token_is(operand, "( { & *")))
		trail_doubt(reliance, (struct doubt_to_settle){ operand, rank, false });
	else
		examine_type_argument(reliance, type);
}

/* From C++20 on, `Stats s(1, 2)` and `make_unique<Stats>(1, 2)` list members as braces do. */
static void examine_parentheses(struct reliance *reliance, const struct token *name,
				const struct token *after)
{
	bool is_made = token_is(after, ">") && token_is(name - 2, "make_unique make_shared");
	const struct token *open = is_made || c_is_name(after) ? c_after(after) : after;
	const struct token *second = token_is(open, "(") ? c_argument(open, 1) : NULL;

	if (!reliance->is_cxx || !reliance->effect.adds_members)
		return;
	doubt_braces_among(reliance, open);
	/* A function that returns the struct has types there. */
	if (second && is_own_tag(reliance, name) && !token_is(c_before(open), "operator") &&
	    (second->kind == TOKEN_LITERAL || !c_is_name(after) ||
	     (c_find_local(after) && !c_function_body(open))))
		trail_refuse(reliance, open, ORDER_REFUSAL);
}

static void examine_type(struct reliance *reliance, const struct token *name)
{
	struct expression type = whole_type(name);
	const struct token *before = c_before(type.first), *after = c_after(type.last);
	const struct token *angle = token_is(before, "< ,") ? c_template_open(type.first) : NULL;
	const struct token *body = token_find(name, "{ ; ( =");

	examine_new(reliance, before);
	examine_parentheses(reliance, name, after);
	if (!token_is(type.last, "*") &&
	    (token_is(before, "_Atomic") || token_is(after, "_Atomic") ||
	     (token_is(before, "(") && token_is(c_before(before), "_Atomic"))))
		trail_refuse(reliance, name, ATOMIC_REFUSAL);
	if (token_is(before, "=") && token_is(c_statement_start(before), "using template"))
		trail_follow(reliance, c_before(before), CARGO_TYPE);
	else if (token_is(body, "{") && c_record_keyword(body) && c_record_keyword(body) < name)
		examine_definition(reliance, name, body);
	else if (angle && c_template_close(angle))
		examine_template_argument(reliance, angle, type);
	else if (c_is_name(after))
		follow_declarators(reliance, after);
	else if (token_is(after, "{") && is_trailing_result(name))
		doubt_results(reliance, after);
	else if (token_is(after, "{"))
		trail_doubt(reliance, (struct doubt_to_settle){ .token = after });
	else
		examine_cast(reliance, type);
}

/* As in `Owner() : name(1), other{ 2 } {`. */
static bool is_initialized_by_constructor(const struct token *name)
{
	const struct token *open = c_after(name);

	return token_is(c_before(name), ": ,") && token_is(open, "(") &&
	       token_is(c_skip(open), ", {") &&
	       (!name->parent || c_is_in_record(name) ||
		token_is(c_statement_start(name->parent), "namespace"));
}

/* A parameter that is no reference has nothing to do with the place of its argument. */
static bool is_copy(const struct token *name)
{
	const struct token *local = c_find_local(name);

	return local && !local->directive && !token_is(c_before(local), "& &&");
}

static void examine(struct reliance *reliance, const struct token *name, enum cargo cargo)
{
	if (c_defines_macro(name) || (name->directive && !c_defines_macro(name->directive + 2)))
		return;
	if (cargo == CARGO_TYPE) {
		if (!trail_has(reliance, name, CARGO_OBJECT))
			examine_type(reliance, name);
	} else if ((cargo == CARGO_BYTES && trail_has(reliance, name, CARGO_OBJECT)) ||
		   ((cargo == CARGO_ELEMENT || cargo == CARGO_MEMBER) && is_copy(name))) {
		return;
	} else if (c_is_declarator(name)) {
		if (cargo == CARGO_OBJECT)
			examine_declarator(reliance, name);
		else if (cargo == CARGO_SIZE || cargo == CARGO_PASSED_SIZE)
			check_size_fits(reliance, c_before(name));
		/* C turns void * into any pointer without a cast. */
		else if ((cargo == CARGO_ELEMENT_POINTER || cargo == CARGO_MEMBER_POINTER) &&
			 !reliance->is_cxx && c_find_local(name) == name)
			parts_doubt_type(reliance, name);
	} else if (cargo == CARGO_OBJECT && token_is(c_after(name), "{")) {
		trail_doubt(reliance, (struct doubt_to_settle){ .token = c_after(name) });
	} else if (!reliance->is_cxx || !is_initialized_by_constructor(name)) {
		follow_value(reliance, c_expression_of(name), cargo);
	} else if (cargo == CARGO_OBJECT) {
		doubt_braces_among(reliance, c_after(name));
	}
}

/* Types come first, so that a name is known to have one before a value is followed into it. */
static bool finish_trail(struct reliance *reliance, GError **error)
{
	for (int cargo = 0; cargo < NR_CARGOS && !reliance->refusal;) {
		const struct token *name = g_queue_pop_head(&reliance->waiting[cargo]);

		if (name)
			examine(reliance, name, cargo);
		cargo = name ? 0 : cargo + 1;
	}
	for (guint i = 0; i < reliance->doubts->len && !reliance->refusal; i++)
		settle_doubt(reliance, &g_array_index(reliance->doubts, struct doubt_to_settle, i));
	g_array_set_size(reliance->doubts, 0);
	parts_settle(reliance);
	return !reliance->refusal || fail(error, "%s", reliance->refusal->message);
}

/* The start of the trail */

static void follow_holder(struct reliance *reliance, const struct holder *holder)
{
	const struct source *source =
		sources_read(reliance->sources, die_declared(&holder->die).path, &c_lexicon, NULL);
	const struct token *name = source ? c_find_name(source, &holder->die) : NULL;
	enum cargo cargo = holder_is_type(holder) ? CARGO_TYPE : CARGO_OBJECT;
	g_autofree char *word = bare_name(holder->name);

	if (name)
		storage_check_growth(reliance, holder, name);
	if (die_tag(&holder->die) == DW_TAG_variable && !holder->scope &&
	    !die_is_declaration(&holder->die) && !reliance->refusal)
		c_check_no_assembly(reliance->sources, reliance->files, &holder->die,
				    &reliance->refusal);
	if (g_str_has_prefix(holder->name, "operator") &&
	    die_tag(&holder->die) == DW_TAG_subprogram)
		return;
	if (name)
		trail_follow(reliance, name, cargo);
	else if (!holder->scope && !die_flag(&holder->die, DW_AT_artificial))
		trail_follow_word(reliance, word, cargo);
}

bool reliance_is_holder(const struct reliance *reliance, const struct token *name)
{
	return trail_has(reliance, name, CARGO_OBJECT);
}

bool reliance_is_in_method(const struct reliance *reliance, const struct token *name)
{
	for (const struct token *open = name->parent; open; open = open->parent) {
		const struct token *function = c_before(token_find(c_statement_start(open), "( {"));

		if (trail_has(reliance, open, CARGO_TYPE) ||
		    (token_is(c_before(function), "::") &&
		     trail_has(reliance, c_expression_of(c_before(c_before(function))).last,
			       CARGO_TYPE)))
			return true;
	}
	return false;
}

/* In a method, a member needs nothing before it: `(&x)[i]`. */
static void follow_bare_member(struct reliance *reliance, const char *member)
{
	g_autoptr(GPtrArray) mentions = sources_find(reliance->files, member);

	for (guint i = 0; i < mentions->len; i++) {
		const struct token *mention = mentions->pdata[i];

		if (!token_is(c_before(mention), ". ->") && !c_find_local(mention) &&
		    reliance_is_in_method(reliance, mention))
			trail_mark(reliance, mention, CARGO_MEMBER);
	}
}

static void follow_methods(struct reliance *reliance)
{
	g_autoptr(GPtrArray) mentions = sources_find(reliance->files, "this");
	const struct type *type = reliance->effect.type;

	for (guint i = 0; i < mentions->len; i++)
		if (reliance_is_in_method(reliance, mentions->pdata[i]))
			trail_mark(reliance, mentions->pdata[i], CARGO_OBJECT);
	for (size_t i = 0; i < type->nr_members; i++)
		if (type->members[i].name && type->members[i].type->kind != TYPE_ARRAY)
			follow_bare_member(reliance, type->members[i].name);
}

/* Others that were built with a header keep its layout. */
static bool check_header(struct reliance *reliance, const GArray *holders, GError **error)
{
	const struct struct_effect *effect = &reliance->effect;
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

	if (strstr(effect->type->catalog->dso->name, ".so"))
		return fail(
			error,
			"%s is in a header of a shared library, whose users keep the old layout",
			effect->name);
	g_ptr_array_add(names, bare_name(effect->name));
	for (guint i = 0; i < holders->len; i++) {
		const struct holder *holder = &g_array_index(holders, struct holder, i);
		int tag = die_tag(&holder->die);

		if (tag != DW_TAG_member && tag != DW_TAG_template_type_parameter &&
		    !holder->scope && !die_is_units_own(&holder->die) &&
		    (holder_is_type(holder) || tag == DW_TAG_variable))
			g_ptr_array_add(names, bare_name(holder->name));
	}
	g_ptr_array_add(names, NULL);
	return c_check_no_other_users(reliance->sources, reliance->files,
				      (const char *const *)names->pdata, error);
}

bool reliance_check_struct(struct reliance *reliance, const struct struct_effect *effect,
			   GError **error)
{
	const struct type *type = effect->type;
	g_autoptr(GArray) holders = NULL;

	if (type->is_packed)
		return fail(error, "%s is packed, so its layout may be a format", effect->name);
	if (!c_record_keyword(effect->body))
		return fail_at(error, effect->body, "has no plain definition of %s", effect->name);
	holders = holders_find(type, error);
	if (!holders)
		return false;
	reliance->effect = *effect;
	examine_record(reliance, effect->body);
	for (guint i = 0; i < holders->len; i++)
		follow_holder(reliance, &g_array_index(holders, struct holder, i));
	if (reliance->is_cxx)
		follow_methods(reliance);
	if (!finish_trail(reliance, error))
		return false;
	/* The trail has now come to the classes that derive from it. */
	if (reliance->is_cxx)
		follow_methods(reliance);
	storage_check(reliance, holders);
	return finish_trail(reliance, error) &&
	       (die_is_units_own(&type->definition) || check_header(reliance, holders, error));
}

bool reliance_check_element(struct reliance *reliance, const char *name, const struct type *type,
			    struct expression element, GError **error)
{
	reliance->effect.name = name;
	parts_add(reliance, type);
	follow_value(reliance, element, CARGO_ELEMENT);
	return finish_trail(reliance, error);
}
