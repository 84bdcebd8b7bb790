/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The lines are split into shelves, which are dealt out one by one. So the accesses are never all
 * held twice, and the work on a shelf stays in the caches.
 */
#include "util/evidence/contention/kept.h"

#include "util/base/memory.h"
#include "util/base/parallel.h"
#include "util/base/sort.h"

#define MAX_SHELVES 32
#define SLAB_SIZE (64 << 10)
#define SLAB_ACCESSES (SLAB_SIZE / (sizeof(struct access) + sizeof(u32)))
#define WORTH_DISCARDING ((32 << 20) / sizeof(struct access))

struct slab {
	struct access accesses[SLAB_ACCESSES];
	u32 lines[SLAB_ACCESSES];
};

/* Accesses that follow each other both in the file and in a slab. */
struct stretch {
	u32 run;
	u32 start, end;
	struct slab *slab;
};

/* What one worker has put on one shelf. */
struct share {
	GArray *stretches;   /* the closed ones */
	struct stretch open; /* has no slab at first */
	size_t count;
};

struct keeper {
	struct share shares[MAX_SHELVES];
	struct arena slabs;
	struct pile order, unsorted; /* for sorting a line */
} WORKER_LOCAL;

struct kept {
	unsigned int nr_workers;
	struct keeper *keepers;
	unsigned int shelf_shift; /* from a line's index to its shelf */

	struct contended_line *lines;
	size_t nr_lines;
	struct access *accesses;
	size_t starts[MAX_SHELVES + 1]; /* of each shelf in the accesses */
};

struct kept *kept_new(unsigned int nr_workers, struct contended_line *lines, size_t nr_lines)
{
	struct kept *kept = g_new(struct kept, 1);

	*kept = (struct kept){ nr_workers, workers_new(struct keeper, nr_workers), .lines = lines,
			       .nr_lines = nr_lines };
	while (nr_lines >> kept->shelf_shift >= MAX_SHELVES)
		kept->shelf_shift++;
	for (struct keeper *keeper = kept->keepers; keeper < kept->keepers + nr_workers; keeper++) {
		for (size_t shelf = 0; shelf < MAX_SHELVES; shelf++)
			keeper->shares[shelf].stretches =
				g_array_new(false, false, sizeof(struct stretch));
	}
	return kept;
}

static void close_stretch(struct share *share)
{
	if (share->open.end == share->open.start)
		return;
	g_array_append_val(share->stretches, share->open);
	share->count += share->open.end - share->open.start;
	share->open.start = share->open.end;
}

/* Those of all workers. */
static GArray *stretches_on(const struct kept *kept, size_t shelf)
{
	GArray *all = g_array_new(false, false, sizeof(struct stretch));

	for (unsigned int i = 0; i < kept->nr_workers; i++) {
		const struct share *share = &kept->keepers[i].shares[shelf];

		g_array_append_vals(all, share->stretches->data, share->stretches->len);
	}
	return all;
}

void kept_free(struct kept *kept)
{
	for (unsigned int i = 0; i < kept->nr_workers; i++) {
		for (size_t shelf = 0; shelf < MAX_SHELVES; shelf++)
			g_array_unref(kept->keepers[i].shares[shelf].stretches);
		arena_clear(&kept->keepers[i].slabs);
		g_free(kept->keepers[i].order.items);
		g_free(kept->keepers[i].unsorted.items);
	}
	free(kept->keepers);
	g_free(kept);
}

struct access *kept_add(struct kept *kept, unsigned int worker, u32 run, u32 line)
{
	struct share *share = &kept->keepers[worker].shares[line >> kept->shelf_shift];
	struct stretch *open = &share->open;

	if (G_UNLIKELY(!open->slab || open->run != run || open->end == SLAB_ACCESSES)) {
		close_stretch(share);
		if (!open->slab || open->end == SLAB_ACCESSES)
			*open = (struct stretch){
				.slab = arena_allocate(&kept->keepers[worker].slabs, SLAB_SIZE)
			};
		open->run = run;
	}
	open->slab->lines[open->end] = line;
	return &open->slab->accesses[open->end++];
}

static int compare_runs(const void *a, const void *b)
{
	return COMPARE(((const struct stretch *)a)->run, ((const struct stretch *)b)->run);
}

/* Where the next access of a line goes. */
struct filling {
	struct access *next;
	u64 latest_time;
	bool is_unsorted;
};

/* Gives the lines from @first up to @end their places in @room. Returns their fillings. */
static struct filling *make_room(struct kept *kept, const GArray *stretches, size_t first,
				 size_t end, struct access *room)
{
	const struct stretch *all = (const struct stretch *)stretches->data;
	struct filling *fillings = g_new(struct filling, end - first);

	for (guint s = 0; s < stretches->len; s++) {
		for (u32 i = all[s].start; i < all[s].end; i++)
			kept->lines[all[s].slab->lines[i]].nr_accesses++;
	}
	for (size_t i = first; i < end; i++) {
		kept->lines[i].accesses = room;
		fillings[i - first] = (struct filling){ .next = room };
		room += kept->lines[i].nr_accesses;
	}
	return fillings;
}

/* @fillings start at the line @first. */
static void deal_stretch(const struct stretch *stretch, struct filling *fillings, size_t first)
{
	for (u32 i = stretch->start; i < stretch->end; i++) {
		const struct access *access = access_in_turn(stretch->slab->accesses, i);
		struct filling *filling = &fillings[stretch->slab->lines[i] - first];

		filling->is_unsorted |= access->time < filling->latest_time;
		filling->latest_time = access->time;
		*filling->next++ = *access;
	}
}

static void sort_line(struct keeper *keeper, struct access *accesses, size_t count)
{
	struct access *unsorted = pile_reserve(&keeper->unsorted, count, struct access);
	struct keyed *order = pile_reserve(&keeper->order, 2 * count, struct keyed);

	for (size_t i = 0; i < count; i++) {
		unsorted[i] = accesses[i];
		order[i] = (struct keyed){ accesses[i].time, &unsorted[i] };
	}
	sort_keyed(order, order + count, count);
	for (size_t i = 0; i < count; i++)
		accesses[i] = *(const struct access *)order[i].item;
}

static void deal_shelf(void *context, unsigned int worker, size_t shelf)
{
	struct kept *kept = context;
	size_t first = shelf << kept->shelf_shift;
	size_t end = MIN((shelf + 1) << kept->shelf_shift, kept->nr_lines);
	g_autofree struct filling *fillings = NULL;
	g_autoptr(GArray) stretches = NULL;

	if (kept->starts[shelf + 1] == kept->starts[shelf])
		return;
	stretches = stretches_on(kept, shelf);
	g_array_sort(stretches, compare_runs); /* it is stable */
	fillings = make_room(kept, stretches, first, end, kept->accesses + kept->starts[shelf]);
	for (guint i = 0; i < stretches->len; i++) {
		const struct stretch *stretch = &g_array_index(stretches, struct stretch, i);

		deal_stretch(stretch, fillings, first);
		/* A worker's runs rise, so a slab's last stretch comes after its others. */
		if (stretch->end == SLAB_ACCESSES && kept->starts[MAX_SHELVES] > WORTH_DISCARDING)
			memory_discard(stretch->slab, SLAB_SIZE);
	}
	for (size_t i = first; i < end; i++) {
		size_t count = kept->lines[i].nr_accesses;

		if (fillings[i - first].is_unsorted)
			sort_line(&kept->keepers[worker], fillings[i - first].next - count, count);
	}
}

struct access *kept_deal(struct kept *kept)
{
	for (size_t shelf = 0; shelf < MAX_SHELVES; shelf++) {
		kept->starts[shelf + 1] = kept->starts[shelf];
		for (unsigned int i = 0; i < kept->nr_workers; i++) {
			close_stretch(&kept->keepers[i].shares[shelf]);
			kept->starts[shelf + 1] += kept->keepers[i].shares[shelf].count;
		}
	}
	kept->accesses = allocate_large(kept->starts[MAX_SHELVES], sizeof(struct access));
	parallel_for(kept->nr_workers, MAX_SHELVES, deal_shelf, kept);
	return kept->accesses;
}
