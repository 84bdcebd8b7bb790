/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/c2c/line-key.h"

static int compare_files(const struct dso_origin *a, const struct dso_origin *b)
{
	int order = COMPARE(a->major, b->major) ?: COMPARE(a->minor, b->minor);

	order = order ?: COMPARE(a->inode, b->inode);
	return order ?: COMPARE(a->generation, b->generation);
}

static int compare_objects(const struct dso *a, const struct dso *b)
{
	int order = 0;

	/* A record has either a build id or a device and inode: only what both have can decide. */
	if (!a->origin.build_id.size && !b->origin.build_id.size)
		order = compare_files(&a->origin, &b->origin);
	if (!order && a->build_id.size && b->build_id.size)
		order = COMPARE(b->build_id.size, a->build_id.size)
				?: memcmp(b->build_id.bytes, a->build_id.bytes, a->build_id.size);
	return order;
}

struct line_rank line_rank_of(struct c2c_line *line, u32 displayed)
{
	const struct access *first = line->accesses;

	return (struct line_rank){
		.nr_displayed = c2c_counts_sum(&line->counts, displayed),
		.key = perf_line_key(line->map, first->mode, first->pid, line->address),
		.object = line->map ? line->map->dso : NULL,
		.line = line,
		.pid = first->pid,
		.mode = first->mode,
	};
}

int line_rank_compare(const void *a, const void *b)
{
	const struct line_rank *left = a, *right = b;
	int order = COMPARE(right->nr_displayed, left->nr_displayed);

	order = order ?: COMPARE(left->mode, right->mode);
	order = order ?: COMPARE(!left->object, !right->object);
	if (!order && left->object != right->object)
		order = compare_objects(left->object, right->object);
	if (!order && (s32)left->key.b && (s32)right->key.b) /* both are private to a process */
		order = COMPARE(left->pid, right->pid);
	order = order ?: COMPARE(left->key.a, right->key.a);
	order = order ?: COMPARE(left->key.b, right->key.b);
	return order ?: COMPARE(left->pid, right->pid);
}
