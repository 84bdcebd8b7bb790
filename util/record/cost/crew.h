/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The program's busy threads, and how to hold back all of them but one. */
#pragma once

#include "util/arch/site.h"

/* NULL if this machine has no breakpoints to hold threads back with. */
struct crew *crew_new(void);
void crew_free(struct crew *crew);

/* A thread that has just started may be busy before its first sample. */
void crew_add(struct crew *crew, s32 tid, u64 time);
void crew_remove(struct crew *crew, s32 tid);

/* A timer sample in user code. @site may be NULL. */
void crew_add_sample(struct crew *crew, s32 tid, u64 time, u64 ip, const struct sample_site *site);

/* Gets ready to hold back the busy threads but @free_tid. False with errno if it cannot. */
bool crew_prepare(struct crew *crew, s32 free_tid, u64 now);

/* Their samples from the time that this returns on tell whether they have stopped. */
u64 crew_hold(struct crew *crew);

struct hold {
	bool had_company;	 /* before the hold, another thread was running too */
	bool has_stopped;	 /* they all did, or nearly */
	u64 nr_traps, trap_time; /* in all */
};

/* Ends a hold, or the preparation of one. */
struct hold crew_release(struct crew *crew);

/* Later holds try other instructions: at the last one's, the held threads blocked the free one. */
void crew_shun_brakes(struct crew *crew);

static inline bool is_in_spin_loop(const struct sample_site *site)
{
	return site && site->above && site->above->operation == OP_PAUSE;
}
