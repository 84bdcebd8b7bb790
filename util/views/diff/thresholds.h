/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The numbers that decide whether contention changed. Each comment starts with the unit. */
#pragma once

/* ---- Whether a rate changed: rates.c ---- */

/*
 * Percent: the default rise that is worse. Hardware counts events, which vary little between runs.
 */
#define HARDWARE_THRESHOLD 50
/* Timer samples measure stalls, whose length depends on where a host puts its guest's CPUs. */
#define TIMER_THRESHOLD 100
/* Standard deviations of a two-sided 99% interval. A gate that runs often must rarely cry wolf. */
#define Z_99 2.576
/*
 * Factor for new or gone. Among hundreds of faint findings, chance gives some no sample in a run.
 */
#define PRESENCE_FACTOR 2
/* Uncontended samples. Fewer say nothing about the work done. */
#define MIN_UNCONTENDED 30
/*
 * Degrees of freedom. A variance from n of them may be too small, and is raised by 1 + this / n,
 * which is near the square of Student's t over the normal quantile.
 */
#define FEW_RUNS_MARGIN 8
/*
 * Parts of a run whose rates show its drift: enough for a variance, and each with enough samples.
 */
#define NR_BATCHES 10
/*
 * Relative variance. A program's own phases look like drift too, and it must be able to get worse.
 */
#define MAX_DRIFT 0.05
/*
 * Share of the samples, added to the uncontended ones. Runs of one program leave 1% or 7% of those.
 */
#define REST_MARGIN 0.05

/* ---- What timer samples need beyond that: diff.c ---- */

/*
 * Powers of the threshold's factor. A host puts its guest's CPUs near each other or far apart, and
 * a transfer then takes up to six times as long. So, unless several runs show the spread, the time
 * on a faint finding must change by more too, and by more still where threads wait for a lock.
 */
#define FAINT_POWER 2
#define LOCK_POWER 3
/* Share of the CPU time. Below it, conflicts depend on how often watchpoints came to the line. */
#define FAINT_SHARE 0.1
/* Share of the CPU time. Any conclusive run finds so much, over however many lines it is spread. */
#define UNMISSABLE_SHARE 0.2
/*
 * Share of the CPU time, and factor. Where the kernel has most of the time, contention there would
 * show only as a larger share for it, or as more time in all.
 */
#define MAX_KERNEL_RISE 0.1
#define MAX_CPU_TIME_FACTOR 1.5
/*
 * Parallel samples that such a run needs: two threads for a twentieth of a second, at the usual
 * rate.
 */
#define MIN_PARALLEL_BESIDE_KERNEL 120
/*
 * Factor. Shares cannot show that a run did the same work in more time, so a rise of the CPU time
 * by this much, which runs of one build seldom have, is never reported as good news.
 */
#define ALARMING_CPU_TIME_FACTOR 2

/* ---- Whether threads sleep longer on locks: waits.c ---- */

/* Percent: the default rise that is worse, of the time asleep for each second awake. */
#define WAIT_THRESHOLD 100
/*
 * Seconds asleep for each second awake, on top of that. A holder that is preempted now and then
 * costs so much in one run, and nothing in the next.
 */
#define SLEEP_MARGIN 0.2
/* Seconds. A program that is awake for less is nearly idle: one brief wait dwarfs its work. */
#define LEAST_AWAKE 0.25
