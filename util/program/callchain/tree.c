/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/callchain/tree.h"

#include "util/program/callchain/path.h"

#define PREFETCH_DISTANCE ((size_t)8)
#define MAX_BUCKET_BITS 12

/* GLib's tables give their functions no context, so a node carries the key that it goes by. */
struct keyed_node {
	struct call_node node;
	enum callchain_key key;
};

/* Equal samples on their way down the tree. */
struct chain {
	const struct stack *stack;
	struct call_weight weight;
	struct call_node *node;
	u16 hop, frame; /* the next one */

	/* Of the step to that. */
	u32 bucket;
	const struct named_hop *named;
};

/*
 * The steps of one level whose nodes have one hash. Most nodes are too light to be shown, and their
 * bucket's weight tells so without a search.
 */
struct bucket {
	u64 period;
	struct call_node *latest; /* or NULL */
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
	       frames_are_one(a->node.frame, b->node.frame, a->key);
}

struct call_tree *call_tree_new(struct stacks *stacks)
{
	struct call_tree *tree = g_new0(struct call_tree, 1);

	tree->stacks = stacks;
	tree->counts_branches = stacks_options(stacks)->branch_counts;
	tree->ends = g_ptr_array_new();
	tree->nodes = g_hash_table_new(hash_node, same_node);
	return tree;
}

void call_tree_free(struct call_tree *tree)
{
	g_ptr_array_unref(tree->ends);
	g_hash_table_unref(tree->nodes);
	arena_clear(&tree->arena);
	g_free(tree->chains.items);
	g_free(tree->buckets.items);
	table_clear(&tree->added);
	g_free(tree);
}

static struct call_node *get_child(struct call_tree *tree, struct call_node *parent,
				   const struct frame *frame)
{
	const struct keyed_node wanted = {
		.node = { .frame = frame, .parent = parent, .next = parent->children },
		.key = stacks_options(tree->stacks)->key,
	};
	struct call_node *child = parent->children;

	if (child && frames_are_one(child->frame, frame, wanted.key))
		return child;
	child = child && child->next ? g_hash_table_lookup(tree->nodes, &wanted) : NULL;
	if (child)
		return child;
	if (parent->children)
		g_hash_table_add(tree->nodes, parent->children);
	parent->children = arena_copy(&tree->arena, &wanted, sizeof(wanted));
	return parent->children;
}

/* Counts the branch, if there is one, of which the hop @index of @stack is an end. */
static void tally_branch(struct call_tree *tree, struct call_node *node, bool is_new,
			 const struct stack *stack, u32 index)
{
	u32 end = index - stack->first_branch;
	const struct branch_note *note;
	struct branch_tally *tally;

	if (index < stack->first_branch || end >= 2U * stack->nr_branches)
		return;
	note = &stack->branches[end / 2];
	tally = node->branches =
		node->branches
			?: arena_copy(&tree->arena, &(struct branch_tally){ 0 }, sizeof(*tally));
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

static void add_weight(struct call_weight *sum, struct call_weight more)
{
	sum->period += more.period;
	sum->count += more.count;
}

static void prefetch_chains(const struct call_tree *tree, const struct chain *chains, size_t count)
{
	const struct chain *near = &chains[MIN(PREFETCH_DISTANCE, count - 1)];

	stack_prefetch(chains[MIN(2 * PREFETCH_DISTANCE, count - 1)].stack);
	stacks_prefetch_name(tree->stacks, near->stack->path, near->hop);
}

/* Keeps the chains that go on, and adds the next step of each to one of BIT(@bits) @buckets. */
static void weigh_steps(struct call_tree *tree, u64 least_period, struct bucket *buckets,
			unsigned int bits)
{
	struct chain *chains = tree->chains.items;
	size_t count = tree->chains.count, nr_kept = 0;

	for (size_t i = 0; i < count; i++) {
		struct chain chain = chains[i];

		prefetch_chains(tree, chains + i, count - i);
		if (chain.node->total.period < least_period)
			continue;
		if (chain.hop == chain.stack->path->nr_hops) {
			add_weight(&chain.node->self, chain.weight);
			continue;
		}
		chain.named = stacks_name(tree->stacks, chain.stack->path, chain.hop);
		chain.bucket = (u32)hash_quickly(
			(uintptr_t)chain.node + ((u64)chain.named->frames[chain.frame].hash << 16),
			bits);
		buckets[chain.bucket].period += chain.weight.period;
		chains[nr_kept++] = chain;
	}
	tree->chains.count = nr_kept;
}

static void descend(struct call_tree *tree, struct chain *chain, struct bucket *bucket)
{
	const struct frame *frame = &chain->named->frames[chain->frame];
	struct call_node *parent = chain->node, *newest = parent->children, *node = bucket->latest;

	if (!node || node->parent != parent ||
	    !frames_are_one(node->frame, frame, ((struct keyed_node *)node)->key))
		node = bucket->latest = get_child(tree, parent, frame);
	if (!chain->frame && tree->counts_branches)
		tally_branch(tree, node, parent->children != newest, chain->stack, chain->hop);
	add_weight(&node->total, chain->weight);
	chain->node = node;
	if (++chain->frame == chain->named->nr_frames) {
		chain->hop++;
		chain->frame = 0;
	}
}

static bool forks(const struct call_node *node)
{
	return node->children && node->children->next;
}

/* Level by level, so that a node's total is known before its children are made. */
static void grow_level(struct call_tree *tree, u64 least_period)
{
	unsigned int bits = MIN(g_bit_storage(tree->chains.count), MAX_BUCKET_BITS);
	struct bucket *buckets = pile_reserve(&tree->buckets, BIT(bits), struct bucket);
	struct chain *chains = tree->chains.items;
	size_t nr_kept = 0;

	memset(buckets, 0, BIT(bits) * sizeof(*buckets));
	weigh_steps(tree, least_period, buckets, bits);
	for (size_t i = 0; i < tree->chains.count; i++) {
		struct chain chain = chains[i];

		if (buckets[chain.bucket].period < least_period && forks(chain.node))
			continue;
		descend(tree, &chain, &buckets[chain.bucket]);
		chains[nr_kept++] = chain;
	}
	tree->chains.count = nr_kept;
}

void call_tree_add_part(struct call_tree *tree, const struct stack *stack, u32 hop, u32 frame,
			u64 times)
{
	struct call_weight weight = { times * stack->period, times };

	*pile_add(&tree->chains, struct chain) =
		(struct chain){ stack, weight, &tree->root, .hop = (u16)hop, .frame = (u16)frame };
	add_weight(&tree->root.total, weight);
}

void call_tree_add(struct call_tree *tree, const struct stack *stack)
{
	u32 index;

	if (!stack)
		return;
	index = table_number(&tree->added, (struct table_key){ .a = (uintptr_t)stack });
	if (index == tree->chains.count)
		call_tree_add_part(tree, stack, 0, 0, 0);
	add_weight(&((struct chain *)tree->chains.items)[index].weight,
		   (struct call_weight){ stack->period, 1 });
	add_weight(&tree->root.total, (struct call_weight){ stack->period, 1 });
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

/* The sort is stable. Those with less than @least_period go last, in any order. */
static void sort_children(struct call_node *node, GCompareFunc compare, u64 least_period,
			  GPtrArray *room)
{
	struct call_node *child = node->children;

	if (!child || !child->next)
		return;
	g_ptr_array_set_size(room, 0);
	node->children = NULL;
	for (struct call_node *next; child; child = next) {
		next = child->next;
		if (child->total.period >= least_period) {
			g_ptr_array_add(room, child);
		} else {
			child->next = node->children;
			node->children = child;
		}
	}
	g_ptr_array_sort(room, compare);
	for (guint i = room->len; i--;) {
		child = room->pdata[i];
		child->next = node->children;
		node->children = child;
	}
}

/* Equal weights stay in falling order of their frames, and a chain follows its extensions. */
static void sort_below(struct call_tree *tree, struct call_node *node, u64 least_period,
		       GPtrArray *room)
{
	sort_children(node, by_falling_frame, least_period, room);
	for (struct call_node *child = node->children; child; child = child->next)
		sort_below(tree, child, least_period, room);
	sort_children(node, by_falling_total, least_period, room);
	if (node->parent && node->self.period)
		g_ptr_array_add(tree->ends, node);
}

void call_tree_grow(struct call_tree *tree, u64 least_period)
{
	g_autoptr(GPtrArray) room = g_ptr_array_new();

	while (tree->chains.count)
		grow_level(tree, least_period);
	sort_below(tree, &tree->root, least_period, room);
	g_ptr_array_sort(tree->ends, by_falling_self);
}

const struct call_node *call_node_run_end(const struct call_node *node)
{
	while (!node->self.count && node->children && !forks(node))
		node = node->children;
	return node;
}
