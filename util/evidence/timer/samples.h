/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A recording's timer samples, with the addresses that each used. */
#pragma once

#include "util/evidence/evidence.h"
#include "util/evidence/timer/places.h"

#define TIMER_LINE_SIZE 64

/* The index of a line that stands for all those which just one thread was seen to use. */
#define PRIVATE_LINE 0

/* The samples are worked through in runs of so many, side by side. */
#define SAMPLES_IN_RUN 8192

/* One access, or its part on one line. */
struct timer_access {
	u64 address;
	u32 line;   /* index in the samples' lines */
	u8 in_site; /* index in its site's accesses */
	u8 size;
	bool conflict;
	bool blamed : 1, writes : 1;
	bool is_shared : 1; /* its line is written, and has several threads */
};

/* One sample on one shared line. */
struct line_use {
	u32 sample;
	u32 access : 30;    /* the sample's first on the line */
	bool writes : 1;    /* any of them does */
	bool coincides : 1; /* with another thread's use */
};

#define MAX_TIMER_ACCESSES (1 << 30)

struct sampled_line {
	struct table_key key;	/* the line's number, and in which memory */
	u32 first_use, nr_uses; /* none unless it is shared */
	u32 first_thread;
	bool has_other_thread, written;
	_Atomic bool is_contended;
	bool trapped; /* a watchpoint caught an access to it */
};

struct timer_sample {
	u64 time;
	u32 first_access;
	u32 place;  /* index in the places */
	u32 thread; /* index in the threads */
	u16 cpu;    /* or ACCESS_NO_CPU */
	u8 nr_accesses;
	bool is_alone : 1;	/* as in struct access */
	bool lacks_address : 1; /* it most likely waited for memory, but it is not known where */
	bool parallel : 1;	/* another thread was running on another CPU */
	bool steady : 1; /* and just before and after it too, so it is not the edge of a turn */
};

/* An access that a watchpoint caught: that of the `trapped` instruction of its place's site. */
struct trap {
	u64 time, address;
	const struct stack *stack;
	u32 place, thread, line; /* as in a sample and an access */
	u16 cpu;
	u8 size;
	bool writes;
};

/* A stretch of time in which watchpoints were armed. */
struct burst {
	u64 start, end;
	u64 length;	 /* of the time in which they caught every access of their threads */
	u8 words;	 /* BIT(offset / 8) of those that they covered */
	bool is_partial; /* threads that they did not watch may have used the line */
};

struct timer_samples {
	struct timer_sample *all;    /* every sample in user code, in time order */
	const struct stack **stacks; /* by sample; NULL without call chains */
	size_t count;
	struct timer_access *accesses;
	size_t nr_accesses;
	GArray *lines;	       /* struct sampled_line */
	struct line_use *uses; /* of each line in turn, in time order */
	struct timer_places *places;
	struct table threads; /* numbers each pid and tid */

	/*
	 * Both in time order. Timer samples during a burst are left out: they would fall on the
	 * traps.
	 */
	GArray *traps, *bursts;
	double trap_time; /* nanoseconds: the shortest common gap between a thread's traps */
	u64 nr_in_kernel, nr_alone_in_kernel;
	GHashTable *kernel_functions; /* const struct function * -> the number of kernel samples in
					 it */
};

struct timer_samples *timer_samples_new(void);
void timer_samples_free(struct timer_samples *samples);
DEFINE_AUTO(struct timer_samples, timer_samples_free)

/* Scans the samples of @event, which has all general registers. Notes code that it cannot read. */
struct timer_samples *timer_samples_decode(struct session *session, const struct event *event,
					   struct stacks *stacks, GError **error);

/* Fills the lines and their uses, and tells each access and trap its line. */
void timer_samples_find_lines(struct timer_samples *samples, const struct session *session);

/* Gives the system the memory of the samples from @first up to @end, and of their accesses. */
void timer_samples_discard(const struct timer_samples *samples, size_t first, size_t end);

static inline size_t timer_nr_runs(const struct timer_samples *samples)
{
	return samples->count / SAMPLES_IN_RUN + 1;
}

/* The index of the first sample in @run; or the number of all, if that is past the last. */
static inline size_t timer_run_start(const struct timer_samples *samples, size_t run)
{
	return MIN(run * SAMPLES_IN_RUN, samples->count);
}

/* NULL if the sample's code is unknown. */
static inline const struct sample_site *timer_sample_site(const struct timer_samples *samples,
							  const struct timer_sample *sample)
{
	return place_at(&samples->places->known, sample->place)->site;
}

static inline struct timer_access *timer_access_at(const struct timer_samples *samples,
						   const struct timer_sample *sample,
						   unsigned int number)
{
	return &samples->accesses[sample->first_access + number];
}

/* In a loop over the samples and their accesses. */
static inline void timer_prefetch(const struct timer_samples *samples,
				  const struct timer_sample *sample)
{
	prefetch(sample + 128);
	prefetch(timer_access_at(samples, sample, 128));
}

static inline struct sampled_line *timer_line(const struct timer_samples *samples, u32 index)
{
	return &g_array_index(samples->lines, struct sampled_line, index);
}
