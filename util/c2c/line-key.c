/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/c2c/line-key.h"

static int compare_objects(const struct dso *a, const struct dso *b)
{
	const struct dso_origin *left = &a->origin, *right = &b->origin;
	int order = 0;

	/* A record has either a build id or a device and inode: only what both have can decide. */
	if (!left->build_id.size && !right->build_id.size)
		order = COMPARE(left->major, right->major) ?: COMPARE(left->minor, right->minor) ?:
			COMPARE(left->inode, right->inode) ?: COMPARE(left->generation, right->generation);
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
	int order = COMPARE(right->nr_displayed, left->nr_displayed) ?: COMPARE(left->mode, right->mode) ?: COMPARE(!left->object, !right->object);

	if (!order && left->object != right->object)
		order = compare_objects(left->object, right->object);
	if (!order && (s32)left->key.b && (s32)right->key.b) /* both are private to a process */
		order = COMPARE(left->pid, right->pid);
	return order ?: COMPARE(left->key.a, right->key.a) ?: COMPARE(left->key.b, right->key.b) ?:
		       COMPARE(left->pid, right->pid);
}
