/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's allocations over time, from the kmem tracepoints of a recording. */
#pragma once

#include "util/naming/fields.h"

/* Scans the recording if it has those tracepoints. What goes wrong becomes a note. */
struct slabs *slabs_read(struct session *session);
void slabs_free(struct slabs *slabs);

/* Describes the allocation that held @address at @time; false if the recording shows none. */
bool slabs_find(struct slabs *slabs, u64 address, u64 time, struct object_key *key);
