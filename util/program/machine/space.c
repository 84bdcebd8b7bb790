/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The maps' edges cut the space into intervals. Each interval knows the last map that covers it,
 * which answers nearly every search. For earlier times there is a segment tree over the intervals,
 * whose nodes list maps in time order: a list for each interval would grow with the square of the
 * maps when a heap is mapped again, a little longer, thousands of times.
 */
#include "util/program/machine/space.h"

#include "util/base/sort.h"

/* As many as memory_key() has room for. */
#define MEMORY_BITS 30
/* A live space keeps at most so many maps more than it has edges. */
#define SPARE_MAPS 1024

/* Maps are numbered from 1, in time order; 0 is none. */
struct space {
	GArray *maps; /* struct map */
	const struct space *parent;
	u32 nr_inherited; /* of the parent's maps */
	u32 nr_ancestors;
	bool is_live; /* its edges and last maps are always up to date, and it has no tree */

	u64 *edges;
	size_t nr_edges;  /* interval N ends at edge N, so there is one more of those */
	u32 *last;	  /* for each interval */
	u32 *list_starts; /* for each tree node, and one past the last */
	u32 *lists;
};

static const struct map *map_numbered(const struct space *space, u32 number)
{
	return &g_array_index(space->maps, struct map, number - 1);
}

struct space *space_new(const struct space *parent)
{
	struct space *space = g_new0(struct space, 1);

	space->maps = g_array_new(false, false, sizeof(struct map));
	if (parent) {
		/* A parent without maps of its own would only make every search longer. */
		bool skip = !parent->maps->len;

		space->parent = skip ? parent->parent : parent;
		space->nr_inherited = skip ? parent->nr_inherited : parent->maps->len;
		space->nr_ancestors = parent->nr_ancestors + !skip;
	}
	return space;
}

void space_free(void *data)
{
	struct space *space = data;

	g_array_unref(space->maps);
	g_free(space->edges);
	g_free(space->last);
	g_free(space->list_starts);
	g_free(space->lists);
	g_free(space);
}

u32 space_depth(const struct space *space)
{
	return space->nr_ancestors;
}

static void find_edges(struct space *space)
{
	size_t count = 2 * (size_t)space->maps->len;
	g_autofree struct keyed *edges = g_new0(struct keyed, 2 * count + 1);

	for (size_t i = 0; i < space->maps->len; i++) {
		edges[2 * i].key = map_numbered(space, (u32)i + 1)->start;
		edges[2 * i + 1].key = map_numbered(space, (u32)i + 1)->end;
	}
	sort_keyed(edges, edges + count, count);
	space->edges = g_new(u64, count);
	for (size_t i = 0; i < count; i++) {
		if (!i || edges[i].key != edges[i - 1].key)
			space->edges[space->nr_edges++] = edges[i].key;
	}
}

static size_t interval_of(const struct space *space, u64 address)
{
	return count_up_to(space->edges, space->nr_edges, address);
}

/* Returns the interval that starts at @address from now on. */
static size_t split_at(struct space *space, u64 address)
{
	size_t at = interval_of(space, address), above = space->nr_edges - at;

	if (at && space->edges[at - 1] == address)
		return at;
	space->edges = g_renew(u64, space->edges, ++space->nr_edges);
	space->last = g_renew(u32, space->last, space->nr_edges + 1);
	memmove(space->edges + at + 1, space->edges + at, above * sizeof(*space->edges));
	memmove(space->last + at + 1, space->last + at, (above + 1) * sizeof(*space->last));
	space->edges[at] = address;
	return at + 1;
}

/* Makes one interval of all that the newest map covers. */
static void cover(struct space *space, const struct map *map)
{
	size_t first = split_at(space, map->start), end = split_at(space, map->end);
	size_t above = space->nr_edges + 1 - end;

	memmove(space->edges + first, space->edges + end - 1, above * sizeof(*space->edges));
	memmove(space->last + first + 1, space->last + end, above * sizeof(*space->last));
	space->nr_edges -= end - first - 1;
	space->last[first] = space->maps->len;
}

/* Gives @space its own copies of the maps that its intervals have in @maps, and no others. */
static void take_last_maps(struct space *space, const GArray *maps)
{
	space->maps = g_array_new(false, false, sizeof(struct map));
	for (size_t i = 0; i < space->nr_edges; i++) {
		if (space->last[i])
			space->last[i] =
				g_array_append_vals(
					space->maps,
					&g_array_index(maps, struct map, space->last[i] - 1), 1)
					->len;
	}
}

struct space *space_new_live(const struct space *other)
{
	struct space *space = g_new0(struct space, 1);
	size_t count = other ? other->nr_edges : 0;

	space->is_live = true;
	space->nr_edges = count;
	space->edges = count ? g_memdup2(other->edges, count * sizeof(*other->edges)) : NULL;
	space->last =
		count ? g_memdup2(other->last, (count + 1) * sizeof(*other->last)) : g_new0(u32, 1);
	take_last_maps(space, count ? other->maps : NULL);
	return space;
}

void space_add_map(struct space *space, const struct map *map)
{
	if (map->start >= map->end)
		return;
	if (space->is_live && space->maps->len > space->nr_edges + SPARE_MAPS) {
		g_autoptr(GArray) all = space->maps;

		take_last_maps(space, all);
	}
	g_array_append_vals(space->maps, map, 1);
	if (space->is_live)
		cover(space, map);
}

/* Node 1 is the root, node N has 2N and 2N + 1 below it, and the intervals are the leaves. */
static size_t leaf_of(const struct space *space, size_t interval)
{
	return space->nr_edges + 1 + interval;
}

static void enter_in_node(struct space *space, size_t node, u32 number)
{
	if (space->lists)
		space->lists[--space->list_starts[node]] = number;
	else
		space->list_starts[node]++;
}

/* Counts each node's maps; or, once there is room for the lists, fills them from their ends. */
static void enter_maps(struct space *space)
{
	for (u32 number = space->maps->len; number; number--) {
		const struct map *map = map_numbered(space, number);
		size_t low = leaf_of(space, interval_of(space, map->start));
		size_t high = leaf_of(space, interval_of(space, map->end));

		for (; low < high; low /= 2, high /= 2) {
			if (low % 2)
				enter_in_node(space, low++, number);
			if (high % 2)
				enter_in_node(space, --high, number);
		}
	}
}

/* The latest map that covers @interval and was there by @time, among the first @limit. */
static u32 search_tree(const struct space *space, size_t interval, u64 time, u32 limit)
{
	u32 best = 0;

	for (size_t node = leaf_of(space, interval); node; node /= 2) {
		u32 first = space->list_starts[node];
		u32 low = first, high = space->list_starts[node + 1];

		while (low < high) {
			u32 middle = low + (high - low) / 2;
			u32 number = space->lists[middle];

			if (number <= limit && map_numbered(space, number)->time <= time)
				low = middle + 1;
			else
				high = middle;
		}
		if (low > first)
			best = MAX(best, space->lists[low - 1]);
	}
	return best;
}

/* The anonymous or file map that held @address before map @number did; 0 if none of this space. */
static u32 map_before(const struct space *space, u32 number, u64 address)
{
	return search_tree(space, interval_of(space, address), UINT64_MAX, number - 1);
}

static u32 next_memory(u64 seed)
{
	return (u32)hash_bits(seed + 1, MEMORY_BITS);
}

/*
 * The kernel reports an anonymous map together with the neighbours that it merged with, and again
 * when its protection changes, so it mostly continues the memory at one of its ends. It is new if
 * it lies over a file, or repeats a map exactly that had not merged: that one was unmapped.
 */
static void identify_anonymous(const struct space *space, u32 number, bool *merged)
{
	struct map *map = &g_array_index(space->maps, struct map, number - 1);
	u32 low = map_before(space, number, map->start);
	u32 high = map_before(space, number, map->end - 1);
	u32 latest = MAX(low, high), other = MIN(low, high);
	const struct map *before;

	if (!latest)
		return;
	if (other && map_numbered(space, latest)->object && !map_numbered(space, other)->object)
		latest = other;
	before = map_numbered(space, latest);
	map->memory = before->memory;
	if (before->object) {
		map->memory = next_memory(before->memory);
		return;
	}
	merged[number] = merged[latest] || before->start != map->start || before->end != map->end;
	if (!merged[number] && before->protection == map->protection && before->time != map->time)
		map->memory = next_memory(before->memory);
}

static void identify_memory(struct space *space)
{
	g_autofree bool *merged = g_new0(bool, space->maps->len + 1);

	for (u32 number = 1; number <= space->maps->len; number++) {
		struct map *map = &g_array_index(space->maps, struct map, number - 1);

		if (map->object)
			map->memory = next_memory(map->start - map->page_offset + map->object);
		else
			identify_anonymous(space, number, merged);
	}
}

void space_index(struct space *space)
{
	size_t nr_nodes;

	find_edges(space);
	nr_nodes = 2 * (space->nr_edges + 1);
	space->list_starts = g_new0(u32, nr_nodes + 1);
	enter_maps(space);
	for (size_t node = 1; node <= nr_nodes; node++)
		space->list_starts[node] += space->list_starts[node - 1];
	space->lists = g_new(u32, space->list_starts[nr_nodes] + 1);
	enter_maps(space);

	space->last = g_new(u32, space->nr_edges + 1);
	for (size_t interval = 0; interval <= space->nr_edges; interval++)
		space->last[interval] = search_tree(space, interval, UINT64_MAX, UINT32_MAX);
	identify_memory(space);
}

void space_find(const struct space *space, u64 time, u64 address, struct map_extent *extent)
{
	extent->map = NULL;
	for (u32 limit = UINT32_MAX; space; limit = space->nr_inherited, space = space->parent) {
		size_t interval = interval_of(space, address);
		u32 number = space->last[interval];

		if (interval)
			extent->first_address =
				MAX(extent->first_address, space->edges[interval - 1]);
		if (interval < space->nr_edges)
			extent->last_address =
				MIN(extent->last_address, space->edges[interval] - 1);
		if (number > limit) { /* mapped after the fork, which no later time changes */
			number = search_tree(space, interval, time, limit);
		} else if (number && map_numbered(space, number)->time > time) {
			number = search_tree(space, interval, time, limit);
			extent->last_time = time;
		}
		if (number) {
			const struct map *map = map_numbered(space, number);

			extent->first_time = MAX(extent->first_time, map->time);
			extent->map = map->dso ? map : NULL;
			return;
		}
	}
}
