/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a recording holds of its processes' runtimes (util/perfdata/facts.h), read back as names. */
#pragma once

#include "util/naming/fields.h"
#include "util/naming/sites.h"

/* All its names are escaped and interned. */
struct runtimes *runtimes_read(const struct machine *machine);
void runtimes_free(struct runtimes *runtimes);

/* Appends the objects that were seen to @allocations (struct allocation). */
void runtimes_list_objects(const struct runtimes *runtimes, GArray *allocations);

/* For an access to no object that was seen: what its instruction is for, or else the area. */
bool runtimes_find(const struct runtimes *runtimes, const struct site *site,
		   const struct access *access, u64 address, struct object_key *key);

/* A @size of 0 says that only the member at hand is known to be there. */
struct object_key key_of_layout(const struct runtime_type *layout, u64 address, u64 size);

/* NULL for padding. */
const struct runtime_member *layout_member_at(const struct runtime_type *layout, u64 offset);

enum purpose role_purpose(enum runtime_role role);
