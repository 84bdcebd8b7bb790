/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Whether a program relies on a layout. libclang could tell, but needs the build's -D and -I
 * flags, which debug information lacks, and sees one configuration only. So the compiler's own
 * list of the names that have the type (plan/holders.h) is the start, and each mention of them is
 * followed through variables, calls and macros, in every arm of every #if. It must end in a use
 * that is known to be harmless. Any other is a reason to refuse.
 */
#pragma once

#include "util/advice/c/c.h"

/* What an edit does to a struct, besides changing its size. */
struct struct_effect {
	const char *name; /* for messages */
	const struct type *type;
	const struct token *body; /* its brace */
	u64 growth;		  /* in bytes */
	bool raises_alignment;
	bool adds_members;
};

/* @files are all that may be followed into, and must outlive the result. */
struct reliance *reliance_new(struct sources *sources, const GPtrArray *files, bool is_cxx);
void reliance_free(struct reliance *reliance);
DEFINE_AUTO(struct reliance, reliance_free)

/* Fails unless the program means the same after @effect. At most once. */
bool reliance_check_struct(struct reliance *reliance, const struct struct_effect *effect,
			   GError **error);

/* After that: whether @name leads to such a struct, and whether it is in a method of one. */
bool reliance_is_holder(const struct reliance *reliance, const struct token *name);
bool reliance_is_in_method(const struct reliance *reliance, const struct token *name);

/* Fails unless @element, a @type of the array @name, never serves to reach its neighbours. */
bool reliance_check_element(struct reliance *reliance, const char *name, const struct type *type,
			    struct expression element, GError **error);
