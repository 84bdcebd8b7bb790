/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the two scans of timer samples share. The first learns hints from all samples, and finds the
 * addresses of those that need none. The second finds those of the rest. A tick is a sample of the
 * timer, and a trap one of a watchpoint. Ticks in a burst, while watchpoints are armed, are left
 * out: traps attract them.
 */
#pragma once

#include "util/base/sort.h"
#include "util/evidence/timer/hints.h"
#include "util/evidence/timer/samples.h"
#include "util/program/machine/map-cache.h"

struct decoder {
	struct timer_samples *samples;
	struct session *session;
	const struct event *event;
	struct stacks *stacks; /* or NULL */
	const struct arch *arch;
	/* In what registers_of() gives. */
	u32 register_offsets[MAX_REGISTERS], flags_offset, registers_size;
	GArray *burst_edges;	   /* u64, rising: the start and the end of each */
	GArray *alone_edges;	   /* the same of the times alone */
	const GArray *cpu_offsets; /* of per-CPU data; NULL unless the kernel's code can be read */

	/* From the first scan. */
	struct pointers *pointers;
	struct thread_paths *paths;
	bool has_rest; /* for the second */
};

/* The first scan. It also finds the places and the threads, and counts kernel time. */
bool decoder_learn(struct decoder *decoder, GError **error);

/* The second. It adds the traps too. */
bool decoder_find_rest(const struct decoder *decoder, GError **error);

/* Unwinding a call chain reads objects, which the first scan is still opening. */
static inline bool waits_for_second_scan(const struct decoder *decoder,
					 const struct timer_place *place)
{
	return place->needs_hints || (decoder->stacks && place->site && place->site->nr_accesses);
}

/* A tick, and what it has been found to be. */
struct found_tick {
	const struct sample *sample;
	u32 thread, place;		       /* their indexes */
	const struct sample_site *site;	       /* or NULL */
	const struct observation *observation; /* with its values; NULL if it tells nothing */
};

/* Hands @tick to the sorter with its accesses. False if it stalled at an unknown address. */
bool decoder_add_tick(const struct decoder *decoder, unsigned int worker,
		      const struct found_tick *tick);

static inline bool is_trap(const struct decoder *decoder, const struct sample *sample)
{
	const struct event_attr *attr = &sample->event->attr;

	return attr->type == PERF_TYPE_BREAKPOINT && decoder->burst_edges->len &&
	       attr->sample_regs_user == decoder->event->attr.sample_regs_user;
}

/* Whether @time lies between a start and an end among these @edges. */
static inline bool is_within(const GArray *edges, u64 time)
{
	return count_up_to((const u64 *)edges->data, edges->len, time) % 2;
}

static inline bool is_tick(const struct decoder *decoder, const struct sample *sample)
{
	return sample->event == decoder->event && !is_within(decoder->burst_edges, sample->time);
}

static inline struct table_key sample_thread_key(const struct sample *sample)
{
	return (struct table_key){ (u32)sample->pid, (u32)sample->tid };
}

static inline const struct map *code_map(const struct decoder *decoder, struct map_cache *maps,
					 const struct sample *sample)
{
	return map_cache_find(maps, decoder->session->machine, sample->mode, sample->pid,
			      sample->time, sample->ip);
}

#define PLACE_CACHE_BITS 10

/* One thread's recent answers. A zeroed cache is empty. */
struct place_cache {
	struct map_cache maps;
	struct recent_place {
		u64 ip, owner; /* see map_cache_owner() */
		u64 first_time, last_time;
		u32 place;
	} recent[1 << PLACE_CACHE_BITS];
};

/* Looks for the place of @sample in @list, and keeps it in @recent if it is there. */
u32 place_cache_fill(const struct decoder *decoder, struct place_cache *cache,
		     struct recent_place *recent, const struct place_list *list,
		     const struct sample *sample);

/* The index of the place of @sample in @list, or TABLE_NONE. */
static inline u32 place_cache_find(const struct decoder *decoder, struct place_cache *cache,
				   const struct place_list *list, const struct sample *sample)
{
	u64 owner = map_cache_owner(sample->mode, sample->pid);
	struct recent_place *recent =
		&cache->recent[hash_quickly(sample->ip + owner, PLACE_CACHE_BITS)];

	if (G_LIKELY(recent->ip == sample->ip && recent->owner == owner &&
		     sample->time >= recent->first_time && sample->time <= recent->last_time))
		return recent->place;
	return place_cache_fill(decoder, cache, recent, list, sample);
}

/* Whether @sample is a tick in the kernel that may show accesses, if its place has a site. */
static inline bool may_see_in_kernel(const struct decoder *decoder, const struct sample *sample)
{
	return decoder->cpu_offsets && sample->mode == PERF_RECORD_MISC_KERNEL && sample->tid > 0 &&
	       sample->kernel_regs.left && is_tick(decoder, sample);
}

/* Those of the code that @sample fell in; none unless that is 64-bit code. */
static inline struct cursor registers_of(const struct sample *sample)
{
	if (sample->mode == PERF_RECORD_MISC_KERNEL)
		return sample->kernel_regs;
	return sample->user_regs_abi == PERF_SAMPLE_REGS_ABI_64 ? sample->user_regs
								: (struct cursor){ 0 };
}

/* Fills all of @observation but its state and values. False if @sample tells nothing. */
static inline bool observe(const struct decoder *decoder, const struct sample *sample,
			   const struct timer_place *place, struct observation *observation)
{
	observation->site = place->site;
	observation->pid = sample->pid;
	observation->tid = sample->tid;
	observation->trap_time = sample->event == decoder->event ? 0 : sample->time;
	observation->trapped_word = sample->addr;
	return place->site && place->site->function->arch == decoder->arch &&
	       registers_of(sample).left >= decoder->registers_size;
}

/* Fills the state of an @observation that tells something. False if a register was withheld. */
bool decoder_read_state(const struct decoder *decoder, const struct sample *sample,
			const struct timer_place *place, struct observation *observation);
