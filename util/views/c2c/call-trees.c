/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/views/c2c/call-trees.h"

struct call_tree *call_tree_of_row(struct stacks *stacks, const struct c2c_row *row)
{
	struct call_tree *tree = call_tree_new(stacks);

	for (u32 i = 0; i < row->nr_members; i++)
		call_tree_add(tree, row->line->accesses[row->members[i]].stack);
	call_tree_grow(tree, 0);
	return tree;
}

struct call_tree *call_tree_of_line(struct stacks *stacks, const struct c2c_line *line)
{
	struct call_tree *tree = call_tree_new(stacks);

	for (size_t i = 0; i < line->nr_accesses; i++)
		call_tree_add(tree, line->accesses[i].stack);
	call_tree_grow(tree, 0);
	return tree;
}

u64 call_period_of_line(const struct c2c_line *line)
{
	u64 period = 0;

	for (size_t i = 0; i < line->nr_accesses; i++)
		if (line->accesses[i].stack)
			period += stack_period(line->accesses[i].stack);
	return period;
}
