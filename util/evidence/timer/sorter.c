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
#define SAMPLES_IN_ERA (1 << 20)
#define MAX_ERAS 16
#define SAMPLES_IN_STRETCH 1024
#define ACCESSES_IN_STRETCH 4096

/* Samples that follow each other in a block, and are of one slice. */
struct stretch {
	const u8 *piece;
	u32 block;
};

struct shelver {
	struct unsorted_sample *room;
	struct ticks open; /* the stretch that is not packed yet; later, a slice to be sorted */
	size_t open_slice;
	u32 open_block;
	struct packer packers[MAX_ERAS];
	struct pile *stretches; /* by slice */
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
		shelver->room = workers_allocate(sizeof(*shelver->room) +
						 UINT8_MAX * sizeof(struct timer_access));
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
			packed_release(((const struct stretch *)stretches->items)[i].piece);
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
		free(shelver->room);
		ticks_clear(&shelver->open);
		clear_packers(shelver);
		free(shelver->stretches);
		pile_clear(&shelver->order);
	}
	free(sorter->shelvers);
	g_free(sorter);
}

struct unsorted_sample *sorter_room(struct sorter *sorter, unsigned int worker)
{
	return sorter->shelvers[worker].room;
}

static void close_stretch(const struct sorter *sorter, struct shelver *shelver)
{
	size_t era = shelver->open_slice * sorter->nr_eras / sorter->nr_slices;

	if (!shelver->open.count)
		return;
	shelver->nr_samples += shelver->open.count;
	shelver->nr_accesses += shelver->open.nr_accesses;
	*pile_add(&shelver->stretches[shelver->open_slice], struct stretch) =
		(struct stretch){ ticks_pack(&shelver->open, &shelver->packers[era]),
				  shelver->open_block };
}

void sorter_add(struct sorter *sorter, unsigned int worker, u32 block, const struct stack *stack)
{
	struct shelver *shelver = &sorter->shelvers[worker];
	u64 time = MAX(shelver->room->sample.time, sorter->first_time) - sorter->first_time;
	size_t slice =
		G_LIKELY(time - shelver->open_slice * sorter->slice_time < sorter->slice_time)
			? shelver->open_slice
			: MIN(time / sorter->slice_time, sorter->nr_slices - 1);

	if (shelver->open_slice != slice || shelver->open_block != block ||
	    shelver->open.count == SAMPLES_IN_STRETCH ||
	    shelver->open.nr_accesses >= ACCESSES_IN_STRETCH) {
		close_stretch(sorter, shelver);
		shelver->open_slice = slice;
		shelver->open_block = block;
	}
	ticks_add(&shelver->open, &shelver->room->sample, shelver->room->accesses, stack);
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

void sorter_peek(struct sorter *sorter, unsigned int worker, size_t slice, struct ticks *ticks)
{
	struct keyed *order, *next;
	size_t count = 0;

	for (unsigned int i = 0; i < sorter->nr_workers; i++)
		count += sorter->shelvers[i].stretches[slice].count;
	next = order = pile_reserve(&sorter->shelvers[worker].order, 2 * count + 1, struct keyed);
	for (unsigned int i = 0; i < sorter->nr_workers; i++) {
		const struct pile *pile = &sorter->shelvers[i].stretches[slice];
		const struct stretch *stretches = pile->items;

		for (size_t at = 0; at < pile->count; at++)
			*next++ = (struct keyed){ stretches[at].block, stretches[at].piece };
	}
	sort_keyed(order, order + count, count);
	ticks_empty(ticks);
	for (size_t i = 0; i < count; i++)
		ticks_unpack(ticks, order[i].item);
}

void sorter_take(struct sorter *sorter, unsigned int worker, size_t slice, struct ticks *ticks)
{
	struct shelver *shelver = &sorter->shelvers[worker];
	const struct ticks *unsorted = &shelver->open;
	struct keyed *order;

	sorter_peek(sorter, worker, slice, &shelver->open);
	release_slice(sorter, slice);
	order = pile_reserve(&shelver->order, 2 * unsorted->count + 1, struct keyed);
	for (size_t i = 0; i < unsorted->count; i++)
		order[i] = (struct keyed){ unsorted->all[i].time, &unsorted->all[i] };
	sort_keyed(order, order + unsorted->count, unsorted->count);

	ticks_empty(ticks);
	ticks_make_room(ticks, unsorted->count, unsorted->nr_accesses, sorter->has_stacks);
	for (size_t i = 0; i < unsorted->count; i++) {
		const struct timer_sample *sample = order[i].item;

		ticks_add(ticks, sample, timer_access_at(unsorted, sample, 0),
			  sorter->has_stacks ? unsorted->stacks[sample - unsorted->all] : NULL);
	}
}
