/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The program's busy threads, and how to hold back all of them but one. */
#pragma once

#include "util/base/base.h"

/* NULL if this machine has no breakpoints to hold threads back with. */
struct crew *crew_new(void);
void crew_free(struct crew *crew);

/* A timer sample in user code. */
void crew_add_sample(struct crew *crew, s32 tid, u64 ip);
void crew_remove(struct crew *crew, s32 tid);

/* Forgets which threads were busy: the calls below go by the samples from @now on. */
void crew_restart(struct crew *crew, u64 now);

bool crew_is_busy(const struct crew *crew, s32 tid);

/* One of the busiest threads that was chosen least often, and is not @other; or 0. */
s32 crew_choose(struct crew *crew, s32 other);

/* Holds back the busy threads but @free_tid. False with errno if it cannot; then none is held. */
bool crew_hold(struct crew *crew, s32 free_tid, u64 now);

/* Returns how often they trapped. */
u64 crew_release(struct crew *crew);

/* After that: whether all but @free_tid had nearly stopped in the hold, from @start until @now. */
bool crew_has_stopped(struct crew *crew, s32 free_tid, u64 start, u64 now);

/* Later holds try other instructions: at these, the held threads kept the free one waiting. */
void crew_shun_brakes(struct crew *crew);
