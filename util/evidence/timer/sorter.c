/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each worker writes its samples into chunks. They are then sorted one slice of time after the
 * other, and a chunk is given up after its last slice. As a file is roughly in time order, few
 * samples are ever held twice.
 */
#include "util/evidence/timer/sorter.h"

#include "util/base/memory.h"
#include "util/base/parallel.h"
#include "util/base/sort.h"

/* A slice fits a core's cache, if the samples are spread about evenly. */
#define SAMPLES_IN_SLICE 8192
#define MAX_SLICES 4096
#define JOBS_A_WORKER 64
#define CHUNK_SIZE HUGE_PAGE_SIZE
#define MAX_RECORD_SIZE                                                             \
	(sizeof(struct unsorted_sample) + UINT8_MAX * sizeof(struct timer_access) + \
	 sizeof(const struct stack *))

/* Records that follow each other in a block and in a chunk, and are of one slice. */
struct stretch {
	const u8 *start;
	u32 count, block;
};

struct chunk {
	u8 *records; /* each is a sample, its accesses and, if there are any, its stack */
	size_t last_slice;
};

/* What one worker has of one slice. */
struct share {
	struct pile stretches;
	size_t nr_samples, nr_accesses;
};

struct shelver {
	struct share *shares; /* by slice */
	struct pile chunks;
	u8 *next, *end;	      /* in the last chunk */
	struct stretch *open; /* the latest, unless that is in another chunk */
	size_t open_slice;
	struct pile order; /* struct keyed, for sorting */
} WORKER_LOCAL;

struct slice {
	size_t first_sample, first_access;
	GSList *done_with; /* the records of the chunks whose last slice it is */
};

struct sorter {
	unsigned int nr_workers;
	struct shelver *shelvers;
	bool has_stacks;
	u64 first_time;
	unsigned int shift; /* from the time since then to a slice */
	size_t nr_slices;
	struct slice *slices; /* and one more for the end */
	size_t slices_a_job;  /* workers that fill one huge page side by side would each clear it */
	struct timer_samples *samples;
};

struct sorter *sorter_new(unsigned int nr_workers, size_t count, u64 first_time, u64 last_time,
			  bool has_stacks)
{
	struct sorter *sorter = g_new(struct sorter, 1);

	*sorter = (struct sorter){ nr_workers, workers_new(struct shelver, nr_workers), has_stacks,
				   first_time,
				   .nr_slices = MIN(2 * count / SAMPLES_IN_SLICE + 2, MAX_SLICES) };
	while ((last_time - first_time) >> sorter->shift >= sorter->nr_slices)
		sorter->shift++;
	sorter->slices = g_new0(struct slice, sorter->nr_slices + 1);
	for (unsigned int i = 0; i < nr_workers; i++)
		sorter->shelvers[i].shares = workers_new(struct share, sorter->nr_slices);
	return sorter;
}

static struct chunk *chunk_at(const struct shelver *shelver, size_t index)
{
	return (struct chunk *)shelver->chunks.items + index;
}

void sorter_free(struct sorter *sorter)
{
	for (struct shelver *shelver = sorter->shelvers;
	     shelver < sorter->shelvers + sorter->nr_workers; shelver++) {
		for (size_t i = 0; i < sorter->nr_slices; i++)
			g_free(shelver->shares[i].stretches.items);
		for (size_t i = 0; i < shelver->chunks.count; i++)
			free(chunk_at(shelver, i)->records);
		free(shelver->shares);
		g_free(shelver->chunks.items);
		g_free(shelver->order.items);
	}
	for (size_t i = 0; i < sorter->nr_slices; i++)
		g_slist_free(sorter->slices[i].done_with);
	free(sorter->shelvers);
	g_free(sorter->slices);
	g_free(sorter);
}

struct unsorted_sample *sorter_room(struct sorter *sorter, unsigned int worker)
{
	struct shelver *shelver = &sorter->shelvers[worker];

	if (G_UNLIKELY((size_t)(shelver->end - shelver->next) < MAX_RECORD_SIZE)) {
		shelver->next = allocate_large(1, CHUNK_SIZE);
		shelver->end = shelver->next + CHUNK_SIZE;
		shelver->open = NULL;
		*pile_add(&shelver->chunks, struct chunk) = (struct chunk){ shelver->next, 0 };
	}
	return (struct unsorted_sample *)shelver->next;
}

static const struct stack **stack_of(const struct unsorted_sample *record)
{
	return (const struct stack **)&record->accesses[record->sample.nr_accesses];
}

static size_t size_of(const struct sorter *sorter, const struct unsorted_sample *record)
{
	return (size_t)((u8 *)(stack_of(record) + sorter->has_stacks) - (const u8 *)record);
}

void sorter_add(struct sorter *sorter, unsigned int worker, u32 block, const struct stack *stack)
{
	struct shelver *shelver = &sorter->shelvers[worker];
	const struct unsorted_sample *record = (const struct unsorted_sample *)shelver->next;
	u64 time = MAX(record->sample.time, sorter->first_time) - sorter->first_time;
	size_t slice = MIN(time >> sorter->shift, sorter->nr_slices - 1);
	struct share *share = &shelver->shares[slice];

	if (!shelver->open || shelver->open_slice != slice || shelver->open->block != block) {
		struct chunk *chunk = chunk_at(shelver, shelver->chunks.count - 1);

		shelver->open = pile_add(&share->stretches, struct stretch);
		*shelver->open = (struct stretch){ shelver->next, 0, block };
		shelver->open_slice = slice;
		chunk->last_slice = MAX(chunk->last_slice, slice);
	}
	if (sorter->has_stacks)
		*stack_of(record) = stack;
	shelver->open->count++;
	share->nr_samples++;
	share->nr_accesses += record->sample.nr_accesses;
	shelver->next += size_of(sorter, record);
}

/* Lists the records of the slice @index in file order, by their times. */
static void list_records(const struct sorter *sorter, size_t index, struct keyed *order,
			 struct keyed *spare)
{
	size_t count = 0;

	for (unsigned int worker = 0; worker < sorter->nr_workers; worker++) {
		const struct pile *pile = &sorter->shelvers[worker].shares[index].stretches;
		const struct stretch *stretches = pile->items;

		for (size_t i = 0; i < pile->count; i++)
			spare[count++] = (struct keyed){ stretches[i].block, &stretches[i] };
	}
	sort_keyed(spare, order, count);
	for (size_t i = 0; i < count; i++) {
		const struct stretch *stretch = spare[i].item;
		const u8 *next = stretch->start;

		for (u32 left = stretch->count; left; left--) {
			const struct unsorted_sample *record = (const struct unsorted_sample *)next;

			prefetch(next + 1024);
			*order++ = (struct keyed){ record->sample.time, record };
			next += size_of(sorter, record);
		}
	}
}

static void sort_slice(const struct sorter *sorter, unsigned int worker, size_t index)
{
	const struct timer_samples *samples = sorter->samples;
	struct slice to = sorter->slices[index];
	size_t count = sorter->slices[index + 1].first_sample - to.first_sample;
	struct keyed *order =
		pile_reserve(&sorter->shelvers[worker].order, 2 * count, struct keyed);

	if (!count)
		return;
	list_records(sorter, index, order, order + count);
	sort_keyed(order, order + count, count);
	for (size_t i = 0, next = to.first_access; i < count; i++) {
		const struct unsorted_sample *record = order[i].item;
		unsigned int nr_accesses = record->sample.nr_accesses;

		samples->all[to.first_sample + i] = record->sample;
		samples->all[to.first_sample + i].first_access = (u32)next;
		if (sorter->has_stacks)
			samples->stacks[to.first_sample + i] = *stack_of(record);
		for (unsigned int number = 0; number < nr_accesses; number++)
			samples->accesses[next++] = record->accesses[number];
	}
}

static size_t first_slice(const struct sorter *sorter, size_t job)
{
	return MIN(job * sorter->slices_a_job, sorter->nr_slices);
}

static void sort_slices(void *context, unsigned int worker, size_t job)
{
	const struct sorter *sorter = context;

	for (size_t i = first_slice(sorter, job); i < first_slice(sorter, job + 1); i++)
		sort_slice(sorter, worker, i);
}

static void discard_chunks(void *context, unsigned int worker G_GNUC_UNUSED, size_t job)
{
	const struct sorter *sorter = context;

	for (size_t i = first_slice(sorter, job); i < first_slice(sorter, job + 1); i++) {
		for (const GSList *at = sorter->slices[i].done_with; at; at = at->next)
			memory_discard(at->data, CHUNK_SIZE);
	}
}

static void plan_slices(struct sorter *sorter)
{
	struct slice *slices = sorter->slices;

	for (size_t i = 0; i < sorter->nr_slices; i++) {
		slices[i + 1] = slices[i];
		for (unsigned int worker = 0; worker < sorter->nr_workers; worker++) {
			slices[i + 1].first_sample += sorter->shelvers[worker].shares[i].nr_samples;
			slices[i + 1].first_access +=
				sorter->shelvers[worker].shares[i].nr_accesses;
		}
	}
	for (unsigned int worker = 0; worker < sorter->nr_workers; worker++) {
		for (size_t i = 0; i < sorter->shelvers[worker].chunks.count; i++) {
			const struct chunk *chunk = chunk_at(&sorter->shelvers[worker], i);
			struct slice *last = &slices[chunk->last_slice];

			last->done_with = g_slist_prepend(last->done_with, chunk->records);
		}
	}
}

bool sorter_finish(struct sorter *sorter, struct timer_samples *samples)
{
	const struct slice *end = &sorter->slices[sorter->nr_slices];
	size_t nr_jobs = (size_t)JOBS_A_WORKER * sorter->nr_workers;

	plan_slices(sorter);
	if (MAX(end->first_sample, end->first_access) > MAX_TIMER_ACCESSES)
		return false;
	samples->count = end->first_sample;
	samples->nr_accesses = end->first_access;
	samples->all = allocate_large(samples->count, sizeof(*samples->all));
	samples->accesses = allocate_large(samples->nr_accesses, sizeof(*samples->accesses));
	if (sorter->has_stacks)
		samples->stacks = allocate_large(samples->count, sizeof(const struct stack *));
	sorter->samples = samples;
	sorter->slices_a_job = sorter->nr_slices / nr_jobs + 1;
	parallel_for_in_order(sorter->nr_workers, nr_jobs, sort_slices, discard_chunks, sorter);
	return true;
}
