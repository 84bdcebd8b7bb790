/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/callchain/tree.h"

#include "util/callchain/path.h"

/* GLib's tables give their functions no context, so a node carries the key that it goes by. */
struct keyed_node {
	struct call_node node;
	enum callchain_key key;
};

static guint hash_node(gconstpointer key)
{
	const struct call_node *node = key;

	return node->frame->hash * 31 + g_direct_hash(node->parent);
}

static gboolean same_node(gconstpointer node_a, gconstpointer node_b)
{
	const struct keyed_node *a = node_a, *b = node_b;

	return a->node.parent == b->node.parent &&
	       !frame_compare(a->node.frame, b->node.frame, a->key);
}

static void node_free(gpointer data)
{
	struct call_node *node = data;

	g_free(node->branches);
	g_free(node);
}

struct call_tree *call_tree_new(struct stacks *stacks)
{
	struct call_tree *tree = g_new0(struct call_tree, 1);

	tree->stacks = stacks;
	tree->ends = g_ptr_array_new();
	tree->nodes = g_hash_table_new_full(hash_node, same_node, node_free, NULL);
	tree->paths = g_hash_table_new(NULL, NULL);
	return tree;
}

void call_tree_free(struct call_tree *tree)
{
	g_ptr_array_unref(tree->ends);
	g_hash_table_unref(tree->nodes);
	g_hash_table_unref(tree->paths);
	g_free(tree);
}

static struct call_node *get_child(struct call_tree *tree, struct call_node *parent,
				   const struct frame *frame)
{
	const struct keyed_node wanted = {
		.node = { .frame = frame, .parent = parent, .next = parent->children },
		.key = stacks_options(tree->stacks)->key,
	};
	struct call_node *child =
		parent->children ? g_hash_table_lookup(tree->nodes, &wanted) : NULL;

	if (!child) {
		child = parent->children = g_memdup2(&wanted, sizeof(wanted));
		g_hash_table_add(tree->nodes, child);
	}
	return child;
}

/* Counts the branch, if there is one, of which the hop @index of @stack is an end. */
static void tally_branch(struct call_node *node, bool is_new, const struct stack *stack, u32 index)
{
	u32 end = index - stack->first_branch;
	const struct branch_note *note;
	struct branch_tally *tally;

	if (index < stack->first_branch || end >= 2 * stack->nr_branches)
		return;
	note = &stack->branches[end / 2];
	tally = node->branches = node->branches ?: g_new0(struct branch_tally, 1);
	tally->count++;
	tally->is_target = end % 2 == 0 && !note->is_empty;
	if (tally->is_target) {
		tally->kinds |= note->kinds;
		tally->predicted += note->predicted;
		tally->aborted += note->aborted;
	} else {
		tally->cycles += note->cycles;
		tally->loops += note->follows_loop;
		tally->loop_cycles += note->loop_cycles;
		tally->revisits += !is_new;
	}
}

static struct call_node *follow(struct call_tree *tree, const struct stack *stack,
				size_t nr_skipped)
{
	struct call_node *node = &tree->root;

	for (u32 i = 0; i < stack->path->nr_hops; i++) {
		const struct named_hop *hop = stacks_name(tree->stacks, stack->path, i);
		size_t first = MIN(nr_skipped, hop->nr_frames);

		nr_skipped -= first;
		for (size_t k = first; k < hop->nr_frames; k++) {
			const struct call_node *newest = node->children;

			node = get_child(tree, node, &hop->frames[k]);
			if (!k)
				tally_branch(node, node->parent->children != newest, stack, i);
		}
	}
	return node;
}

void call_tree_add_part(struct call_tree *tree, const struct stack *stack, size_t nr_skipped,
			u64 times)
{
	bool is_plain = !nr_skipped && !stack->nr_branches;
	struct call_node *end = is_plain ? g_hash_table_lookup(tree->paths, stack->path) : NULL;

	if (!end) {
		end = follow(tree, stack, nr_skipped);
		if (is_plain)
			g_hash_table_insert(tree->paths, (gpointer)stack->path, end);
	}
	end->self.period += times * stack->period;
	end->self.count += times;
}

void call_tree_add(struct call_tree *tree, const struct stack *stack)
{
	if (stack)
		call_tree_add_part(tree, stack, 0, 1);
}

static int by_falling_frame(const void *node_a, const void *node_b)
{
	const struct keyed_node *a = *(void *const *)node_a, *b = *(void *const *)node_b;

	return frame_compare(b->node.frame, a->node.frame, a->key);
}

static int by_falling_total(const void *node_a, const void *node_b)
{
	const struct call_node *a = *(void *const *)node_a, *b = *(void *const *)node_b;

	return COMPARE(b->total.period, a->total.period);
}

static int by_falling_self(const void *node_a, const void *node_b)
{
	const struct call_node *a = *(void *const *)node_a, *b = *(void *const *)node_b;

	return COMPARE(b->self.period, a->self.period);
}

/* The sort is stable. */
static void sort_children(struct call_node *node, GCompareFunc compare, GPtrArray *room)
{
	if (!node->children || !node->children->next)
		return;
	g_ptr_array_set_size(room, 0);
	for (struct call_node *child = node->children; child; child = child->next)
		g_ptr_array_add(room, child);
	g_ptr_array_sort(room, compare);
	node->children = NULL;
	for (guint i = room->len; i--;) {
		struct call_node *child = room->pdata[i];

		child->next = node->children;
		node->children = child;
	}
}

/* Equal weights stay in falling order of their frames, and a chain follows its extensions. */
static void sort_below(struct call_tree *tree, struct call_node *node, GPtrArray *room)
{
	node->total = node->self;
	sort_children(node, by_falling_frame, room);
	for (struct call_node *child = node->children; child; child = child->next) {
		sort_below(tree, child, room);
		node->total.period += child->total.period;
		node->total.count += child->total.count;
	}
	sort_children(node, by_falling_total, room);
	if (node->parent && node->self.period)
		g_ptr_array_add(tree->ends, node);
}

void call_tree_sort(struct call_tree *tree)
{
	g_autoptr(GPtrArray) room = g_ptr_array_new();

	sort_below(tree, &tree->root, room);
	g_ptr_array_sort(tree->ends, by_falling_self);
}

const struct call_node *call_node_run_end(const struct call_node *node)
{
	while (!node->self.count && node->children && !node->children->next)
		node = node->children;
	return node;
}
