/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What text and browser have in common when they show a call tree. */
#pragma once

#include "util/program/callchain/tree.h"

struct callchain_view {
	const struct call_tree *tree; /* sorted */
	struct callchain_options options;
	u64 whole; /* the period of the whole table */
};

/* What the shares of @parent's children are shares of. */
u64 callchain_base(const struct callchain_view *view, const struct call_node *parent);

/* Whether @node, which may be NULL, reaches the threshold; if not, no later sibling does. */
bool callchain_shows(const struct callchain_view *view, const struct call_node *node);

/* No node with less is shown in a table whose period is @whole. */
u64 callchain_least_period(const struct callchain_options *options, u64 whole);

/* How many of tree->ends the threshold and the limit let through. */
size_t callchain_count_ends(const struct callchain_view *view);

/* Appends the share of @base, the period or the count. */
void callchain_append_value(const struct callchain_view *view, struct call_weight weight, u64 base,
			    GString *text);

/* Appends the frame of @node, with what is known of its branches if those are counted. */
void callchain_append_frame(const struct callchain_view *view, const struct call_node *node,
			    GString *text);

/* Appends the frames from the top of the tree down to @end, with @separator between them. */
void callchain_append_chain(const struct call_node *end, const char *separator, GString *text);

/* A row that a browser can fold. */
struct callchain_row {
	char *text;		 /* "62.50% worker", or just "main"; no indent, no fold sign */
	const struct code *code; /* of the frame that the text starts with */
	double percent;		 /* to colour by; 0 where the text shows no value */
	GPtrArray *children;	 /* struct callchain_row *; NULL if there are none */
};

/*
 * The top rows (struct callchain_row *) of the sorted @tree, in the style of its options; there
 * may be none. @whole is the period of the whole table. They need the stacks, but not the tree.
 * g_ptr_array_unref() frees them all.
 */
GPtrArray *callchain_rows(const struct call_tree *tree, u64 whole);
