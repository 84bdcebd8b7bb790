/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who waited for a lock, and who had it meanwhile. */
#pragma once

#include "util/verdict/locks.h"

/* The looks that found threads asleep on one struct contended_lock. */
struct lock_sleeps {
	GArray *looks; /* guint: their indexes in waits->looks, rising */
	/* The ways in which threads wait for it (const struct waiting *). */
	GHashTable *waitings;
};

/* Fills the waiters, holders and pairs of @lock. */
void lock_find_parties(const struct lock_study *study, const struct lock_sleeps *sleeps,
		       struct contended_lock *lock);
