/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The lines are split into shelves, which are dealt out one by one. So the items are never all
 * held twice, and the work on a shelf stays in the caches.
 */
#include "util/evidence/contention/kept.h"

#include "util/base/memory.h"
#include "util/base/parallel.h"
#include "util/base/sort.h"

#define MAX_SHELVES 32
#define SLAB_SIZE (64 << 10)
#define WORTH_DISCARDING (16 << 20) /* bytes */

G_STATIC_ASSERT(!offsetof(struct access, time) && !offsetof(struct repeat, time));

/* Items that follow each other both in the file and in a slab. */
struct stretch {
	u32 run;
	u32 start, end;
	u8 *slab; /* room for its items, and then for the index of the line of each */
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

	size_t nr_lines, item_size;
	u32 items_in_slab;

	u8 *items;
	u32 *counts;			/* by line */
	size_t starts[MAX_SHELVES + 1]; /* of each shelf in the items */
};

struct kept *kept_new(unsigned int nr_workers, size_t nr_lines, size_t item_size)
{
	struct kept *kept = g_new(struct kept, 1);

	*kept = (struct kept){ nr_workers, workers_new(struct keeper, nr_workers),
			       .nr_lines = nr_lines, .item_size = item_size,
			       .items_in_slab = (u32)(SLAB_SIZE / (item_size + sizeof(u32))) };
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

static u32 *lines_of(const struct kept *kept, const struct stretch *stretch)
{
	return (u32 *)(stretch->slab + kept->items_in_slab * kept->item_size);
}

static u64 time_of(const u8 *item)
{
	u64 time;

	memcpy(&time, item, sizeof(time));
	return time;
}

/* With a constant size, it takes no call. */
static ALWAYS_INLINE void copy_item(u8 *to, const u8 *from, size_t size)
{
	if (size == sizeof(struct repeat))
		memcpy(to, from, sizeof(struct repeat));
	else
		memcpy(to, from, sizeof(struct access));
}

void *kept_add(struct kept *kept, unsigned int worker, u32 run, u32 line)
{
	struct share *share = &kept->keepers[worker].shares[line >> kept->shelf_shift];
	struct stretch *open = &share->open;

	if (G_UNLIKELY(!open->slab || open->run != run || open->end == kept->items_in_slab)) {
		close_stretch(share);
		if (!open->slab || open->end == kept->items_in_slab)
			*open = (struct stretch){
				.slab = arena_allocate(&kept->keepers[worker].slabs, SLAB_SIZE)
			};
		open->run = run;
	}
	lines_of(kept, open)[open->end] = line;
	return open->slab + open->end++ * kept->item_size;
}

static int compare_runs(const void *a, const void *b)
{
	return COMPARE(((const struct stretch *)a)->run, ((const struct stretch *)b)->run);
}

/* Where the next item of a line goes. */
struct filling {
	u8 *next;
	u64 latest_time;
	bool is_unsorted;
};

/* Gives the lines from @first up to @end their places in @room. Returns their fillings. */
static struct filling *make_room(struct kept *kept, const GArray *stretches, size_t first,
				 size_t end, u8 *room)
{
	const struct stretch *all = (const struct stretch *)stretches->data;
	struct filling *fillings = g_new(struct filling, end - first);

	for (guint s = 0; s < stretches->len; s++) {
		const u32 *lines = lines_of(kept, &all[s]);

		for (u32 i = all[s].start, last = all[s].end; i < last; i++)
			kept->counts[lines[i]]++;
	}
	for (size_t i = first; i < end; i++) {
		fillings[i - first] = (struct filling){ .next = room };
		room += kept->counts[i] * kept->item_size;
	}
	return fillings;
}

/* @fillings start at the line @first. */
static void deal_stretch(const struct kept *kept, struct stretch stretch, struct filling *fillings,
			 size_t first)
{
	const u32 *lines = lines_of(kept, &stretch);
	size_t size = kept->item_size;

	for (u32 i = stretch.start; i < stretch.end; i++) {
		const u8 *item = stretch.slab + i * size;
		struct filling *filling = &fillings[lines[i] - first];

		prefetch(item + 2048);
		filling->is_unsorted |= time_of(item) < filling->latest_time;
		filling->latest_time = time_of(item);
		filling->next += size;
		copy_item(filling->next - size, item, size);
	}
}

static void sort_line(struct keeper *keeper, u8 *items, size_t count, size_t size)
{
	u8 *unsorted =
		memcpy(pile_reserve(&keeper->unsorted, count * size, u8), items, count * size);
	struct keyed *order = pile_reserve(&keeper->order, 2 * count, struct keyed);

	for (size_t i = 0; i < count; i++)
		order[i] = (struct keyed){ time_of(unsorted + i * size), unsorted + i * size };
	sort_keyed(order, order + count, count);
	for (size_t i = 0; i < count; i++)
		copy_item(items + i * size, order[i].item, size);
}

static void deal_shelf(void *context, unsigned int worker, size_t shelf)
{
	struct kept *kept = context;
	size_t size = kept->item_size;
	size_t first = shelf << kept->shelf_shift;
	size_t end = MIN((shelf + 1) << kept->shelf_shift, kept->nr_lines);
	g_autofree struct filling *fillings = NULL;
	g_autoptr(GArray) stretches = NULL;

	if (kept->starts[shelf + 1] == kept->starts[shelf])
		return;
	stretches = stretches_on(kept, shelf);
	g_array_sort(stretches, compare_runs); /* it is stable */
	fillings = make_room(kept, stretches, first, end, kept->items + kept->starts[shelf] * size);
	for (guint i = 0; i < stretches->len; i++) {
		const struct stretch *stretch = &g_array_index(stretches, struct stretch, i);

		deal_stretch(kept, *stretch, fillings, first);
		/* A worker's runs rise, so a slab's last stretch comes after its others. */
		if (stretch->end == kept->items_in_slab &&
		    kept->starts[MAX_SHELVES] * size > WORTH_DISCARDING)
			memory_discard(stretch->slab, SLAB_SIZE);
	}
	for (size_t i = first; i < end; i++) {
		size_t count = kept->counts[i];

		if (fillings[i - first].is_unsorted)
			sort_line(&kept->keepers[worker], fillings[i - first].next - count * size,
				  count, size);
	}
}

void *kept_deal(struct kept *kept, u32 *counts)
{
	for (size_t shelf = 0; shelf < MAX_SHELVES; shelf++) {
		kept->starts[shelf + 1] = kept->starts[shelf];
		for (unsigned int i = 0; i < kept->nr_workers; i++) {
			close_stretch(&kept->keepers[i].shares[shelf]);
			kept->starts[shelf + 1] += kept->keepers[i].shares[shelf].count;
		}
	}
	kept->counts = counts;
	kept->items = allocate_large(kept->starts[MAX_SHELVES], kept->item_size);
	parallel_for(kept->nr_workers, MAX_SHELVES, deal_shelf, kept);
	return kept->items;
}
