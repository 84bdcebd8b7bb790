/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the counters that threads keep in memory, for work whose loops are too short to follow. */
#pragma once

#include "util/record/cost/pace.h"

struct counters *counters_new(void);
void counters_free(struct counters *counters);

/* A sample of @tid shows it storing to @address, or else only pointing there. */
void counters_add_place(struct counters *counters, s32 tid, u64 address, bool stores);
void counters_remove_thread(struct counters *counters, s32 tid);

/* Chooses the lines of @tid that the next readings are of. */
void counters_choose(struct counters *counters, s32 tid);

/* Fills MAX_WORDS @words. */
void counters_read(struct counters *counters, u32 *words);

/* For each of those: how many threads count in it; 0 unless it has kept going one way. */
void counters_count_writers(const struct counters *counters, u32 *nr_writers);
