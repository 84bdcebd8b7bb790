/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts who else was there at about the same time. */
#pragma once

#include "util/base.h"

struct moment {
	u64 time;
	/* Both are numbered from 0, without large gaps. */
	u32 thread, cpu;
	bool writes;
};

struct partners *partners_new(u32 nr_threads, u32 nr_cpus);
void partners_free(struct partners *partners);
DEFINE_AUTO(struct partners, partners_free)

/*
 * For each of @moments, which are in time order, how many others are at most @reach away, of
 * another thread and another CPU, with a write on at least one side. It takes linear time.
 */
void partners_count(struct partners *partners, const struct moment *moments, size_t count,
		    u64 reach, u32 *counts);
