/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The first scan of timer samples. Workers go through blocks side by side, and then add what is new
 * in file order, so that all numbers are the same with any number of workers.
 */
#include "util/evidence/timer/decoder.h"

#include "util/base/numbering.h"
#include "util/base/parallel.h"
#include "util/program/function.h"

struct learner {
	struct place_cache cache;
	struct observation observation;
	/* What this worker knows already. It counts the ticks in its copy of the places. */
	struct place_list places;
	struct table threads; /* a prefix of the samples' threads, with the same indexes */
	u32 last_thread;
	u64 nr_alone_in_kernel;
	bool has_rest;
	unsigned int worker;

	/* Of the block at hand. */
	struct pile pointer_lessons, path_lessons;
	struct pile put_off;   /* struct sample: those at new places, or of new threads */
	struct pile in_kernel; /* struct table_key: the address and the map of each tick there */
} WORKER_LOCAL;

struct learning {
	struct decoder *decoder;
	struct learner *learners;
	struct table kernel_places;
	GArray *kernel_counts; /* u64, by kernel_places */
};

/* A tick there that shows no accesses. */
static void see_kernel(const struct decoder *decoder, struct learner *learner,
		       const struct sample *sample)
{
	if (is_within(decoder->alone_edges, sample->time))
		learner->nr_alone_in_kernel++;
	else
		*pile_add(&learner->in_kernel, struct table_key) = (struct table_key){
			sample->ip, (uintptr_t)code_map(decoder, &learner->cache.maps, sample)
		};
}

static ALWAYS_INLINE void learn_from(const struct decoder *decoder, struct learner *learner,
				     const struct sample *sample, u32 thread, u32 index)
{
	struct observation *observation = &learner->observation;
	struct timer_place *place = place_at(&learner->places, index);
	struct found_tick tick = { sample, thread, index, .site = place->site };
	bool is_a_tick = sample->event == decoder->event, is_due, tells;

	if (sample->mode == PERF_RECORD_MISC_KERNEL && !place->site) {
		see_kernel(decoder, learner, sample);
		return;
	}
	place->nr_samples += is_a_tick;
	/* As the second scan does: the two must agree on which of them adds a tick. */
	if (place->site && !registers_of(sample).left) {
		place = place_at(&learner->places, NO_PLACE);
		tick = (struct found_tick){ sample, thread, .place = NO_PLACE };
	}
	is_due = is_a_tick && !waits_for_second_scan(decoder, place);
	learner->has_rest |= !is_due;
	tells = observe(decoder, sample, place, observation);
	if (tells && (place->teaches || (is_due && place->site->nr_accesses)) &&
	    decoder_read_state(decoder, sample, place, observation)) {
		observation->failed_recalls = solution_apply(
			&place->site->solution, &observation->state, NULL, observation->values);
		tick.observation = observation;
		/* The kernel's pointers change with each task that runs, between any two ticks. */
		if (place->teaches && sample->mode == PERF_RECORD_MISC_USER)
			pointers_draw(observation, &learner->pointer_lessons);
	}
	if (tells && (tick.observation || !place->teaches))
		paths_draw(observation, &learner->path_lessons);
	if (is_due)
		place->nr_lacking += !decoder_add_tick(decoder, learner->worker, &tick);
}

/* A search for the place of a sample, which may be moved on the way. */
struct lookup {
	const struct decoder *decoder;
	struct learner *learner;
	bool adds; /* a place that is new, which only one worker at a time may do */
};

static u32 add_place(const struct decoder *decoder, struct learner *learner,
		     const struct sample *sample)
{
	struct timer_places *places = decoder->samples->places;
	u32 place = timer_places_add(places, code_map(decoder, &learner->cache.maps, sample),
				     sample->ip);

	place_list_update(&learner->places, &places->known);
	return place;
}

static ALWAYS_INLINE u32 find_place(const struct lookup *lookup, const struct sample *sample)
{
	struct learner *learner = lookup->learner;

	return lookup->adds ? add_place(lookup->decoder, learner, sample)
			    : place_cache_find(lookup->decoder, &learner->cache, &learner->places,
					       sample);
}

static const struct sample_site *find_site(void *context, const struct sample *sample)
{
	const struct lookup *lookup = context;
	u32 place = find_place(lookup, sample);

	return place == TABLE_NONE ? NULL : place_at(&lookup->learner->places, place)->site;
}

/* False if the sample must be put off, as its place or that of its call may be new. */
static ALWAYS_INLINE bool learn_at_place(struct lookup *lookup, const struct sample *sample,
					 u32 thread)
{
	struct place_list *places = &lookup->learner->places;
	u32 place = find_place(lookup, sample);
	struct sample moved;

	if (place == TABLE_NONE)
		return false;
	if (place_at(places, place)->is_in_helper) {
		moved = *sample;
		sample_leave_helper(&moved, place_at(places, place)->site, find_site, lookup);
		if (!moved.left_helper && !lookup->adds)
			return false;
		sample = &moved;
		place = find_place(lookup, sample);
	}
	learn_from(lookup->decoder, lookup->learner, sample, thread, place);
	return true;
}

/* A thread's samples mostly come in a row. */
static u32 find_thread(struct learner *learner, struct table_key key)
{
	const struct table *threads = &learner->threads;
	u32 last = learner->last_thread;

	if (last >= threads->count || !table_keys_equal(threads->keys[last], key))
		learner->last_thread = table_find(threads, key);
	return learner->last_thread;
}

static void see_code(const struct decoder *decoder, struct learner *learner,
		     const struct sample *sample)
{
	u32 thread = find_thread(learner, sample_thread_key(sample));

	if (thread == TABLE_NONE ||
	    !learn_at_place(&(struct lookup){ decoder, learner, .adds = false }, sample, thread))
		*pile_add(&learner->put_off, struct sample) = *sample;
}

static void study_block(void *context, unsigned int worker, struct block *block)
{
	const struct learning *learning = context;
	const struct decoder *decoder = learning->decoder;
	struct sample sample;

	while (block_next_sample(block, &sample)) {
		if (sample.mode == PERF_RECORD_MISC_USER
			    ? is_tick(decoder, &sample) || is_trap(decoder, &sample)
			    : may_see_in_kernel(decoder, &sample))
			see_code(decoder, &learning->learners[worker], &sample);
		else if (sample.mode == PERF_RECORD_MISC_KERNEL && sample.tid > 0 &&
			 is_tick(decoder, &sample))
			see_kernel(decoder, &learning->learners[worker], &sample);
	}
}

static void commit_block(void *context, unsigned int worker, struct block *block G_GNUC_UNUSED)
{
	struct learning *learning = context;
	const struct decoder *decoder = learning->decoder;
	struct learner *learner = &learning->learners[worker];
	struct table *threads = &decoder->samples->threads;
	const struct table_key *in_kernel;
	const struct sample *put_off = learner->put_off.items;

	for (size_t i = 0; i < learner->put_off.count; i++) {
		u32 thread = table_add(threads, sample_thread_key(&put_off[i]));

		learn_at_place(&(struct lookup){ decoder, learner, .adds = true }, &put_off[i],
			       thread);
	}
	while (learner->threads.count < threads->count)
		table_add(&learner->threads, threads->keys[learner->threads.count]);
	in_kernel = learner->in_kernel.items;
	for (size_t i = 0; i < learner->in_kernel.count; i++)
		++*numbered_item(learning->kernel_counts, u64,
				 table_number(&learning->kernel_places, in_kernel[i]));
	pointers_learn(decoder->pointers, &learner->pointer_lessons);
	paths_learn(decoder->paths, &learner->path_lessons);
	learner->pointer_lessons.count = learner->path_lessons.count = 0;
	learner->put_off.count = learner->in_kernel.count = 0;
}

static void count_kernel_functions(const struct learning *learning)
{
	struct timer_samples *samples = learning->decoder->samples;

	for (u32 i = 0; i < learning->kernel_places.count; i++) {
		struct table_key key = learning->kernel_places.keys[i];
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): it was a pointer */
		const struct map *map = (const struct map *)(uintptr_t)key.b;
		const struct function *function = code_function(codes_find(
			learning->decoder->session->codes, map, PERF_RECORD_MISC_KERNEL, key.a));
		u64 more = g_array_index(learning->kernel_counts, u64, i);
		size_t count =
			GPOINTER_TO_SIZE(g_hash_table_lookup(samples->kernel_functions, function));

		g_hash_table_insert(samples->kernel_functions, (void *)function,
				    GSIZE_TO_POINTER(count + more));
		samples->nr_in_kernel += more;
	}
}

static void finish_learner(struct decoder *decoder, struct learner *learner)
{
	for (u32 i = 0; i < learner->places.keys.count; i++) {
		struct timer_place *place = place_at(&decoder->samples->places->known, i);

		place->nr_samples += place_at(&learner->places, i)->nr_samples;
		place->nr_lacking += place_at(&learner->places, i)->nr_lacking;
	}
	decoder->has_rest |= learner->has_rest;
	decoder->samples->nr_alone_in_kernel += learner->nr_alone_in_kernel;

	place_list_clear(&learner->places);
	table_clear(&learner->threads);
	g_free(learner->pointer_lessons.items);
	g_free(learner->path_lessons.items);
	g_free(learner->put_off.items);
	g_free(learner->in_kernel.items);
}

bool decoder_learn(struct decoder *decoder, GError **error)
{
	unsigned int nr_workers = decoder->session->nr_workers;
	g_autofree struct learner *learners = workers_new(struct learner, nr_workers);
	g_autoptr(GArray) kernel_counts = cleared_array_new(u64);
	struct learning learning = { decoder, learners, .kernel_counts = kernel_counts };
	bool done;

	for (unsigned int i = 0; i < nr_workers; i++)
		learners[i].worker = i;
	done = session_scan_in_order(decoder->session, study_block, commit_block, &learning, error);
	for (unsigned int i = 0; i < nr_workers; i++)
		finish_learner(decoder, &learners[i]);
	pointers_finish(decoder->pointers);
	decoder->samples->trap_time = paths_finish(decoder->paths);
	if (done)
		count_kernel_functions(&learning);
	table_clear(&learning.kernel_places);
	return done;
}
