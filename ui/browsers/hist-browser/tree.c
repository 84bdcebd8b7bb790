/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/browsers/hist-browser/tree.h"

#include "ui/callchain-view.h"

static void clear_node(struct hist_node *node)
{
	g_clear_pointer(&node->shown, g_ptr_array_unref);
	g_clear_pointer(&node->children, g_ptr_array_unref);
	g_clear_pointer(&node->text, g_free);
}

static void free_node(void *node)
{
	clear_node(node);
	g_free(node);
}

void hist_tree_clear(struct hist_tree *tree)
{
	clear_node(&tree->root);
}

struct hist_node *hist_node_add(struct hist_node *parent, const void *row, bool foldable)
{
	struct hist_node *node = g_new(struct hist_node, 1);

	*node = (struct hist_node){ .row = row,
				    .parent = parent,
				    .depth = parent->depth + 1,
				    .foldable = foldable,
				    .unfolded = parent->unfold_children,
				    .unfold_children = parent->unfold_children };
	if (!parent->children)
		parent->children = g_ptr_array_new_with_free_func(free_node);
	g_ptr_array_add(parent->children, node);
	parent->foldable = true;
	return node;
}

struct hist_node *hist_node_add_text(struct hist_node *parent, const void *row, const char *text)
{
	struct hist_node *node = hist_node_add(parent, row, false);

	node->text = g_strdup(text);
	return node;
}

void hist_node_add_chains(struct hist_node *parent, const GPtrArray *chains)
{
	for (guint i = 0; chains && i < chains->len; i++) {
		const struct callchain_row *chain = chains->pdata[i];
		struct hist_node *node = hist_node_add_text(parent, chain->code, chain->text);

		node->percent = chain->percent;
		/* Where there is nothing to choose, spare the user a key. */
		node->unfolded |= chains->len == 1;
		hist_node_add_chains(node, chain->children);
	}
}

static struct hist_node *node_at(const GPtrArray *nodes, guint index)
{
	return index < nodes->len ? nodes->pdata[index] : NULL;
}

static void arrange_children(struct hist_tree *tree, struct hist_node *node)
{
	g_ptr_array_set_size(node->shown, 0);
	for (guint i = 0; i < node->children->len; i++) {
		node_at(node->children, i)->position = HIST_HIDDEN;
		g_ptr_array_add(node->shown, node->children->pdata[i]);
	}
	tree->arrange(tree->context, node->shown);
	for (guint i = 0; i < node->shown->len; i++)
		node_at(node->shown, i)->position = i;
}

const GPtrArray *hist_tree_children(struct hist_tree *tree, struct hist_node *node)
{
	if (node->shown)
		return node->shown;
	if (!node->children) {
		node->children = g_ptr_array_new_with_free_func(free_node);
		if (node->foldable || !node->parent)
			tree->add_rows(tree->context, node);
		node->foldable = node->children->len;
	}
	node->shown = g_ptr_array_sized_new(node->children->len);
	arrange_children(tree, node);
	return node->shown;
}

static void rearrange_below(struct hist_tree *tree, struct hist_node *node)
{
	if (!node->shown)
		return;
	arrange_children(tree, node);
	for (guint i = 0; i < node->children->len; i++)
		rearrange_below(tree, node->children->pdata[i]);
}

void hist_tree_rearrange(struct hist_tree *tree)
{
	rearrange_below(tree, &tree->root);
}

static void fold_below(struct hist_node *node, bool unfolded)
{
	for (guint i = 0; node->children && i < node->children->len; i++) {
		struct hist_node *child = node->children->pdata[i];

		child->unfolded = child->unfold_children = unfolded;
		fold_below(child, unfolded);
	}
}

void hist_tree_fold_all(struct hist_tree *tree, bool unfolded)
{
	fold_below(&tree->root, unfolded);
}

/* Whether the walk goes on to children of @node. */
static bool descends(struct hist_tree *tree, struct hist_node *node, enum hist_walk walk)
{
	bool open = !node->parent ||
		    (node->foldable &&
		     (walk == WALK_ALL ? tree->enters(tree->context, node) : node->unfolded));

	return open && hist_tree_children(tree, node)->len;
}

struct hist_node *hist_tree_next(struct hist_tree *tree, struct hist_node *node,
				 enum hist_walk walk)
{
	if (descends(tree, node, walk))
		return node->shown->pdata[0];
	for (; node->parent; node = node->parent) {
		struct hist_node *sibling = node_at(node->parent->shown, node->position + 1);

		if (sibling)
			return sibling;
	}
	return NULL;
}

static struct hist_node *last_below(struct hist_tree *tree, struct hist_node *node,
				    enum hist_walk walk)
{
	while (descends(tree, node, walk))
		node = node->shown->pdata[node->shown->len - 1];
	return node;
}

static struct hist_node *unless_root(struct hist_node *node)
{
	return node->parent ? node : NULL;
}

struct hist_node *hist_tree_previous(struct hist_tree *tree, struct hist_node *node,
				     enum hist_walk walk)
{
	if (!node->position)
		return unless_root(node->parent);
	return last_below(tree, node->parent->shown->pdata[node->position - 1], walk);
}

struct hist_node *hist_tree_last(struct hist_tree *tree, enum hist_walk walk)
{
	return unless_root(last_below(tree, &tree->root, walk));
}

/* The next sibling of the hidden @node that is shown, else the last one, else the parent. */
static struct hist_node *neighbour(struct hist_node *node)
{
	const GPtrArray *siblings = node->parent->children;
	struct hist_node *found = node->parent;
	bool passed = false;

	for (guint i = 0; i < siblings->len; i++) {
		struct hist_node *sibling = siblings->pdata[i];

		passed |= sibling == node;
		if (sibling->position == HIST_HIDDEN)
			continue;
		found = sibling;
		if (passed)
			break;
	}
	return found;
}

struct hist_node *hist_tree_nearest(struct hist_tree *tree, struct hist_node *node)
{
	struct hist_node *nearest = node;

	for (struct hist_node *above = node; above->parent; above = above->parent) {
		if (above->position == HIST_HIDDEN)
			nearest = neighbour(above);
		else if (above != node && !above->unfolded)
			nearest = above;
	}
	return nearest->parent ? nearest : hist_tree_next(tree, nearest, WALK_VISIBLE);
}
