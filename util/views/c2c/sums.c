/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The counts, latencies and call trees of lines and rows. */
#include "util/views/c2c/hists.h"

static enum latency_class latency_class_of(const struct access *access)
{
	static const enum counter counters[NR_LATENCY_CLASSES] = {
		[LATENCY_REMOTE_HITM] = COUNT_REMOTE_HITM, [LATENCY_LOCAL_HITM] = COUNT_LOCAL_HITM,
		[LATENCY_REMOTE_PEER] = COUNT_REMOTE_PEER, [LATENCY_LOCAL_PEER] = COUNT_LOCAL_PEER,
		[LATENCY_OTHER_LOAD] = COUNT_LOADS,
	};
	enum latency_class kind = 0;

	while (kind < NR_LATENCY_CLASSES && !(access->counters & COUNTS_AS(counters[kind])))
		kind++;
	return kind;
}

static void add_latency(struct c2c_latency *latency, const struct access *access)
{
	latency->mean += (access->weight - latency->mean) / (double)++latency->count;
}

static const struct access *member(const struct c2c_row *row, u32 index)
{
	return &row->line->accesses[row->members[index]];
}

u64 c2c_line_count(const struct c2c_line *line, u32 set)
{
	u64 count = 0;

	if (line->sums)
		return access_counts_sum(&line->sums->counts, set);
	for (size_t i = 0; i < line->nr_accesses; i++)
		count += count_bits(line->accesses[i].counters & set);
	return count;
}

u64 c2c_row_count(const struct c2c_row *row, u32 set)
{
	u64 count = 0;

	if (row->sums)
		return access_counts_sum(&row->sums->counts, set);
	for (; set; set &= set - 1) {
		for (u32 i = 0; i < row->nr_members; i++)
			count += member(row, i)->counters >> __builtin_ctz(set) & 1;
	}
	return count;
}

struct c2c_latency c2c_row_latency(const struct c2c_row *row, enum latency_class kind)
{
	struct c2c_latency latency = { 0 };

	if (row->sums)
		return row->sums->latency[kind];
	for (u32 i = 0; i < row->nr_members; i++) {
		if (latency_class_of(member(row, i)) == kind)
			add_latency(&latency, member(row, i));
	}
	return latency;
}

struct c2c_sums c2c_line_sums(const struct c2c_line *line)
{
	struct c2c_sums sums = { 0 };

	if (line->sums)
		return *line->sums;
	for (size_t i = 0; i < line->nr_accesses; i++)
		access_counts_add(&sums.counts, line->accesses[i].counters, 1);
	return sums;
}

struct c2c_sums c2c_row_sums(const struct c2c_row *row)
{
	struct c2c_sums sums = { 0 };

	if (row->sums)
		return *row->sums;
	for (u32 i = 0; i < row->nr_members; i++) {
		enum latency_class kind = latency_class_of(member(row, i));

		access_counts_add(&sums.counts, member(row, i)->counters, 1);
		if (kind < NR_LATENCY_CLASSES)
			add_latency(&sums.latency[kind], member(row, i));
	}
	return sums;
}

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
