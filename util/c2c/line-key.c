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

int line_compare_places(const struct c2c_line *a, const struct c2c_line *b)
{
	const struct access *left = a->accesses, *right = b->accesses;
	int order = COMPARE(left->mode, right->mode) ?: COMPARE(!a->map, !b->map);
	struct table_key left_key, right_key;

	if (!order && a->map)
		order = compare_objects(a->map->dso, b->map->dso);
	if (order)
		return order;
	left_key = perf_line_key(a->map, left->mode, left->pid, a->address);
	right_key = perf_line_key(b->map, right->mode, right->pid, b->address);
	if ((s32)left_key.b && (s32)right_key.b)
		order = COMPARE(left->pid, right->pid);
	return order ?: COMPARE(left_key.a, right_key.a) ?: COMPARE(left_key.b, right_key.b) ?:
		       COMPARE(left->pid, right->pid);
}
