/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where an object's memory and its first value come from. Both may have been made for its layout.
 */
#include "util/advice/c/trail.h"

/* Of brackets, and of macros that stand for macros. */
#define MAX_NESTING 16
/* Of functions around malloc(). */
#define MAX_WRAPPERS 3

static void check_value(struct reliance *reliance, const struct token *value, int rank, int depth);

static bool is_marked(const struct reliance *reliance, const struct token *name)
{
	return trail_has(reliance, name, CARGO_OBJECT) || trail_has(reliance, name, CARGO_BYTES) ||
	       trail_has(reliance, name, CARGO_TYPE);
}

/* Whether the call at @open is given the size of the struct, or a macro the struct itself. */
static bool is_given_size(const struct reliance *reliance, const struct token *open)
{
	for (const struct token *token = open; token < open->partner; token++)
		if (trail_has(reliance, token, CARGO_SIZE) ||
		    trail_has(reliance, token, CARGO_PASSED_SIZE) ||
		    (trail_has(reliance, token, CARGO_TYPE) &&
		     !trail_has(reliance, token, CARGO_OBJECT) && token->parent == open &&
		     token_is(token + 1, ", )")))
			return true;
	return false;
}

/* New padding would take the value that was meant for the member after it. */
static void check_list(struct reliance *reliance, const struct token *open, int rank, int depth)
{
	const struct token *first;

	if (token_is(open + 1, "0") && token_is(open + 2, "}"))
		return;
	for (first = open; open->partner && first < open->partner; first++)
		if (first->directive == first && token_is(first + 1, "include embed"))
			trail_refuse(reliance, first,
				     "includes values for %s, which padding may take");
	for (int i = 0; (first = c_argument(open, i)); i++) {
		int levels = 0;

		for (; token_is(first, "["); first = token_after(first))
			levels++;
		/* A member that holds the struct is examined by its name. g++ warns of any gap. */
		if (token_is(first, "}") || (token_is(first, ".") && !reliance->is_cxx))
			continue;
		first += token_is(first, "=");
		if (first->kind == TOKEN_LITERAL ||
		    (!rank && (token_is(first, "{ .") || c_argument(open, 1))))
			trail_refuse(reliance, first, ORDER_REFUSAL);
		else
			check_value(reliance, first, MAX(rank - MAX(levels, 1), 0), depth + 1);
	}
}

/* A name with its indexes, arguments and members, as in `a->b[1].get()`. */
struct chain {
	const struct token *name; /* the last; NULL if there is only an expression in brackets */
	const struct token *call; /* the bracket after that name, or NULL */
	bool passes_holder;
};

static struct chain read_chain(const struct reliance *reliance, const struct token *token)
{
	struct chain chain = { 0 };

	for (;; token = c_after(token)) {
		if (token->kind == TOKEN_WORD) {
			chain.name = token;
			chain.passes_holder |= is_marked(reliance, token);
			token = c_after(c_template_close(c_after(token)) ?: token);
			chain.call = token_is(token, "(") && token->partner ? token : NULL;
		}
		while (token_is(token, "( [") && token->partner)
			token = c_skip(token);
		if (!token_is(token, ". -> ::"))
			return chain;
	}
}

/* False for a pool of the program's own that has a fixed room, which larger objects may overrun. */
static bool draws_on_heap(const struct reliance *reliance, const struct token *function, int depth)
{
	g_autoptr(GPtrArray) mentions = trail_mentions(reliance, function);
	bool is_defined = false;

	for (guint i = 0; i < mentions->len; i++) {
		const struct token *name = mentions->pdata[i], *open = c_parameters(name);
		const struct token *body =
			open && !c_defines_macro(name) ? c_function_body(open) : NULL;

		if (c_defines_macro(name))
			return true;
		is_defined |= !!body;
		for (const struct token *token = body;
		     body && depth < MAX_WRAPPERS && token < body->partner; token++)
			if ((token_is(token, "new mmap sbrk") ||
			     (token_is(token + 1, "(") && is_allocator(token))) &&
			    draws_on_heap(reliance, token, depth + 1))
				return true;
	}
	return !is_defined;
}

static void check_allocation(struct reliance *reliance, const struct token *function)
{
	if (reliance->effect.raises_alignment)
		trail_refuse(reliance, function,
			     "allocates %s, perhaps without its alignment; pad it instead");
	else if (!draws_on_heap(reliance, function, 0))
		trail_refuse(reliance, function,
			     "takes %s from a pool that may not have room for larger ones");
}

static void check_chain(struct reliance *reliance, const struct token *value, int rank, int depth)
{
	struct chain chain = read_chain(reliance, value);
	const struct token *name = chain.name, *macro = name ? trail_macro(reliance, name) : NULL;

	/* As container_of() does. */
	if (token_is(token_find(value, "offsetof __builtin_offsetof , ;"),
		     "offsetof __builtin_offsetof"))
		return;
	if (!name && token_is(value, "("))
		check_value(reliance, c_after(value), rank, depth + 1);
	else if (name && chain.call && token_matches(name, LIST("*_cast")))
		check_value(reliance, chain.call + 1, rank, depth + 1);
	else if (macro && token_is(c_macro_body(macro), "{"))
		check_value(reliance, c_macro_body(macro), rank, depth + 1);
	else if (name && (is_marked(reliance, name) || (reliance->is_cxx && chain.passes_holder &&
							(chain.call || gives_contents(name)))))
		return;
	else if (chain.call && is_given_size(reliance, chain.call))
		check_allocation(reliance, name);
	else if (macro)
		check_value(reliance, c_macro_body(macro), rank, depth + 1);
	else if (token_is(name, "mmap mmap64 shmat"))
		trail_refuse(reliance, name,
			     "maps %s from memory that others may know the layout of");
	else if (!token_is(value, "std") || is_allocator(name))
		trail_refuse(reliance, value,
			     "takes %s from memory or a value that was made without its size");
}

static void check_value(struct reliance *reliance, const struct token *value, int rank, int depth)
{
	const struct token *choice = value;

	if (depth > MAX_NESTING) {
		trail_refuse(reliance, reliance->effect.body,
			     "declares %s, whose values cannot be traced");
		return;
	}
	while (choice->kind != TOKEN_EDGE && !token_is(choice, "? : , ; ) ] }"))
		choice = c_skip(choice);
	if (token_is(choice, "?")) {
		check_value(reliance, c_after(choice), rank, depth + 1);
		check_value(reliance, c_after(token_find(choice, ": ;")), rank, depth + 1);
		return;
	}
	while (token_is(value, "& * ++ -- ::") ||
	       (token_is(value, "(") && value->partner && c_ends_cast(value->partner) &&
		(c_skip(value)->kind == TOKEN_WORD || token_is(c_skip(value), "( & * { 0"))))
		value = c_skip(value);
	if (token_is(value, "{") && reliance->effect.adds_members)
		check_list(reliance, value, rank, depth);
	/* `new` is examined with the type after it, and a lambda is no such struct. */
	else if (!token_is(value, "{ [ new 0 NULL nullptr default delete MAP_FAILED"))
		check_chain(reliance, value, rank, depth);
}

void doubt_braces_among(struct reliance *reliance, const struct token *open)
{
	const struct token *argument;

	for (int i = 0; token_is(open, "(") && (argument = c_argument(open, i)); i++)
		if (token_is(argument, "{"))
			trail_doubt(reliance, (struct doubt_to_settle){ .token = argument });
}

void settle_doubt(struct reliance *reliance, const struct doubt_to_settle *doubt)
{
	if (!doubt->needs_size)
		check_value(reliance, doubt->token, doubt->rank, 0);
	else if (!is_given_size(reliance, doubt->token))
		trail_refuse(reliance, doubt->token, "gives the size of %s other than by sizeof");
}
