/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cache lines on which samples stall, and which of them is most worth a look. */
#pragma once

#include "util/base/table.h"

#define SUSPECT_LINE_SIZE 64
#define WORDS_IN_LINE 8
#define NR_WATCHPOINTS 4

struct suspect {
	u64 address; /* of the line, in the process that was last sampled on it */

	/* Private. */
	float stalls;
	u32 uses[WORDS_IN_LINE];
	s32 user[WORDS_IN_LINE]; /* the thread that was last on each word */
	s32 first_tid;
	bool has_other_thread, locked;
	u8 next_word;
	u16 nr_bursts, nr_trading;
};

struct suspects *suspects_new(void);
void suspects_free(struct suspects *suspects);

/*
 * The line with this @key, which is equal wherever it is the same memory. It may move at any call.
 */
struct suspect *suspects_get(struct suspects *suspects, struct table_key key);

/* A sample of @tid waited for @address, or else only used it. */
void suspect_add_use(struct suspect *suspect, u64 address, s32 tid, bool stalled, bool locked);

/*
 * Picks the next line to watch, and the BIT() of NR_WATCHPOINTS of its @words. NULL if there is
 * none.
 */
struct suspect *suspects_pick(struct suspects *suspects, struct table_key *key, u8 *words);

/* Its last burst saw the line pass between CPUs. */
void suspect_confirm(struct suspect *suspect);
