/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The objects of the kernel's heap, by the slab caches that the recorder found them in. */
#pragma once

#include "util/naming/fields.h"
#include "util/naming/flow/cache.h"

struct kernel_heap *kernel_heap_new(struct session *session, struct flow_cache *flows);
void kernel_heap_free(struct kernel_heap *heap);

/* The object at @address when @access was made. False if it is unknown. */
bool kernel_heap_find(const struct kernel_heap *heap, const struct access *access, u64 address,
		      struct object_key *key);
