/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Works out the addresses that timer samples used: in the first scan, or in the second, here. */
#include "util/evidence/timer/decoder.h"

#include "util/base/numbering.h"
#include "util/base/parallel.h"
#include "util/evidence/timer/sorter.h"
#include "util/program/callchain/stacks.h"

/*
 * Outside these lies no user memory: the instruction was about to fault, or was masked off. The
 * kernel's is as far below the top.
 */
#define FIRST_ADDRESS SMALLEST_PAGE
#define LAST_ADDRESS (BIT(56) - 1)

struct found_trap {
	struct trap trap;
	u32 block;
	bool is_exclusive;
};

struct finder {
	const struct decoder *decoder;
	struct place_cache cache;
	struct observation observation;
	GArray *traps;	 /* struct found_trap */
	u64 *nr_lacking; /* by place: the samples that lack an address */
} WORKER_LOCAL;

struct search {
	const struct decoder *decoder;
	struct finder *finders; /* by worker */
};

/* Works out the values at the site of @sample. False if it tells nothing. */
static bool evaluate(const struct decoder *decoder, const struct sample *sample,
		     const struct timer_place *place, struct observation *observation)
{
	if (!observe(decoder, sample, place, observation) ||
	    !decoder_read_state(decoder, sample, place, observation))
		return false;
	pointers_evaluate(decoder->pointers, observation);
	return true;
}

/* Writes it at @next, and returns what follows. One that crosses into the next line is on both. */
static struct timer_access *add_access(struct timer_access *next,
				       const struct observation *observation, u8 index)
{
	const struct site_access *access = &observation->site->accesses[index];
	u64 start = observation->values[access->address];
	u64 end = start + CLAMP(access->memory->size, 1, TIMER_LINE_SIZE);

	if (observation->site->function->is_kernel && start > LAST_ADDRESS
		    ? start < ~LAST_ADDRESS || start >= -SMALLEST_PAGE
		    : start < FIRST_ADDRESS || start > LAST_ADDRESS)
		return next;
	for (u64 at = start; at < end; at = (at | (TIMER_LINE_SIZE - 1)) + 1)
		*next++ = (struct timer_access){
			.address = at,
			.in_site = index,
			.size = MIN(end - at, TIMER_LINE_SIZE - at % TIMER_LINE_SIZE),
			.blamed = access->blamed && at == start,
			.writes = access->memory->writes,
		};
	return next;
}

static u16 cpu_of(const struct sample *sample)
{
	return sample->cpu < MAX_CPUS ? sample->cpu : ACCESS_NO_CPU;
}

bool decoder_add_tick(const struct decoder *decoder, unsigned int worker,
		      const struct found_tick *tick)
{
	const struct sample *sample = tick->sample;
	const struct sample_site *site = tick->site;
	struct ticks *ticks = sorter_room(decoder->samples->sorter, worker, sample->time);
	struct timer_access *first = ticks->accesses + ticks->nr_accesses, *end = first;
	bool lacks_address = site && site->follows_access;

	for (u8 i = 0; tick->observation && i < site->nr_accesses; i++) {
		enum certainty made =
			paths_confirm(decoder->paths, tick->observation, &site->accesses[i]);

		if (made == ACCESS_MADE)
			end = add_access(end, tick->observation, i);
		if (made != ACCESS_UNKNOWN && site->accesses[i].blamed)
			lacks_address = false;
	}
	if (ticks->stacks)
		ticks->stacks[ticks->count] =
			end > first ? stacks_capture(decoder->stacks, worker, sample) : NULL;
	ticks->all[ticks->count++] = (struct timer_sample){
		sample->time,
		(u32)ticks->nr_accesses,
		tick->place,
		tick->thread,
		cpu_of(sample),
		(u8)(end - first),
		.is_alone = is_within(decoder->alone_edges, sample->time),
		.lacks_address = lacks_address,
	};
	ticks->nr_accesses += (size_t)(end - first);
	return !lacks_address;
}

/*
 * Narrows @trap from the watched word to the very bytes, if the registers still tell them. Some
 * CPUs trap also for the elements that a mask leaves out, so there only the first one counts.
 */
static bool narrow_trap(struct trap *trap, const struct observation *observation)
{
	const struct sample_site *site = observation->site;
	u64 word = trap->address, line = word - word % TIMER_LINE_SIZE;

	for (u8 i = 0; i < site->nr_accesses; i++) {
		const struct site_access *access = &site->accesses[i];
		u64 start = observation->values[access->address],
		    end = start + access->memory->size;

		if (access->instruction != site->trapped ||
		    access->recalls & observation->failed_recalls ||
		    !(access->memory->is_masked
			      ? start - line < TIMER_LINE_SIZE
			      : site_access_overlaps(access, observation->values, word)))
			continue;
		trap->address = MAX(start, line);
		trap->size = MIN(end, line + TIMER_LINE_SIZE) - trap->address;
		return true;
	}
	return false;
}

static ALWAYS_INLINE u32 place_of(const struct decoder *decoder, struct finder *finder,
				  const struct sample *sample)
{
	const struct place_list *known = &decoder->samples->places->known;
	u32 place = place_cache_find(decoder, &finder->cache, known, sample);

	if (place == TABLE_NONE || (!registers_of(sample).left && place_at(known, place)->site))
		return NO_PLACE;
	return place;
}

static const struct sample_site *site_of(void *context, const struct sample *sample)
{
	struct finder *finder = context;

	return place_at(&finder->decoder->samples->places->known,
			place_of(finder->decoder, finder, sample))
		->site;
}

/* It first moves a @sample that is in a helper to the call. */
static ALWAYS_INLINE u32 find_place(const struct decoder *decoder, struct finder *finder,
				    struct sample *sample)
{
	u32 place = place_of(decoder, finder, sample);
	const struct timer_place *found = place_at(&decoder->samples->places->known, place);

	if (!found->is_in_helper)
		return place;
	sample_leave_helper(sample, found->site, site_of, finder);
	return place_of(decoder, finder, sample);
}

static void decode_trap(const struct search *search, unsigned int worker, u32 block,
			struct sample *sample, u32 thread)
{
	const struct decoder *decoder = search->decoder;
	struct finder *finder = &search->finders[worker];
	const struct sample_site *unmoved = site_of(finder, sample);
	u32 index = find_place(decoder, finder, sample);
	const struct timer_place *place = place_at(&decoder->samples->places->known, index);
	const struct instruction *trapped = place->site ? place->site->trapped : NULL;
	struct found_trap found = { .block = block };

	if (!trapped || sample->addr % sizeof(u64))
		return;
	found.is_exclusive = unmoved->here->is_exclusive;
	found.trap = (struct trap){
		.time = sample->time,
		.address = sample->addr,
		.stack = decoder->stacks ? stacks_capture(decoder->stacks, worker, sample) : NULL,
		.place = index,
		.thread = thread,
		.cpu = cpu_of(sample),
		.size = sizeof(u64),
		.writes = trapped->memory[0].writes,
	};
	if ((evaluate(decoder, sample, place, &finder->observation) &&
	     narrow_trap(&found.trap, &finder->observation)) ||
	    !trapped->memory[0].is_masked || trapped->memory[0].opaque)
		g_array_append_val(finder->traps, found);
}

static void decode_tick(const struct search *search, unsigned int worker, struct sample *sample,
			u32 thread)
{
	const struct decoder *decoder = search->decoder;
	struct finder *finder = &search->finders[worker];
	struct found_tick tick = { sample, thread, .place = find_place(decoder, finder, sample) };
	const struct timer_place *place = place_at(&decoder->samples->places->known, tick.place);

	if (!waits_for_second_scan(decoder, place))
		return;
	tick.site = place->site;
	if (evaluate(decoder, sample, place, &finder->observation))
		tick.observation = &finder->observation;
	finder->nr_lacking[tick.place] += !decoder_add_tick(decoder, worker, &tick);
}

static void decode_block(void *context, unsigned int worker, struct block *block)
{
	const struct search *search = context;
	const struct decoder *decoder = search->decoder;
	struct sample sample;

	while (block_next_sample(block, &sample)) {
		u32 thread = table_find(&decoder->samples->threads, sample_thread_key(&sample));

		if (thread == TABLE_NONE || (sample.mode != PERF_RECORD_MISC_USER &&
					     !(may_see_in_kernel(decoder, &sample) &&
					       site_of(&search->finders[worker], &sample))))
			continue;
		if (is_tick(decoder, &sample))
			decode_tick(search, worker, &sample, thread);
		else if (is_trap(decoder, &sample))
			decode_trap(search, worker, block->index, &sample, thread);
	}
}

static int compare_traps(const void *left, const void *right)
{
	const struct found_trap *a = left, *b = right;

	return COMPARE(a->trap.time, b->trap.time) ?: COMPARE(a->block, b->block);
}

/* A thread's latest trap, if that was in a loop of exclusives. */
struct looper {
	u32 trap;  /* its index, plus 1 */
	u32 burst; /* the number of edges before it */
};

/* A burst watches an address, which may be other memory in each process. */
static struct table_key line_of(const struct decoder *decoder, const struct trap *trap)
{
	s32 pid = (s32)decoder->samples->threads.keys[trap->thread].a;

	return timer_line_key(decoder->samples,
			      machine_find_map(decoder->session->machine, PERF_RECORD_MISC_USER,
					       pid, trap->time, trap->address),
			      pid, trap->address);
}

/* A trap makes a loop of exclusives start again, and so trap again. All that is one access. */
static void add_trap(const struct decoder *decoder, const struct found_trap *found,
		     struct looper *looper)
{
	GArray *traps = decoder->samples->traps;
	u32 burst = count_up_to((const u64 *)decoder->burst_edges->data, decoder->burst_edges->len,
				found->trap.time);

	if (found->is_exclusive && looper->trap && looper->burst == burst) {
		struct trap *held = &g_array_index(traps, struct trap, looper->trap - 1);
		const struct trap *last = &g_array_index(traps, struct trap, traps->len - 1);

		held->was_held = true;
		held->was_joined |= last != held && table_keys_equal(line_of(decoder, held),
								     line_of(decoder, last));
		return;
	}
	g_array_append_val(traps, found->trap);
	*looper = (struct looper){ found->is_exclusive ? traps->len : 0, burst };
}

static void collect_traps(const struct search *search)
{
	g_autoptr(GArray) all = cleared_array_new(struct found_trap);
	g_autofree struct looper *loopers =
		g_new0(struct looper, search->decoder->samples->threads.count);

	for (unsigned int i = 0; i < search->decoder->session->nr_workers; i++) {
		g_autoptr(GArray) traps = search->finders[i].traps;

		g_array_append_vals(all, traps->data, traps->len);
	}
	g_array_sort(all, compare_traps); /* it is stable */
	for (guint i = 0; i < all->len; i++) {
		const struct found_trap *found = &g_array_index(all, struct found_trap, i);

		add_trap(search->decoder, found, &loopers[found->trap.thread]);
	}
}

static void collect_lacking(const struct search *search)
{
	const struct place_list *known = &search->decoder->samples->places->known;

	for (unsigned int i = 0; i < search->decoder->session->nr_workers; i++) {
		g_autofree u64 *nr_lacking = search->finders[i].nr_lacking;

		for (guint place = 0; place < known->all->len; place++)
			place_at(known, place)->nr_lacking += nr_lacking[place];
	}
}

bool decoder_find_rest(const struct decoder *decoder, GError **error)
{
	struct session *session = decoder->session;
	g_autofree struct finder *finders = workers_new(struct finder, session->nr_workers);
	struct search search = { decoder, finders };
	bool done;

	for (unsigned int i = 0; i < session->nr_workers; i++) {
		finders[i].decoder = decoder;
		finders[i].traps = cleared_array_new(struct found_trap);
		finders[i].nr_lacking = workers_new(u64, decoder->samples->places->known.all->len);
	}
	done = session_scan(session, decode_block, &search, error);
	collect_traps(&search);
	collect_lacking(&search);
	return done;
}
