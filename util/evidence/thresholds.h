/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The numbers that decide which lines timer samples show to be contended, and whether finding none
 * means anything. Each comment starts with the unit. Documentation/development.md has the words.
 */
#pragma once

/* ---- Where samples land in a known contention: timer/calibration.c ---- */

/* Samples. With so many, chance hardly ever carries a share across the next threshold. */
#define MIN_CALIBRATION_SAMPLES 100
/*
 * Share of the samples that follow one of the loop's two accesses. Each has about two fifths where
 * the CPU waits for it, and a tenth where samples land at random.
 */
#define MIN_STALL_SHARE 0.22
/*
 * Share of the samples at one distance, which does as well. The atomic gets a quarter even if the
 * threads take turns on a busy machine, and any instruction in an emulator a fiftieth.
 */
#define MIN_PEAK_SHARE 0.12
/*
 * Share of the samples. The access with less than this, and less than the other, gets the other's
 * skid: it seldom had to wait, and most of its samples may be of the time that it takes anyway.
 */
#define OWN_SKID_SHARE 0.3
/* Share of an access's samples. Instructions that retire together give any skid up to a seventh. */
#define MIN_SKID_SHARE 0.2
/* Share of the samples, and samples. A real CPU has about one in twenty just after the branch. */
#define MAX_AFTER_BRANCH_SHARE 0.9
#define MIN_AFTER_BRANCH_SAMPLES 10

/* ---- Addresses that one sample does not show: timer/pointers.c, paths.c and places.c ---- */

/* Samples that caught a pointer in memory. If so many agree and none differs, it is constant. */
#define MIN_POINTER_SIGHTINGS 3
/*
 * Samples just after a join, for each that is certain of the access just before it. Even beside a
 * long stall, about one sample in a hundred falls on the instructions that lead to it.
 */
#define MAX_GUESSES_A_WITNESS 500
/*
 * Laps: traps on an access that follow its last trap at once. One or two may be chance. Then their
 * share of its traps: nine in ten in a tight loop, and few if rounds take some microseconds.
 */
#define MIN_LAPS 4
#define MIN_LAP_SHARE 0.5
/* Traps. If the flags told the path in all of so many, they hardly ever fail to. */
#define MIN_SETTLED_TRAPS 20
/* Samples at a loop's entry. With fewer, they may be most of their function's by chance. */
#define MIN_LOOP_GUESSES 20
/* Share of the samples. Unreadable code with less, such as the loader's, is not worth a note. */
#define NOTED_UNREADABLE_SHARE 0.01
/*
 * Shares of the samples. The waits for a busy line gather on a few instructions, each with more
 * than the first. If those that show no address add up to the second, a line that matters may be
 * hidden.
 */
#define MIN_HIDING_PLACE_SHARE 0.01
#define NOTED_HIDDEN_SHARE 0.1

/* ---- When threads run at the same time: timer/concurrency.c ---- */

/*
 * Timer periods. The samples in so long a stretch predict how many should coincide with the one in
 * its middle. That is enough to predict from, and shorter than the phases of most programs.
 */
#define AROUND 64
/*
 * Timer periods. A thread that keeps running is sampled within so many, even if its timer is late.
 */
#define STEADY_PERIODS 2

/* ---- Samples that coincide: timer/conflicts.c and pools.c ---- */

/*
 * Coincidences seen, over those predicted. Threads side by side reach 1. Threads that take turns
 * coincide only as the turn passes, and stay below this if a turn lasts over 1.5 timer periods.
 */
#define MIN_COINCIDENCE_RATIO (1.0 / 3)
/*
 * Samples that coincide on a line: both sides of three meetings. One or two meetings happen
 * whenever a thread hands data to another.
 */
#define MIN_LINE_COINCIDENCES 6
/* The same for a pool: five meetings, as its many lines have more chances of a stray one. */
#define MIN_POOL_COINCIDENCES 10
/*
 * Predicted coincidences. With fewer, a contended line may well miss MIN_LINE_COINCIDENCES, so its
 * samples are also judged in pools.
 */
#define SPARSE_LINE 16
/*
 * Share of the parallel samples. Plain accesses to the same bytes may be a hand-over, which any
 * pipeline has. That is contention only if so many coincide, as in a queue of a few hundred lines.
 */
#define MIN_HAND_OVER_SHARE 0.002
/* Samples that chance would put on another thread's bytes. Then having none has odds under 1%. */
#define MIN_CHANCE_OVERLAPS 5.0
/* Share of those. Threads that keep to their own bytes may still meet in set-up or a final sum. */
#define MAX_OVERLAP_RATIO 0.1
/* Samples that find a thread still on its line, beyond those expected. Fewer come by chance. */
#define MIN_STAYS 6
/*
 * Lines. On fewer, threads that contend are caught together, or watchpoints get to each line. That
 * they come shortly after each other then proves nothing: so do a few tasks that change threads.
 */
#define MIN_ARRAY_LINES 8
/* Log2 of lines: 4 MB. An array that is much larger does not stay in a core's own caches anyway. */
#define REGION_SHIFT 16

/* ---- Turns that are shorter than a period: timer/turns.c ---- */

/*
 * Two samples are close within this part of a period, 52 microseconds by default. A narrower gap
 * would tell shorter turns, but take more samples to do so.
 */
#define CLOSE_GAPS_IN_PERIOD 16
/*
 * Pairs that are a period apart, for each close one; and so many more. Contention gives as many of
 * one as of the other, and passes this by chance less than once in 250 times.
 */
#define APART_FOR_EACH_CLOSE 2
#define MIN_PAIRS_APART 10
/* Close pairs. So many show threads on a line at the same moment, unless those apart show turns. */
#define MIN_CLOSE_PAIRS 20

/* ---- Traps: timer/watched.c and timer/reader.c. MIN_TRANSFERS is in transfers.h. ---- */

/*
 * Transfers. One burst with so many shows contention. With fewer it may be chance, and takes two.
 */
#define AMPLE_TRANSFERS 12
/* Nanoseconds. A transfer between sockets, the slowest kind, takes about this long. */
#define TRANSFER_TIME 300
/* Nanoseconds. A trap takes 1 to 3 microseconds on bare metal, and 5 to 25 in a virtual machine. */
#define MAX_TRAP_TIME 30000
/* Factor. The time of a trap is read from the shortest common gap; most take this much longer. */
#define TRAP_TIME_MARGIN 1.5
/*
 * Factor. A thread that did nothing but trap is taken to come this much more often when left alone.
 */
#define MOST_SPEEDUP 50
/*
 * Share of a line's stalls. If transfers explain less, the stalls are what the code costs anyway.
 */
#define MIN_EXPLAINED 0.05
/* Bursts without trading. So many show that threads take turns; fewer may have hit a lull. */
#define MIN_QUIET_BURSTS 6
/*
 * Share of a line's stalls. So few coincide at the ends of turns, which any number of bursts may
 * miss.
 */
#define MAX_CLEARED_SHARE 0.1
/* Odds. With more, the line is cleared if real conflicts would so rarely leave all bursts quiet. */
#define MAX_QUIET_ODDS 0.02
/*
 * The same odds. Up to these, the coincidences are no proof any more. The odds are overrated, since
 * a line that two threads are busy on trades in nearly every burst.
 */
#define MAX_DOUBTFUL_ODDS 0.8
/*
 * Share of the parallel samples. So many such coincidences make the answer inconclusive. Fewer are
 * light contention, which bursts do miss, and count as conflicts.
 */
#define MIN_UNSETTLED_SHARE 0.02
/* Nanoseconds before and after a burst. The samples in them tell what it should have seen. */
#define BURST_SURROUNDINGS 25000000
/* Samples on the line in that time. Fewer count as so many: two may coincide on any quiet line. */
#define MIN_SURROUNDING_USES 20
/*
 * Chance. A burst may be quiet however busy the line is, if the recorder has taken one side's CPU.
 */
#define MOST_TRADING_CHANCE 0.6
/*
 * Traps in a row that make a turn. With fewer, a line is handed over, and each time costs a
 * transfer.
 */
#define MIN_TURN_TRAPS 16
/* Stalls. A line that is to get so many hardly ever gets too few to be watched in time. */
#define SURE_STALLS 20
/*
 * Nanoseconds between two traps of one thread's turn on a line: a few times as long as a trap
 * takes, and far less than lies between bursts.
 */
#define MAX_TURN_GAP 100000

/* ---- Whether finding nothing means anything: coverage.c and timer/assess.c ---- */

/* Share of the samples. They are lost when the program is busiest, so a phase may be missing. */
#define MAX_LOST_SHARE 0.25
/*
 * Share of the time in user code that ticks cover. Bursts and rough accounting never cost so much.
 */
#define MIN_SAMPLED_SHARE (1.0 / 3)
/* Share of the CPU time. Beyond it, most of the program is where timer samples show nothing. */
#define MAX_KERNEL_SHARE 0.5
/*
 * Share of the samples in user code that show no address, or are in code that cannot be read.
 * Ordinary programs lose up to a fifth, to loads that overwrite their own pointer.
 */
#define MAX_UNSEEN_SHARE (1.0 / 3)
/* Share of a busy thread's samples. Contention has two sides, so one thread can hide all of it. */
#define MAX_UNSEEN_OF_THREAD (2.0 / 3)
/*
 * Share of the parallel samples in code that only stores, behind which a line that is only written
 * can hide. MariaDB and xz have up to 3%.
 */
#define MAX_FILLING_SHARE 0.5
/* Share of all samples, and samples. A thread with less costs little, or its shares are chance. */
#define BUSY_THREAD_SHARE 0.02
#define BUSY_THREAD_SAMPLES 100
/* Share of the samples that are parallel. With less, the program or the machine ran one thread. */
#define MIN_PARALLEL_SHARE 0.1
/* Parallel samples. So many do for any share: a long serial phase then raises no doubt. */
#define AMPLE_PARALLEL 4000
/* Parallel samples. With so many, a line that takes a tenth of two threads' time begins to show. */
#define MIN_PARALLEL_SAMPLES 600
/* Share of the time. A conclusive run finds a line with so much, as the samples above do alone. */
#define MAX_DETECTION_LIMIT 0.15
/* Share of the samples. The kernel is never watched, so with more in it traps set no limit. */
#define MAX_UNWATCHED_SHARE 0.15

/* Expected meetings. Such a line gets the three of MIN_LINE_COINCIDENCES 19 times in 20. */
#define SURE_MEETINGS 6.3
/*
 * Nanoseconds of threads side by side. In so long the recorder picks a line and watches it twice.
 */
#define MIN_WATCHED_TIME 60e6
/* Timer periods. A longer gap between a thread's samples is a sleep, and not time in the kernel. */
#define MAX_MISSED_TICKS 32
/* Share of a period. A gap so close to whole periods shows a timer that kept its beat. */
#define TICK_JITTER 0.05
/*
 * Samples. Any line that is handed from thread to thread may get one or two, and is no near miss.
 */
#define MIN_NEAR_SAMPLES 3

/* ---- The experiment of `record --cost`: timer/experiment.c ---- */

/* Trials that measured progress. Fewer have no spread to speak of. */
#define MIN_TRIALS 5
/* Without those, samples of threads that ran alone. Fewer are mostly noise. */
#define MIN_ALONE_SAMPLES 40
/* Share of the CPU time. If threads with a measure of progress have so much, they speak for all. */
#define MIN_MEASURED_SHARE 0.4
/*
 * Three signs that a thread which runs alone only waits for the others, which
 * spoils the comparison: the share of the CPU time in threads that the recorder saw spin; the share
 * of the samples alone that follow a spin loop's pause; and the speed there, as a factor.
 */
#define MAX_SPINNING_SHARE 0.2
#define MAX_PAUSING_SHARE 0.1
#define LEAST_SPEEDUP 0.7
/* Share of the CPU time. With more in the kernel, windows on one CPU measure no progress. */
#define MAX_KERNEL_ON_ONE_CPU 0.1
/* Share of each CPU's time that recording takes: `make bench BENCH=recording-overhead`. */
#define RECORDING_SHARE 0.04

/* ---- The kernel's time by system call: kernel/entries.c ---- */

/*
 * Ticks, and their share of those in the kernel. A chain of calls with fewer, such as those of a
 * shell that starts the program, counts for no call.
 */
#define MIN_WAY_TICKS 4
#define MIN_WAY_SHARE 0.001

/* ---- The time that looks at threads stand for: waits.c ---- */

/* Factor on the time that a thread's looks cover. Up to this, its unseen end counts as the same. */
#define MOST_EXTRAPOLATED 3
/*
 * Standard errors by which a random draw of threads must exceed the time that was seen, to count.
 */
#define DRAW_SIGNIFICANCE 3
/*
 * Factor on the short sleeps that looks saw, to reach the time that the kernel says. A greater lack
 * has other causes: a hypervisor that takes the CPU away looks like sleep in those sums.
 */
#define MOST_SLEEP_CORRECTION 4
/* Share of a thread's time on a CPU. One that only wakes to check a timer stays below it. */
#define WORKER_SHARE 0.002
/* Share of the time between two looks. The kernel's sums lag by a tick for a thread that runs. */
#define STEADY_SHARE 0.6
/* Seconds. A longer sleep is idleness, and no pause in a thread's work. */
#define LONGEST_PAUSE 0.2
/* Ticks just after futex calls, and their share of those after any call: divide_system_time(). */
#define MIN_FUTEX_RETURNS 8
#define FUTEX_RETURN_SHARE 0.8
/* Ticks' worth of the kernel's time that one such tick can stand for. Page faults leave none. */
#define MOST_TIME_FOR_A_RETURN 30
