/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What Java code writes outside the heap: monitors, the compiler's counters, and a type cache. */
#pragma once

#include "util/record/java/heap.h"

struct java_internal {
	struct java_range range;
	enum runtime_role role;
	char *name; /* free it */
};

/*
 * What lies at @address, if one of @pointers leads to it. @method is the address of the Method
 * whose code made the access, or 0. Each is known by a pointer that leads back to it.
 */
bool java_find_internal(struct java_heap *heap, u64 address, const u64 *pointers,
			size_t nr_pointers, u64 method, struct java_internal *found);

/* The ObjectMonitor at @monitor, if an object has it. */
bool java_read_monitor(struct java_heap *heap, u64 monitor, struct java_internal *found);
