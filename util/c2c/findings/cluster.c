/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/c2c/findings/cluster.h"

#include "util/c2c/findings/numbering.h"
#include "util/parallel.h"

#define REMOTE (COUNTS_AS(COUNT_REMOTE_HITM) | COUNTS_AS(COUNT_REMOTE_PEER))

/* Two lines have the same code if this share of the samples of each is in functions of both. */
#define SAME_CODE 0.75
/* A line with fewer samples shows only some of its functions, so half a match will do. */
#define THIN_SAMPLES 16
#define SAME_CODE_IF_THIN 0.5
/* How many of the clusters in which a function is busy are tried, the most costly first. */
#define MAX_CANDIDATES 16
/* A function with less than this share of a line's samples does not lead to its cluster. */
#define BUSY_SHARE 0.05

/* The samples of one instruction, or later of one function, on one line. */
struct user {
	const struct access *access;
	u32 function;
	u32 nr_samples;
};

struct signature {
	const struct c2c_line *line;
	struct cost cost;
	u64 weight;
	GArray *users; /* struct user */
	guint cluster;
};

struct clustering {
	const struct c2c_lines *lines;
	struct signature *signatures;
	GArray *clusters;
	GPtrArray
		*founders; /* by function: the signatures that began clusters in which it is busy */
	GArray *samples;   /* u32 by function: those of the line in hand, else 0 */
};

void cost_add_line(struct cost *cost, const struct c2c_lines *lines, const struct c2c_line *line)
{
	bool has_latency = lines->source->evidence == EVIDENCE_HARDWARE;

	cost->samples += line->nr_accesses;
	for (size_t i = 0; i < line->nr_accesses; i++) {
		const struct access *access = &line->accesses[i];

		if (!(access->counters & ANY_CONTENTION))
			continue;
		cost->contended++;
		cost->remote += !!(access->counters & REMOTE);
		cost->latency += has_latency ? access->weight : 0;
	}
}

static void sign_line(void *context, unsigned int worker G_GNUC_UNUSED, size_t index)
{
	struct clustering *clustering = context;
	struct signature *signature = &clustering->signatures[index];
	const struct c2c_line *line = &clustering->lines->lines[index];
	SCOPED_NUMBERING(instructions);

	signature->line = line;
	signature->users = cleared_array_new(struct user);
	cost_add_line(&signature->cost, clustering->lines, line);
	for (size_t i = 0; i < line->nr_accesses; i++) {
		const struct access *access = &line->accesses[i];
		struct user *user = numbered_item(signature->users, struct user,
						  number_of(instructions, 0, access->ip));

		if (!user->nr_samples++)
			user->access = access;
	}
}

static u32 *samples_of(struct clustering *clustering, u32 function)
{
	return numbered_item(clustering->samples, u32, function);
}

/* Leaves one user for each function, with its samples in clustering->samples too. */
static void take_in_hand(struct clustering *clustering, struct signature *signature,
			 struct functions *functions)
{
	struct user *users = (struct user *)signature->users->data;
	guint count = 0;

	for (guint i = 0; i < signature->users->len; i++) {
		const struct code *code = functions_code(functions, users[i].access);
		u32 function = functions_find(functions, code)->number;
		u32 *samples = samples_of(clustering, function);

		if (!*samples)
			users[count++].function = function;
		*samples += users[i].nr_samples;
	}
	g_array_set_size(signature->users, count);
	for (guint i = 0; i < count; i++)
		users[i].nr_samples = *samples_of(clustering, users[i].function);
}

static bool has_same_code(struct clustering *clustering, const struct signature *in_hand,
			  const struct signature *founder)
{
	double ours = 0, theirs = 0;

	for (guint i = 0; i < founder->users->len; i++) {
		const struct user *user = &g_array_index(founder->users, struct user, i);
		u32 samples = *samples_of(clustering, user->function);

		ours += samples;
		theirs += samples ? user->nr_samples : 0;
	}
	ours /= (double)in_hand->cost.samples;
	theirs /= (double)founder->cost.samples;
	if (in_hand->cost.samples < THIN_SAMPLES)
		return ours >= SAME_CODE_IF_THIN;
	return ours >= SAME_CODE && theirs >= SAME_CODE;
}

static GPtrArray *founders_of(struct clustering *clustering, u32 function)
{
	while (clustering->founders->len <= function)
		g_ptr_array_add(clustering->founders, g_ptr_array_new());
	return clustering->founders->pdata[function];
}

static bool is_busy(const struct signature *signature, const struct user *user)
{
	return user->nr_samples >= BUSY_SHARE * (double)signature->cost.samples;
}

static const struct signature *find_founder(struct clustering *clustering,
					    const struct signature *signature)
{
	for (guint i = 0; i < signature->users->len; i++) {
		const struct user *user = &g_array_index(signature->users, struct user, i);
		GPtrArray *founders = founders_of(clustering, user->function);

		for (guint j = 0; is_busy(signature, user) && j < founders->len; j++) {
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
	for (guint i = 0; i < signature->users->len; i++) {
		const struct user *user = &g_array_index(signature->users, struct user, i);
		GPtrArray *founders = founders_of(clustering, user->function);

		if (is_busy(signature, user) && founders->len < MAX_CANDIDATES)
			g_ptr_array_add(founders, signature);
	}
}

static void place_line(struct clustering *clustering, struct signature *signature,
		       struct functions *functions)
{
	const struct signature *founder;
	struct cluster *cluster;

	take_in_hand(clustering, signature, functions);
	founder = find_founder(clustering, signature);
	if (founder)
		signature->cluster = founder->cluster;
	else
		found_cluster(clustering, signature);

	cluster = &g_array_index(clustering->clusters, struct cluster, signature->cluster);
	g_ptr_array_add(cluster->lines, (void *)signature->line);
	cluster->weight += signature->weight;
	for (guint i = 0; i < signature->users->len; i++)
		*samples_of(clustering, g_array_index(signature->users, struct user, i).function) =
			0;
}

static int compare_signatures(const void *left, const void *right)
{
	const struct signature *a = left, *b = right;

	return COMPARE(b->weight, a->weight) ?: COMPARE(a->line, b->line);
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

static void rank_signatures(struct signature *signatures, size_t count, struct cost *total)
{
	*total = (struct cost){ 0 };
	for (size_t i = 0; i < count; i++) {
		total->contended += signatures[i].cost.contended;
		total->latency += signatures[i].cost.latency;
	}
	for (size_t i = 0; i < count; i++)
		signatures[i].weight = cost_weight(&signatures[i].cost, cost_ranking(total));
	qsort(signatures, count, sizeof(*signatures), compare_signatures);
}

GArray *cluster_lines(const struct c2c_lines *lines, struct functions *functions,
		      struct cost *total)
{
	g_autofree struct signature *signatures = g_new0(struct signature, lines->nr_lines + 1);
	g_autoptr(GPtrArray) founders =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GArray) samples = cleared_array_new(u32);
	GArray *clusters = cleared_array_new(struct cluster);
	struct clustering clustering = { lines, signatures, clusters, founders, samples };

	g_array_set_clear_func(clusters, clear_cluster);
	parallel_for(lines->session->nr_workers, lines->nr_lines, sign_line, &clustering);
	rank_signatures(signatures, lines->nr_lines, total);
	for (size_t i = 0; i < lines->nr_lines; i++) {
		if (signatures[i].cost.contended)
			place_line(&clustering, &signatures[i], functions);
	}
	for (size_t i = 0; i < lines->nr_lines; i++)
		g_array_unref(signatures[i].users);
	g_array_sort(clusters, compare_clusters);
	return clusters;
}
