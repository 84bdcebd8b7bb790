/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells which line an access is on, once for every sample: so it remembers recent answers. */
#pragma once

#include "util/base/parallel.h"
#include "util/evidence/contention/contention.h"
#include "util/program/machine/map-cache.h"

/* For one thread. Its slots start zeroed. */
struct placer {
	const struct line_rules *rules;
	const struct session *session;
	u64 line_mask;
	struct placer_slot {
		u64 owner; /* see map_cache_owner() */
		struct key_extent keys;
	} __attribute__((aligned(64))) slots[1 << MAP_CACHE_BITS];
} WORKER_LOCAL;

struct placement {
	struct table_key line;
	bool is_mapped;
};

/* The session must have its machine. */
static ALWAYS_INLINE struct placement place_of(struct placer *placer, u8 mode, s32 pid, u64 time,
					       u64 address)
{
	u64 owner = map_cache_owner(mode, pid);
	struct placer_slot *slot = &placer->slots[map_cache_index(owner, address)];
	const struct key_extent *keys = &slot->keys;

	if (G_UNLIKELY(slot->owner != owner || !map_extent_has(&keys->extent, time, address)))
		*slot = (struct placer_slot){ owner,
					      placer->rules->find_keys(placer->session->machine,
								       mode, pid, time, address) };
	return (struct placement){
		{ (keys->origin.a + address) & placer->line_mask, keys->origin.b },
		keys->extent.map,
	};
}

/* One for each worker of the session of @contention, for free(). */
static inline struct placer *placers_new(const struct contention *contention,
					 const struct line_rules *rules)
{
	struct placer *all = workers_new(struct placer, contention->session->nr_workers);

	for (unsigned int i = 0; i < contention->session->nr_workers; i++) {
		all[i].rules = rules;
		all[i].session = contention->session;
		all[i].line_mask = ~(u64)(contention->line_size - 1);
	}
	return all;
}
