/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What watchpoints say of the lines on which timer samples stalled. */
#pragma once

#include "util/evidence/timer/samples.h"

/*
 * Makes conflicts of the samples that waited for a line which was seen to pass between CPUs, and
 * takes them back where threads were seen to take turns.
 */
void watched_lines_judge(struct timer_samples *samples, u64 nr_parallel);

/* With how many stalled samples a contended line would have been watched, and found. */
u64 watched_lines_limit(const struct timer_samples *samples);
