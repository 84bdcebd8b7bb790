/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sorts lines into clusters by the functions that use them. A line's signature lists those with
 * their samples. The most costly line founds a cluster, and each next one joins the first founder
 * whose signature is like its own, or else founds another.
 */
#include "util/verdict/sets.h"

#include "util/base/memory.h"
#include "util/base/numbering.h"
#include "util/base/parallel.h"
#include "util/base/sort.h"
#include "util/program/function.h"
#include "util/program/languages/language.h"
#include "util/program/machine/map-cache.h"
#include "util/program/symbols/debug-info.h"
#include "util/program/symbols/saved-code.h"

/*
 * Bounds on the search for a line's cluster. It goes through the line's busiest functions, and for
 * each tries the most costly clusters in which that has more than a stray share of the samples.
 */
#define LEADING_FUNCTIONS 3
#define MAX_CANDIDATES 16
#define BUSY_SHARE 0.02

#define AHEAD ((size_t)8)

/* The samples of one instruction, or later of one function, on one line. */
struct user {
	u32 number;
	u32 nr_samples;
};

struct signature {
	struct user *users; /* in the end, the busiest first */
	u32 nr_users, nr_samples;
	unsigned int worker;
	guint cluster;
};

/* The instructions that one worker has seen. Only those need the symbols, which are serial. */
struct sightings {
	struct table places; /* by object and offset */
	GArray *accesses;    /* struct access: one for each */
	u32 *functions;
	struct map_cache maps;
	struct arena users;
	struct pile merged; /* struct user, of the line in hand */
	GArray *places_of;  /* u32 by a user's number: its place there plus 1, or else 0 */
} WORKER_LOCAL;

struct clustering {
	const struct contention *contention;
	const u64 *weights;
	struct signature *signatures;
	struct sightings *sightings; /* by worker */
	GArray *clusters;
	/* By function: the signatures that began clusters in which it is busy. */
	GPtrArray *founders;
	GArray *samples; /* u32 by function: those of the line in hand, else 0 */
};

static u32 sight(struct sightings *sightings, const struct map *map,
		 const struct contended_line *line, size_t index)
{
	u64 ip = line_access(line, index).ip;
	u32 number = number_of(&sightings->places, map ? (uintptr_t)map->dso : 0,
			       map ? map_offset(map, ip) : ip);

	if (number == sightings->accesses->len)
		*numbered_item(sightings->accesses, struct access, number) =
			line_access(line, index);
	return number;
}

static void add_user(struct sightings *sightings, struct user user)
{
	u32 *place = numbered_item(sightings->places_of, u32, user.number);

	if (*place) {
		((struct user *)sightings->merged.items)[*place - 1].nr_samples += user.nr_samples;
		return;
	}
	*pile_add(&sightings->merged, struct user) = user;
	*place = (u32)sightings->merged.count;
}

/* Moves the users that were added to @signature, which has room for them. */
static void take_users(struct sightings *sightings, struct signature *signature)
{
	signature->nr_users = (u32)sightings->merged.count;
	memcpy(signature->users, sightings->merged.items,
	       signature->nr_users * sizeof(struct user));
	for (u32 i = 0; i < signature->nr_users; i++)
		g_array_index(sightings->places_of, u32, signature->users[i].number) = 0;
	sightings->merged.count = 0;
}

static void sign_line(void *context, unsigned int worker, size_t index)
{
	struct clustering *clustering = context;
	struct signature *signature = &clustering->signatures[index];
	const struct contended_line *line = &clustering->contention->lines[index];
	struct sightings *sightings = &clustering->sightings[worker];

	for (size_t i = 0; i < line->nr_accesses;) {
		struct access first = line_access(line, i);
		const struct map_cache_slot *slot = map_cache_slot_of(
			&sightings->maps, clustering->contention->session->machine, first.mode,
			first.pid, first.time, first.ip);
		struct user user = { sight(sightings, slot->extent.map, line, i), 1 };

		for (i++; i < line->nr_accesses; i++, user.nr_samples++) {
			struct access access = line_access_in_turn(line, i);

			if (access.ip != first.ip ||
			    !map_slot_has(slot, access.mode, access.pid, access.time, access.ip))
				break;
		}
		add_user(sightings, user);
	}
	*signature =
		(struct signature){ arena_allocate(&sightings->users,
						   sightings->merged.count * sizeof(struct user)),
				    .nr_samples = line->nr_accesses, .worker = worker };
	take_users(sightings, signature);
}

/*
 * A runtime inlines a method into another caller each time that it compiles, while its collector
 * moves the data to another line. So there the innermost method of the user's own counts.
 */
static struct table_key identify_function(const struct code *code)
{
	g_autoptr(GArray) frames = NULL;
	u32 piece, offset;

	if (!code->symbol || !dso_generated_place(code->dso, code->offset, &piece, &offset))
		return (struct table_key){ code_function(code)->id, 0 };
	frames = dso_inline_frames(code->dso, code->offset);
	for (guint i = 0; i < frames->len; i++) {
		const struct inline_frame *frame = &g_array_index(frames, struct inline_frame, i);

		if (!frame->source.path || !is_library_source(frame->source.path))
			return (struct table_key){ 0, (uintptr_t)intern_string(frame->name) };
	}
	return (struct table_key){ 0, (uintptr_t)code_function(code)->stable_name };
}

static void find_functions(struct sightings *sightings, struct session *session,
			   struct table *numbers)
{
	sightings->functions = g_new(u32, sightings->accesses->len);
	for (guint i = 0; i < sightings->accesses->len; i++) {
		const struct access *access = &g_array_index(sightings->accesses, struct access, i);

		sightings->functions[i] =
			table_add(numbers, identify_function(access_code(session, access)));
	}
}

static int compare_users(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
	return COMPARE(((const struct user *)right)->nr_samples,
		       ((const struct user *)left)->nr_samples);
}

/* Leaves one user for each function. */
static void merge_users(void *context, unsigned int worker, size_t index)
{
	struct clustering *clustering = context;
	struct signature *signature = &clustering->signatures[index];
	const u32 *function_of = clustering->sightings[signature->worker].functions;
	struct user *users = signature->users;

	for (u32 i = 0; i < signature->nr_users; i++)
		add_user(&clustering->sightings[worker],
			 (struct user){ function_of[users[i].number], users[i].nr_samples });
	take_users(&clustering->sightings[worker], signature);
	/* This sort is stable, so ties do not depend on which worker had the line. */
	g_qsort_with_data(users, (int)signature->nr_users, sizeof(*users), compare_users, NULL);
}

static void sign_lines(struct clustering *clustering)
{
	struct session *session = clustering->contention->session;
	struct sightings *sightings = workers_new(struct sightings, session->nr_workers);
	SCOPED_TABLE(functions);

	clustering->sightings = sightings;
	for (unsigned int i = 0; i < session->nr_workers; i++) {
		sightings[i].accesses = cleared_array_new(struct access);
		sightings[i].places_of = cleared_array_new(u32);
	}
	parallel_for(session->nr_workers, clustering->contention->nr_lines, sign_line, clustering);
	for (unsigned int i = 0; i < session->nr_workers; i++)
		find_functions(&sightings[i], session, functions);
	parallel_for(session->nr_workers, clustering->contention->nr_lines, merge_users,
		     clustering);
}

static void free_sightings(struct sightings *all, unsigned int count)
{
	for (struct sightings *sightings = all; sightings < all + count; sightings++) {
		table_clear(&sightings->places);
		g_array_unref(sightings->accesses);
		g_free(sightings->functions);
		arena_clear(&sightings->users);
		g_free(sightings->merged.items);
		g_array_unref(sightings->places_of);
	}
	free(all);
}

static u32 *samples_of(struct clustering *clustering, u32 function)
{
	return numbered_item(clustering->samples, u32, function);
}

static bool has_same_code(struct clustering *clustering, const struct signature *in_hand,
			  const struct signature *founder)
{
	double ours = 0, theirs = 0;

	for (u32 i = 0; i < founder->nr_users; i++) {
		const struct user *user = &founder->users[i];
		u32 samples = *samples_of(clustering, user->number);

		ours += samples;
		theirs += samples ? user->nr_samples : 0;
	}
	ours /= (double)in_hand->nr_samples;
	theirs /= (double)founder->nr_samples;
	if (in_hand->nr_samples < THIN_SAMPLES)
		return ours >= SAME_CODE_IF_THIN;
	return ours >= SAME_CODE && theirs >= SAME_CODE;
}

static GPtrArray *founders_of(struct clustering *clustering, u32 function)
{
	while (clustering->founders->len <= function)
		g_ptr_array_add(clustering->founders, g_ptr_array_new());
	return clustering->founders->pdata[function];
}

static const struct signature *find_founder(struct clustering *clustering,
					    const struct signature *signature)
{
	for (u32 i = 0; i < MIN(signature->nr_users, LEADING_FUNCTIONS); i++) {
		GPtrArray *founders = founders_of(clustering, signature->users[i].number);

		for (guint j = 0; j < founders->len; j++) {
			if (has_same_code(clustering, signature, founders->pdata[j]))
				return founders->pdata[j];
		}
	}
	return NULL;
}

static void found_cluster(struct clustering *clustering, struct signature *signature)
{
	struct cluster cluster = { .lines = g_ptr_array_new() };

	signature->cluster = clustering->clusters->len;
	g_array_append_val(clustering->clusters, cluster);
	for (u32 i = 0; i < signature->nr_users; i++) {
		const struct user *user = &signature->users[i];
		GPtrArray *founders = founders_of(clustering, user->number);

		if (user->nr_samples >= BUSY_SHARE * (double)signature->nr_samples &&
		    founders->len < MAX_CANDIDATES)
			g_ptr_array_add(founders, signature);
	}
}

static void place_line(struct clustering *clustering, struct signature *signature)
{
	const struct signature *founder;
	struct cluster *cluster;

	for (u32 i = 0; i < signature->nr_users; i++)
		*samples_of(clustering, signature->users[i].number) =
			signature->users[i].nr_samples;
	founder = find_founder(clustering, signature);
	for (u32 i = 0; i < signature->nr_users; i++)
		*samples_of(clustering, signature->users[i].number) = 0;
	if (founder)
		signature->cluster = founder->cluster;
	else
		found_cluster(clustering, signature);

	cluster = &g_array_index(clustering->clusters, struct cluster, signature->cluster);
	g_ptr_array_add(cluster->lines,
			(void *)&clustering->contention->lines[signature - clustering->signatures]);
	cluster->weight += clustering->weights[signature - clustering->signatures];
}

/* The signatures, the most costly first, and then by their lines' keys. For free(). */
static struct keyed *rank_signatures(const struct clustering *clustering)
{
	const struct contention *contention = clustering->contention;
	size_t count = contention->nr_lines;
	struct keyed *order = allocate_large(2 * count, sizeof(*order));
	const struct signature *signature;

	for (size_t i = 0; i < count; i++)
		order[i] = (struct keyed){ contention->lines[i].key.a, &clustering->signatures[i] };
	sort_keyed(order, order + count, count);
	for (size_t i = 0; i < count; i++) {
		signature = order[i].item;
		order[i].key = contention->lines[signature - clustering->signatures].key.b;
	}
	sort_keyed(order, order + count, count);
	for (size_t i = 0; i < count; i++) {
		signature = order[i].item;
		order[i].key = ~clustering->weights[signature - clustering->signatures];
	}
	sort_keyed(order, order + count, count);
	return order;
}

static void place_lines(struct clustering *clustering)
{
	g_autofree struct keyed *order = rank_signatures(clustering);
	size_t count = clustering->contention->nr_lines;

	for (size_t i = 0; i < count; i++) {
		const struct signature *near = order[MIN(i + AHEAD, count - 1)].item;

		prefetch(order[MIN(i + 2 * AHEAD, count - 1)].item);
		prefetch(near->users);
		place_line(clustering, (struct signature *)order[i].item);
	}
}

static int compare_clusters(const void *left, const void *right)
{
	return COMPARE(((const struct cluster *)right)->weight,
		       ((const struct cluster *)left)->weight);
}

static void clear_cluster(void *cluster)
{
	g_ptr_array_unref(((struct cluster *)cluster)->lines);
}

GArray *cluster_lines(const struct contention *contention, const u64 *weights)
{
	unsigned int nr_workers = contention->session->nr_workers;
	g_autofree struct signature *signatures =
		allocate_large(contention->nr_lines, sizeof(struct signature));
	g_autoptr(GPtrArray) founders =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GArray) samples = cleared_array_new(u32);
	GArray *clusters = cleared_array_new(struct cluster);
	struct clustering clustering = { contention, weights,  signatures, NULL,
					 clusters,   founders, samples };

	g_array_set_clear_func(clusters, clear_cluster);
	sign_lines(&clustering);
	place_lines(&clustering);
	free_sightings(clustering.sightings, nr_workers);
	g_array_sort(clusters, compare_clusters);
	return clusters;
}
