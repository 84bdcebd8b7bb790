/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Holds running processes to one CPU for a while, and sees to it that they get their own CPUs back.
 */
#pragma once

#include "util/base/base.h"

/*
 * Forks a guardian, which releases the threads if this process dies. Call it before opening
 * anything that a child must not hold. NULL, with errno, if that fails.
 */
struct confinement *confinement_new(void);
void confinement_free(struct confinement *confinement);

/*
 * Moves all threads of @pids (s32) to a CPU that @leader, one of them, may use. False, with errno,
 * if any could not be moved: then none is.
 */
bool confinement_begin(struct confinement *confinement, const GArray *pids, s32 leader);

/* Also releases the threads and processes that they started meanwhile. */
void confinement_end(struct confinement *confinement);
