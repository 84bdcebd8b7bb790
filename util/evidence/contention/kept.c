/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The lines are split into shelves, which are dealt out one by one. So the items are never all held
 * twice, and the work on a shelf stays in the caches. Where there are very many lines, the short
 * ones go back into their shelf's slabs, since fresh memory costs more than a copy.
 */
#include "util/evidence/contention/kept.h"

#include "util/base/memory.h"
#include "util/base/parallel.h"
#include "util/base/sort.h"

#define MAX_SHELVES 64
#define SLAB_SIZE (32 << 10)
#define MANY_LINES 65536
#define SHORT_LINE (SLAB_SIZE / 4)  /* bytes: the end of a slab that is too short goes unused */
#define WORTH_DISCARDING (32 << 20) /* bytes in all */

G_STATIC_ASSERT(!offsetof(struct access, time) && !offsetof(struct repeat, time));

/* Items that follow each other both in the file and in a slab. */
struct stretch {
	u32 run;
	u32 start, end;
	bool ends_slab;
	u8 *slab; /* room for its items, and then for the index of the line of each */
};

/* What one worker has put on one shelf. */
struct share {
	struct pile stretches; /* the closed ones */
	struct stretch open;   /* has no slab at first */
};

struct keeper {
	struct share shares[MAX_SHELVES];
	struct arena slabs, dealt;
	struct pile short_lines;     /* of the shelf at hand */
	struct pile order, unsorted; /* for sorting a line */
} WORKER_LOCAL;

struct kept {
	unsigned int nr_workers;
	struct keeper *keepers;
	unsigned int shelf_shift; /* from a line's index to its shelf */

	size_t nr_lines, item_size;
	u32 items_in_slab;

	struct contended_line *lines;
	size_t short_line; /* the most bytes of a line that goes back into a slab */
	bool discards;
};

struct kept *kept_new(unsigned int nr_workers, size_t nr_lines, size_t item_size)
{
	struct kept *kept = g_new(struct kept, 1);

	*kept = (struct kept){ nr_workers, workers_new(struct keeper, nr_workers),
			       .nr_lines = nr_lines, .item_size = item_size,
			       .items_in_slab = (u32)(SLAB_SIZE / (item_size + sizeof(u32))) };
	while (nr_lines >> kept->shelf_shift >= MAX_SHELVES)
		kept->shelf_shift++;
	return kept;
}

static void close_stretch(struct share *share, bool ends_slab)
{
	struct stretch *open = &share->open;

	if (open->end == open->start)
		return;
	*pile_add(&share->stretches, struct stretch) =
		(struct stretch){ open->run, open->start, open->end, ends_slab, open->slab };
	open->start = open->end;
}

/* Those of all workers. */
static GArray *stretches_on(const struct kept *kept, size_t shelf)
{
	GArray *all = g_array_new(false, false, sizeof(struct stretch));

	for (unsigned int i = 0; i < kept->nr_workers; i++) {
		const struct share *share = &kept->keepers[i].shares[shelf];

		g_array_append_vals(all, share->stretches.items, (guint)share->stretches.count);
	}
	return all;
}

void kept_free(struct kept *kept)
{
	for (unsigned int i = 0; i < kept->nr_workers; i++) {
		for (size_t shelf = 0; shelf < MAX_SHELVES; shelf++)
			pile_clear(&kept->keepers[i].shares[shelf].stretches);
		arena_clear(&kept->keepers[i].slabs);
		arena_clear(&kept->keepers[i].dealt);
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
		close_stretch(share, open->end == kept->items_in_slab);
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

/* The lines from `first` up to `end`, while they are dealt. */
struct shelf {
	size_t first, end;
	GArray *stretches;
	struct filling *fillings; /* by line, from the first */
	size_t short_size, long_size;
};

static size_t size_of_line(const struct kept *kept, size_t line)
{
	return kept->lines[line].nr_accesses * kept->item_size;
}

static void make_room(const struct kept *kept, struct keeper *keeper, struct shelf *shelf)
{
	const struct stretch *all = (const struct stretch *)shelf->stretches->data;
	u8 *rooms[2]; /* for the short lines, and for the long ones */

	for (guint s = 0; s < shelf->stretches->len; s++) {
		const u32 *lines = lines_of(kept, &all[s]);

		for (u32 i = all[s].start, last = all[s].end; i < last; i++)
			kept->lines[lines[i]].nr_accesses++;
	}
	for (size_t i = shelf->first; i < shelf->end; i++)
		*(size_of_line(kept, i) > kept->short_line ? &shelf->long_size
							   : &shelf->short_size) +=
			size_of_line(kept, i);
	rooms[0] = pile_reserve(&keeper->short_lines, shelf->short_size + 1, u8);
	rooms[1] = arena_allocate(&keeper->dealt, shelf->long_size);
	for (size_t i = shelf->first; i < shelf->end; i++) {
		u8 **room = &rooms[size_of_line(kept, i) > kept->short_line];

		shelf->fillings[i - shelf->first] = (struct filling){ .next = *room };
		*room += size_of_line(kept, i);
	}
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

/* The slabs of a shelf whose items have left them. */
struct free_slabs {
	struct pile slabs; /* u8 * */
	u8 *next;
	size_t left;
};

static u8 *take_room(struct free_slabs *spare, struct arena *arena, size_t size)
{
	if (size > spare->left) {
		if (!spare->slabs.count)
			return arena_allocate(arena, size);
		spare->next = ((u8 **)spare->slabs.items)[--spare->slabs.count];
		spare->left = SLAB_SIZE;
	}
	spare->next += size;
	spare->left -= size;
	return spare->next - size;
}

static void deal_stretches(const struct kept *kept, const struct shelf *shelf,
			   struct free_slabs *spare)
{
	for (guint i = 0; i < shelf->stretches->len; i++) {
		const struct stretch *stretch = &g_array_index(shelf->stretches, struct stretch, i);

		deal_stretch(kept, *stretch, shelf->fillings, shelf->first);
		/* A worker's runs rise, so a slab's last stretch comes after its others. */
		if (!stretch->ends_slab)
			continue;
		if (spare->slabs.count * SLAB_SIZE < shelf->short_size)
			*pile_add(&spare->slabs, u8 *) = stretch->slab;
		else if (kept->discards)
			memory_discard(stretch->slab, SLAB_SIZE);
	}
}

static void deal_shelf(void *context, unsigned int worker, size_t index)
{
	const struct kept *kept = context;
	struct keeper *keeper = &kept->keepers[worker];
	struct shelf shelf = { index << kept->shelf_shift,
			       MIN((index + 1) << kept->shelf_shift, kept->nr_lines),
			       .stretches = stretches_on(kept, index) };
	struct free_slabs spare = { 0 };

	shelf.fillings = g_new(struct filling, shelf.end - shelf.first);
	g_array_sort(shelf.stretches, compare_runs); /* it is stable */
	make_room(kept, keeper, &shelf);
	deal_stretches(kept, &shelf, &spare);
	for (size_t i = shelf.first; i < shelf.end; i++) {
		struct contended_line *line = &kept->lines[i];
		size_t size = size_of_line(kept, i);
		void *items = shelf.fillings[i - shelf.first].next - size;

		if (shelf.fillings[i - shelf.first].is_unsorted)
			sort_line(keeper, items, line->nr_accesses, kept->item_size);
		if (size && size <= kept->short_line)
			items = memcpy(take_room(&spare, &keeper->dealt, size), items, size);
		if (kept->item_size == sizeof(struct repeat))
			line->repeats = items;
		else
			line->stored = items;
	}
	g_array_unref(shelf.stretches);
	g_free(shelf.fillings);
	g_free(spare.slabs.items);
}

void kept_deal(struct kept *kept, struct contended_line *lines)
{
	size_t nr_shelves = (kept->nr_lines + BIT(kept->shelf_shift) - 1) >> kept->shelf_shift;
	struct keeper *end = kept->keepers + kept->nr_workers;
	size_t size = 0;

	for (struct keeper *keeper = kept->keepers; keeper < end; keeper++) {
		for (size_t shelf = 0; shelf < nr_shelves; shelf++)
			close_stretch(&keeper->shares[shelf], true);
		size += keeper->slabs.total;
	}
	kept->lines = lines;
	kept->short_line = kept->nr_lines > MANY_LINES ? SHORT_LINE : 0;
	kept->discards = size > WORTH_DISCARDING;
	parallel_for(kept->nr_workers, nr_shelves, deal_shelf, kept);
	for (struct keeper *keeper = kept->keepers; keeper < end; keeper++) {
		if (!kept->short_line)
			arena_clear(&keeper->slabs);
		pile_clear(&keeper->short_lines);
		pile_clear(&keeper->order);
		pile_clear(&keeper->unsorted);
	}
}
