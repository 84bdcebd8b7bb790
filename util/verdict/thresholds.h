/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The numbers that decide a verdict, its strength and its worth. Each comment starts with the unit.
 * Documentation/development.md has the words.
 */
#pragma once

/* ---- Which lines make one finding: cluster.c and sets.c ---- */

/* Share of each line's samples in functions that both have. The rest may be set-up or a monitor. */
#define SAME_CODE 0.75
/*
 * Samples. A line with fewer shows only some of its functions, so the next share of its own does.
 */
#define THIN_SAMPLES 16
#define SAME_CODE_IF_THIN 0.5
/*
 * Difference of two lines' shares of true sharing: as much as from an even mix to a plain verdict.
 */
#define SAME_WAY (0.5 - MINOR_SHARE)
/* Contended samples with a known cause. A line with fewer cannot show that it differs. */
#define TELLING_SAMPLES 10
/* Share of the contention in a cluster of thousands of lines. Chance alone makes so much differ. */
#define OUTLIER_SHARE 0.001
/*
 * Share of the false sharing around a finding's main field. A field that is only on lines with too
 * few samples to tell, and has less than this there, came along by chance, and is not moved.
 */
#define STRAY_SHARE 0.15

/* ---- Whether threads use the same bytes: study.c, pairs.h and sharing.c ---- */

/*
 * Writes for each atomic exchange. A lock is taken by an exchange about as often as it is given
 * back. A counter may see a rare one too, as from an interpreter before its code is compiled.
 */
#define MAX_WRITES_AN_EXCHANGE 20
/*
 * Samples that each is paired with: several, so that a fixed order of threads hides none of them.
 */
#define NR_RECENT_SAMPLES 4
/*
 * Nanoseconds. Pairs of samples are counted in NR_GAPS classes, by the time between the two. Class
 * 1 ends here, well within a scheduler's turn, and each next one is 1 << GAP_SHIFT times as long.
 * Class 0 has the pairs of traps that are as close: traps slow a task, so it stays on its thread.
 */
#define SHORTEST_GAP 200000
#define GAP_SHIFT 3
#define NR_GAPS 6
/* A class. From this one on, which starts at 1.6 ms, even a long task may have changed threads. */
#define FIRST_DISTANT_GAP 3
/*
 * Overlaps seen, over those that chance predicts. From here on bytes are shared. A thread that
 * spends a tenth of its time on another's bytes reaches it.
 */
#define MIN_SHARING 0.35
/* Predicted overlaps. With so many, shared bytes pass for private about once in a hundred times. */
#define ENOUGH_OVERLAPS 10
/* Share of a line's samples. Of two threads that keep to a span each, the busier gets no credit. */
#define MAX_CHANCE 0.5
/*
 * Atomics that one instruction picks from. Two may be a pair that belongs together; three are an
 * array.
 */
#define MIN_ELEMENTS 3
/*
 * Chance that another CPU is on the very same line of an array. Below it, spreading gains little.
 */
#define CROWDED 0.5

/* ---- Which bytes belong together: groups.c ---- */

/* Samples of a lock for each write. An inflated monitor has 200 or more. */
#define MOST_USES_A_LOCKING 50

/*
 * Pairs of samples on two spans that are of one thread, over those that are of two. From here on
 * the spans have one owner, which two threads show only when a task moves between them.
 */
#define ONE_OWNER_RATIO 2
/* The same ratio. Below it, shared spans have different users; with the same users it is 1. */
#define OTHER_USERS_RATIO 0.25
/* Predicted pairs of one thread. With so many, having none has odds of 5%. */
#define MIN_PREDICTED 3
/*
 * Samples on other bytes for each write of shared ones; a write of them counts twice. An operation
 * reads a word a few times at most. More, and the bytes are used in their own right.
 */
#define MAX_USES_A_WRITE 4

/* ---- What caused a contended sample: judge.c ---- */

/*
 * Nanoseconds, and accesses. Causes are sought in stretches of at least both: shorter than a
 * scheduler's turn, and enough for a proportion.
 */
#define STRETCH_TIME 1000000
#define STRETCH_ACCESSES 64
/*
 * Share of a wait. Shared bytes move wherever they lie, so padding is credited with half at most.
 */
#define LEAST_TRUE_SHARE 0.5
/* Share of a line's samples. Bytes with less, and no contention, are used in passing. */
#define NEGLIGIBLE_SHARE 0.01

/* ---- The verdict and its strength: verdict.c ---- */

/*
 * Share of the contended samples. With so little of the other kind, a second remedy would not pay.
 */
#define MINOR_SHARE 0.15
/*
 * The same. If fewer have a known cause, the other side was not sampled, and there is no verdict.
 */
#define EXPLAINED_SHARE 0.1
/* Meetings of two threads. With fewer, another run may well not show the finding: it is a hint. */
#define FAIR_MEETINGS 10
/* Share of the parallel samples. In a long run, a rare visitor alone causes so many conflicts. */
#define FAIR_CONFLICT_SHARE 0.002
/* Transfers, which make evidence fair too: what two or three bursts see on a contended line... */
#define FAIR_TRANSFERS 24
/* ...if this share of its samples are conflicts. Else they are its owner's own work. */
#define CONFIRMED_SHARE 0.1
/* Contended samples. So many give a share of true sharing to within a tenth. */
#define STRONG_SAMPLES 100
/* Sampled writes. The verdict says who writes, so strong evidence needs more than a stray one. */
#define STRONG_WRITES 10

/* ---- What it costs, and whether that is worth fixing: cost.c, gain.c and verdict.c ---- */

/*
 * Samples of a line's main user for each that the others have there. A thread may be on a line all
 * the time for its own sake, so no more of its samples count as cost, unless they are conflicts.
 */
#define MOST_TIME_FOR_A_VISIT 20
/* Share of the CPU time. Without a measured gain, less than this is a trifle... */
#define TRIFLING_TIME 0.01
/* ...after this factor for plain stores, whose misses are paid by later instructions. */
#define STORES_HIDE 4
/* Factor. Runs of one program differ by about so much, so a smaller gain would not be noticed. */
#define TRIFLING_GAIN 1.1
/* Factor. A gain that stands out from that. */
#define WORTHWHILE_GAIN 1.25
/* Factor. If the gain may be as large as this, the measurement is too loose to call it a trifle. */
#define LARGEST_OVERLOOKED_GAIN 1.4
/*
 * Factor on a line's own time: how much of the measured gain is believed to lie elsewhere. More
 * would be what else running alone changes, such as memory bandwidth. Atomics wait by themselves,
 * but the data that a lock guards follows the lock.
 */
#define MOST_HIDDEN 1
/*
 * The same for the high end of the range: some of its lines may have had too few samples to show.
 */
#define POSSIBLY_HIDDEN 4
/* The same, at the program's other stores: they queue behind a plain store that waits. */
#define MOST_HIDDEN_BY_STORES 30
/* The same for the low end of the range: streaming stores also wait when nothing is shared. */
#define SURELY_HIDDEN_BY_STORES 4
/* The same for a lock: those who wait for a lock sleep, and have to be woken. */
#define MOST_HIDDEN_BY_LOCKS 20
/* Factor on the kernel's time, which bounds that: a thread that wakes finds its caches cold. */
#define MOST_HIDDEN_BY_SLEEPING 2
/* Share of the time. Uncontended code is a measure of progress if it has so many samples... */
#define MIN_REST_SHARE 0.2
/* ...and plain stores, whose misses it would pay for, have at most this share of the contention. */
#define MAX_PLAIN_SHARE 0.3
/*
 * Share of a speed-up. Other causes than chance put so much between running alone and a padded
 * build.
 */
#define METHOD_ERROR 0.15
/* Factor. A greater gain would rest on under a hundredth of the samples. */
#define MOST_GAIN 100

/* ---- Locks, and time that nothing explains: util/advice ---- */

/*
 * Share of the threads' time. A lock's cost may hide in time that is unexplained, and removing so
 * much would gain 1.5x. No lock is then a trifle, and no answer an all-clear.
 */
#define MUCH_UNEXPLAINED (1.0 / 3)
/* The same. A lock that takes so much is the answer, before any word on cache lines. */
#define LEADING_LOCK_SHARE 0.1
/*
 * Seconds asleep for each second on a CPU. With so many, sleep is why threads seldom ran at the
 * same time: two that take turns have 1, less the time for which they overlap.
 */
#define SLEEP_OF_TAKING_TURNS 0.5
/* The same. With so many, what the samples of CPU time miss is a tenth of the time at most. */
#define SLEEP_THAT_DWARFS_WORK 9

/* ---- The kernel's time: advice/describe/kernel-time.c ---- */

/* Share of the CPU time. Starting a program and its threads can take almost as much. */
#define NOTED_KERNEL_SHARE 0.2
/* Share of the CPU time. A call, a caller or a function with less is only in the JSON. */
#define NOTED_KERNEL_CALL_SHARE 0.03
/*
 * Share of the CPU time in the kernel's locks and reference counts. Without contention, even a loop
 * of nothing but short system calls spends less there.
 */
#define SUSPECT_KERNEL_LOCK_SHARE 0.25

/* ---- Locks on which threads sleep: locks.c, holders.c ---- */

/*
 * Share of the time that threads ran, or wanted to. Any busy lock has some sleepers, whenever its
 * holder is preempted, be it by the recorder.
 */
#define LOCK_SHARE 0.03
/* Threads asleep on it, on average. An idle server's few waits are a large share of little. */
#define LOCK_SLEEPERS 0.05
/* Rounds of looks that found it slept on: for a finding, and for strong evidence. */
#define FAIR_LOCK_ROUNDS 6
#define STRONG_LOCK_ROUNDS 30
/* The same for a finding that its time in the kernel bears out by itself. */
#define MIN_LOCK_ROUNDS 2
/* Rounds that found its holder. With fewer, the shares of holders would be chance. */
#define MIN_HOLDER_ROUNDS 3
/*
 * Rounds that found the owner between a call that takes the lock and one that releases it, for each
 * round that found it elsewhere. With fewer, the lock is released far from where it is taken, and
 * the owner is blamed wherever it is...
 */
#define SECTIONS_SEEN 0.05
/* ...if it was elsewhere in this share of all rounds. A preempted owner gives a few by chance. */
#define GUESSED_ROUNDS 0.25
/*
 * Time on a mutex, for each second on the condition after which it is taken again. Below this, it
 * is only the waker that has yet to let go.
 */
#define WAKING_SHARE 0.1
/* Share of a holder's time, from which a callee or sleep is what it does. */
#define HOLDER_MAJORITY 0.5
/* Share of the time that threads ran. Other waits below it are not worth a line. */
#define OTHER_WAIT_SHARE 0.05
/* Share of the sleep on several locks of one name, from which it is one of them that is hot. */
#define ONE_HOT_LOCK 0.7
/*
 * CPU time on a lock's line and in the kernel, for each second asleep on it. Above this, it is held
 * briefly and often, and its handing over is the cost.
 */
#define HANDOVER_SHARE 0.25
