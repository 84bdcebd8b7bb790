/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether the places in which a struct is kept can take its new size and alignment. */
#include "util/advice/c/trail.h"

#include "util/program/symbols/die.h"

/* Code reaches its static data within 2 GB, and the machine has to hold them. */
#define MAX_STATIC_GROWTH (256 << 20)

#define UNALIGNED_REFUSAL "may allocate %s without its alignment; pad it instead"

/* A thread's own variables are carved from its stack. */
void storage_check_growth(struct reliance *reliance, const struct holder *holder,
			  const struct token *name)
{
	const struct token *first = c_statement_start(name);
	u64 growth = holder_growth(holder, reliance->effect.type, reliance->effect.growth);

	if ((holder->scope && !token_is(first, "static")) ||
	    token_find(first, "__thread _Thread_local thread_local") < name) {
		if (growth > MAX_STACK_GROWTH)
			trail_refuse(reliance, name, STACK_REFUSAL);
	} else if (die_tag(&holder->die) == DW_TAG_variable && growth > MAX_STATIC_GROWTH) {
		trail_refuse(reliance, name,
			     "has so many of %s that they would take over 256 MB more");
	}
}

/* Allocators of the program's own know nothing of alignment. */
static void check_allocators(struct reliance *reliance)
{
	g_autoptr(GPtrArray) operators = sources_find(reliance->files, "operator");

	for (guint i = 0; i < operators->len; i++) {
		const struct token *word = operators->pdata[i];

		if (token_is(word + 1, "new"))
			trail_refuse(reliance, word, UNALIGNED_REFUSAL);
	}
}

/* Nor does the `new` that makes a coroutine's frame, which holds its parameters and variables. */
static void check_coroutine(struct reliance *reliance, const struct token *keyword)
{
	const struct token *body = keyword;

	for (const struct token *open = keyword->parent; open; open = open->parent)
		if (c_holds_code(open) && open->partner)
			body = open;
	for (const struct token *token = c_statement_start(body); token < (body->partner ?: body);
	     token++)
		if (trail_has(reliance, token, CARGO_TYPE) ||
		    (trail_has(reliance, token, CARGO_OBJECT) && c_is_declarator(token)))
			trail_refuse(reliance, keyword, UNALIGNED_REFUSAL);
}

static void check_coroutines(struct reliance *reliance)
{
	for (const char *const *word = LIST("co_await", "co_yield", "co_return"); *word; word++) {
		g_autoptr(GPtrArray) keywords = sources_find(reliance->files, *word);

		for (guint i = 0; i < keywords->len; i++)
			check_coroutine(reliance, keywords->pdata[i]);
	}
}

/* The linker does not compare types, so another file may declare a variable as what it likes. */
static void check_redeclarations(struct reliance *reliance, const char *variable)
{
	g_autoptr(GPtrArray) mentions = sources_find(reliance->files, variable);

	for (guint i = 0; i < mentions->len; i++) {
		const struct token *name = mentions->pdata[i], *token = c_statement_start(name);

		if (!token_is(token, "extern") || !c_is_declarator(name) ||
		    token_is(name->parent, "("))
			continue;
		while (token < name && !trail_has(reliance, token, CARGO_TYPE))
			token++;
		if (token == name)
			trail_refuse(reliance, name,
				     "views %s as another type, and so relies on its layout");
	}
}

void storage_check(struct reliance *reliance, const GArray *holders)
{
	if (reliance->effect.raises_alignment && reliance->is_cxx) {
		if (may_be_pointed_at(reliance->effect.type))
			check_allocators(reliance);
		check_coroutines(reliance);
	}
	for (guint i = 0; i < holders->len; i++) {
		const struct holder *holder = &g_array_index(holders, struct holder, i);

		if (die_tag(&holder->die) == DW_TAG_variable &&
		    die_flag(&holder->die, DW_AT_external))
			check_redeclarations(reliance, holder->name);
	}
}
