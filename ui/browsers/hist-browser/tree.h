/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The rows of a hist_browser, as a tree. A row's children are asked for when they are first
 * needed, and the tree is walked from the cursor, so that a key costs what the screen shows.
 */
#pragma once

#include "util/base/base.h"

struct hist_node {
	const void *row; /* the view's; the columns format it, unless there is a text */
	char *text;	 /* a row that spans the columns, such as a frame of a call chain */
	double percent;	 /* colours the text */

	struct hist_node *parent;
	unsigned int depth; /* 0 for the root, 1 for the rows at the top */

	/* Private. */
	GPtrArray *children; /* all, as they were added; NULL until they are asked for */
	GPtrArray *shown;    /* those that the filter keeps, sorted */
	guint position;	     /* in parent->shown, or HIST_HIDDEN */
	bool foldable, unfolded;
	bool unfold_children; /* when they come */
};

#define HIST_HIDDEN G_MAXUINT

/* For a view's add_rows(). If the row is @foldable, add_rows() is later asked for its children. */
struct hist_node *hist_node_add(struct hist_node *parent, const void *row, bool foldable);

/* Adds a row of escaped @text, which is copied. @row is only for the view to recognize it by. */
struct hist_node *hist_node_add_text(struct hist_node *parent, const void *row, const char *text);

/* Adds what callchain_rows() returned, as text rows whose row is a const struct code. */
void hist_node_add_chains(struct hist_node *parent, const GPtrArray *chains);

/* The rest is for hist_browser. Only nodes that the filter keeps are ever returned. */

struct hist_tree {
	struct hist_node root;
	void (*add_rows)(void *context, struct hist_node *parent);
	/* Drops from @nodes those that are filtered out, and sorts the rest. */
	void (*arrange)(void *context, GPtrArray *nodes);
	/* Whether WALK_ALL goes into @node. */
	bool (*enters)(void *context, const struct hist_node *node);
	void *context;
};

void hist_tree_clear(struct hist_tree *tree);

/* The nodes that are shown under @node when it is unfolded. */
const GPtrArray *hist_tree_children(struct hist_tree *tree, struct hist_node *node);

/* Filters and sorts again. */
void hist_tree_rearrange(struct hist_tree *tree);

void hist_tree_fold_all(struct hist_tree *tree, bool unfolded);

enum hist_walk {
	WALK_VISIBLE,
	WALK_ALL, /* into the rows that enters() accepts, folded or not */
};

/* In screen order; NULL at either end. The root comes before the first row. */
struct hist_node *hist_tree_next(struct hist_tree *tree, struct hist_node *node,
				 enum hist_walk walk);
struct hist_node *hist_tree_previous(struct hist_tree *tree, struct hist_node *node,
				     enum hist_walk walk);
struct hist_node *hist_tree_last(struct hist_tree *tree, enum hist_walk walk);

/* @node if it is visible; else what stands for it: a folded ancestor, or a neighbour. Or NULL. */
struct hist_node *hist_tree_nearest(struct hist_tree *tree, struct hist_node *node);
