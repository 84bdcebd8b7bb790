/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each worker packs its samples as they come, and files them by slices of time. A slice is sorted
 * only when it is taken. That frees memory as it goes, in whatever order the file is, since each
 * era of slices has its own.
 */
#include "util/evidence/timer/sorter.h"

#include "util/base/memory.h"
#include "util/base/parallel.h"
#include "util/base/sort.h"

/*
 * If the samples are spread evenly. In a smaller slice each CPU of a large machine would have too
 * few for packing to gain much.
 */
#define SAMPLES_IN_SLICE 24576
#define MAX_SLICES 16384
/* Of each worker. The last chunk of an era is partly empty, so few samples get just one. */
#define SAMPLES_IN_ERA (1 << 18)
#define MAX_ERAS 16
#define SAMPLES_IN_STRETCH 1024
#define ACCESSES_IN_STRETCH 4096

struct shelver {
	struct ticks open; /* the stretch that is not packed yet; later, a slice to be sorted */
	size_t open_slice;
	struct packer packers[MAX_ERAS];
	struct pile *stretches; /* const u8 *, by slice: the pieces of samples that came in a row */
	size_t nr_samples, nr_accesses;
	struct pile order; /* struct keyed, for sorting */
} WORKER_LOCAL;

struct sorter {
	unsigned int nr_workers;
	struct shelver *shelvers;
	bool has_stacks;
	u64 first_time;
	size_t nr_slices, nr_eras;
	u64 slice_time;
};

struct sorter *sorter_new(unsigned int nr_workers, size_t count, u64 first_time, u64 last_time,
			  bool has_stacks)
{
	struct sorter *sorter = g_new(struct sorter, 1);
	size_t nr_slices = MIN(count / SAMPLES_IN_SLICE + 1, MAX_SLICES);

	*sorter = (struct sorter){
		nr_workers,
		workers_new(struct shelver, nr_workers),
		has_stacks,
		first_time,
		nr_slices,
		.nr_eras = MIN(count / nr_workers / SAMPLES_IN_ERA + 1, MAX_ERAS),
		.slice_time = MIN((last_time - first_time) / nr_slices, INT64_MAX) + 1,
	};
	for (struct shelver *shelver = sorter->shelvers; shelver < sorter->shelvers + nr_workers;
	     shelver++) {
		shelver->stretches = workers_new(struct pile, nr_slices);
		ticks_make_room(&shelver->open, SAMPLES_IN_STRETCH, ACCESSES_IN_STRETCH + UINT8_MAX,
				has_stacks);
	}
	return sorter;
}

static void release_slice(const struct sorter *sorter, size_t slice)
{
	for (unsigned int worker = 0; worker < sorter->nr_workers; worker++) {
		struct pile *stretches = &sorter->shelvers[worker].stretches[slice];

		for (size_t i = 0; i < stretches->count; i++)
			packed_release(((const u8 **)stretches->items)[i]);
		g_free(stretches->items);
		*stretches = (struct pile){ 0 };
	}
}

static void clear_packers(struct shelver *shelver)
{
	for (size_t era = 0; era < MAX_ERAS; era++)
		packer_clear(&shelver->packers[era]);
}

void sorter_free(struct sorter *sorter)
{
	for (size_t i = 0; i < sorter->nr_slices; i++)
		release_slice(sorter, i);
	for (struct shelver *shelver = sorter->shelvers;
	     shelver < sorter->shelvers + sorter->nr_workers; shelver++) {
		ticks_clear(&shelver->open);
		clear_packers(shelver);
		free(shelver->stretches);
		pile_clear(&shelver->order);
	}
	free(sorter->shelvers);
	g_free(sorter);
}

static void close_stretch(const struct sorter *sorter, struct shelver *shelver)
{
	size_t era = shelver->open_slice * sorter->nr_eras / sorter->nr_slices;

	if (!shelver->open.count)
		return;
	shelver->nr_samples += shelver->open.count;
	shelver->nr_accesses += shelver->open.nr_accesses;
	*pile_add(&shelver->stretches[shelver->open_slice], const u8 *) =
		ticks_pack(&shelver->open, &shelver->packers[era]);
}

struct ticks *sorter_room(struct sorter *sorter, unsigned int worker, u64 time)
{
	struct shelver *shelver = &sorter->shelvers[worker];
	u64 elapsed = MAX(time, sorter->first_time) - sorter->first_time;
	size_t slice =
		G_LIKELY(elapsed - shelver->open_slice * sorter->slice_time < sorter->slice_time)
			? shelver->open_slice
			: MIN(elapsed / sorter->slice_time, sorter->nr_slices - 1);

	if (shelver->open_slice != slice || shelver->open.count == SAMPLES_IN_STRETCH ||
	    shelver->open.nr_accesses >= ACCESSES_IN_STRETCH) {
		close_stretch(sorter, shelver);
		shelver->open_slice = slice;
	}
	return &shelver->open;
}

bool sorter_finish(struct sorter *sorter, struct timer_samples *samples)
{
	for (struct shelver *shelver = sorter->shelvers;
	     shelver < sorter->shelvers + sorter->nr_workers; shelver++) {
		close_stretch(sorter, shelver);
		clear_packers(shelver);
		samples->count += shelver->nr_samples;
		samples->nr_accesses += shelver->nr_accesses;
	}
	return MAX(samples->count, samples->nr_accesses) <= MAX_TIMER_ACCESSES;
}

size_t sorter_nr_slices(const struct sorter *sorter)
{
	return sorter->nr_slices;
}

void sorter_peek(const struct sorter *sorter, size_t slice, struct ticks *ticks)
{
	ticks_empty(ticks);
	for (unsigned int worker = 0; worker < sorter->nr_workers; worker++) {
		const struct pile *stretches = &sorter->shelvers[worker].stretches[slice];

		for (size_t i = 0; i < stretches->count; i++)
			ticks_unpack(ticks, ((const u8 **)stretches->items)[i]);
	}
}

/* Of two samples of one time. Only a made-up recording has such of one thread. */
static int compare_ties(const void *left, const void *right, void *ticks)
{
	const struct timer_sample *a = ((const struct keyed *)left)->item;
	const struct timer_sample *b = ((const struct keyed *)right)->item;
	int order = COMPARE(a->thread, b->thread) ?: COMPARE(a->cpu, b->cpu);

	order = order ?: COMPARE(a->place, b->place) ?: COMPARE(a->nr_accesses, b->nr_accesses);
	for (unsigned int i = 0; !order && i < a->nr_accesses; i++)
		order = COMPARE(timer_access_at(ticks, a, i)->address,
				timer_access_at(ticks, b, i)->address);
	return order;
}

void sorter_take(struct sorter *sorter, unsigned int worker, size_t slice, struct ticks *ticks)
{
	struct shelver *shelver = &sorter->shelvers[worker];
	const struct ticks *unsorted = &shelver->open;
	struct keyed *order;

	sorter_peek(sorter, slice, &shelver->open);
	release_slice(sorter, slice);
	order = pile_reserve(&shelver->order, 2 * unsorted->count + 1, struct keyed);
	for (size_t i = 0; i < unsorted->count; i++)
		order[i] = (struct keyed){ unsorted->all[i].time, &unsorted->all[i] };
	sort_keyed(order, order + unsorted->count, unsorted->count);
	sort_keyed_ties(order, unsorted->count, compare_ties, &shelver->open);

	ticks_empty(ticks);
	ticks_make_room(ticks, unsorted->count, unsorted->nr_accesses, sorter->has_stacks);
	for (size_t i = 0; i < unsorted->count; i++) {
		const struct timer_sample *sample = order[i].item;

		ticks_add(ticks, sample, timer_access_at(unsorted, sample, 0),
			  sorter->has_stacks ? unsorted->stacks[sample - unsorted->all] : NULL);
	}
}
