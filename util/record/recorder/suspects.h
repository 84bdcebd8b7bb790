/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cache lines on which samples stall, and which of them is most worth a look. */
#pragma once

#include "util/base/table.h"
#include "util/record/recorder/watchpoints.h"

#define SUSPECT_LINE_SIZE 64
#define WORDS_IN_LINE 8

/* So many of a line's threads are remembered. */
#define MAX_LINE_USERS 6

struct line_user {
	s32 tid;     /* 0 in an empty place */
	u64 address; /* of the line, in its process */
};

struct suspect {
	struct line_user users[MAX_LINE_USERS]; /* the latest first */
	bool has_more_users;

	/* Private. */
	float stalls;
	u32 uses[WORDS_IN_LINE];
	s32 user[WORDS_IN_LINE]; /* the thread that was last on each word */
	bool locked;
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
