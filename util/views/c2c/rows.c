/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Coalesces each line's accesses into rows. */
#include "util/views/c2c/hists.h"

#include <stdlib.h>

#include "util/base/memory.h"
#include "util/base/parallel.h"
#include "util/base/sort.h"
#include "util/program/machine/id-list.h"

/* So few are added up faster than their sums, several times their size, would be fetched. */
#define FEW_ACCESSES 16

/* A set of small numbers that is emptied by starting a new round. */
struct marks {
	u32 *rounds;
	u32 round;
};

struct row_builder {
	GArray *order;	/* struct keyed: a line's accesses, and as much room again for sorting */
	GArray *rows;	/* struct c2c_row */
	GArray *hidden; /* struct c2c_hidden_row */
	struct arena arena;
	GArray *node_ids;
	struct marks cpus, nodes;
	GString *text;
	GStringChunk *node_lists;
	const char *single_nodes[MAX_NODES]; /* the list of each node alone, once it is made */
	size_t longest_nodes;
} WORKER_LOCAL;

struct c2c_rows {
	struct row_builder *builders;
	GHashTable *object_ranks; /* struct dso -> its place by name, if rows are by object */
};

static bool mark(struct marks *marks, u32 number)
{
	bool is_new = marks->rounds[number] != marks->round;

	marks->rounds[number] = marks->round;
	return is_new;
}

static const struct dso *object_of(const struct c2c_hists *hists, const struct access *access)
{
	const struct map *map = machine_find_map(hists->contention->session->machine, access->mode,
						 access->pid, access->time, access->ip);

	return map ? map->dso : NULL;
}

static int compare_object_names(const void *a, const void *b)
{
	return strcmp(((const struct dso *)a)->name, ((const struct dso *)b)->name);
}

static GHashTable *rank_objects(const struct c2c_hists *hists)
{
	GHashTable *ranks = g_hash_table_new(NULL, NULL);
	g_autoptr(GList) objects = NULL;
	guint rank = 0;

	for (size_t i = 0; i < hists->nr_lines; i++) {
		for (size_t a = 0; a < hists->lines[i].nr_accesses; a++)
			g_hash_table_add(ranks,
					 (void *)object_of(hists, &hists->lines[i].accesses[a]));
	}
	g_hash_table_remove(ranks, NULL);
	objects = g_list_sort(g_hash_table_get_keys(ranks), compare_object_names);
	for (const GList *at = objects; at; at = at->next) {
		rank += at->prev && compare_object_names(at->prev->data, at->data);
		g_hash_table_insert(ranks, at->data, GUINT_TO_POINTER(rank));
	}
	g_hash_table_insert(ranks, NULL, GUINT_TO_POINTER(rank + 1));
	return ranks;
}

/* Rows with equal counts keep the order of these keys, as perf's do. */
static u64 field_key(const struct c2c_hists *hists, enum coalesce_field field,
		     const struct access *access)
{
	switch (field) {
	case COALESCE_PID:
		return ~signed_key(access->pid);
	case COALESCE_TID:
		return signed_key(access->tid);
	case COALESCE_IADDR:
		return signed_key((s64)access->ip);
	case COALESCE_DSO:
		return GPOINTER_TO_UINT(
			g_hash_table_lookup(hists->rows->object_ranks, object_of(hists, access)));
	default:
		return contention_offset(hists->contention, access);
	}
}

static bool share_a_row(const struct c2c_hists *hists, const struct access *a,
			const struct access *b)
{
	for (unsigned int i = 0; i < hists->coalesce.nr_fields; i++) {
		enum coalesce_field field = hists->coalesce.fields[i];

		if (field_key(hists, field, a) != field_key(hists, field, b))
			return false;
	}
	return true;
}

/* Lists the line's accesses so that those of a row stand together, still in time order. */
static void group_accesses(const struct c2c_hists *hists, struct row_builder *builder,
			   const struct c2c_line *line, u32 *members)
{
	size_t count = line->nr_accesses;
	struct keyed *order =
		(struct keyed *)g_array_set_size(builder->order, 2 * (guint)count)->data;

	for (size_t i = 0; i < count; i++)
		order[i].item = &line->accesses[i];
	for (unsigned int field = hists->coalesce.nr_fields; field--;) {
		for (size_t i = 0; i < count; i++)
			order[i].key =
				field_key(hists, hists->coalesce.fields[field], order[i].item);
		sort_keyed(order, order + count, count);
	}
	for (size_t i = 0; i < count; i++)
		members[i] = (u32)((const struct access *)order[i].item - line->accesses);
}

/* Of the accesses of @line at @members, or of its first @count if that is NULL. */
static struct c2c_placement find_placement(const struct topology *topology,
					   struct row_builder *builder, const struct c2c_line *line,
					   const u32 *members, size_t count)
{
	struct c2c_placement placement = { .nodes = "N/A" };
	GArray *ids = g_array_set_size(builder->node_ids, 0);
	u64 previous = 0;
	int last_node = 0;

	builder->nodes.round++;
	for (size_t i = 0; i < count; i++) {
		u64 physical = line->accesses[members ? members[i] : i].physical;
		int node = physical && physical != previous
				   ? topology_memory_node(topology, physical)
				   : NO_NODE;

		if (node == NO_NODE)
			continue;
		if (mark(&builder->nodes, (u32)node))
			g_array_append_val(ids, topology->node_ids[node]);
		placement.nr_changes++;
		previous = physical;
		last_node = node;
	}
	if (ids->len == 1 && builder->single_nodes[last_node]) {
		placement.nodes = builder->single_nodes[last_node];
	} else if (ids->len) {
		g_array_sort(ids, id_compare);
		id_list_append(g_string_truncate(builder->text, 0), (const u32 *)ids->data,
			       ids->len);
		placement.nodes =
			g_string_chunk_insert_const(builder->node_lists, builder->text->str);
		if (ids->len == 1)
			builder->single_nodes[last_node] = placement.nodes;
	}
	builder->longest_nodes = MAX(builder->longest_nodes, strlen(placement.nodes));
	return placement;
}

static const struct c2c_sums *keep_sums(struct row_builder *builder, struct c2c_sums sums)
{
	return arena_copy(&builder->arena, &sums, sizeof(sums));
}

static struct c2c_row sum_row(const struct c2c_hists *hists, struct row_builder *builder,
			      const struct c2c_line *line, const u32 *members, u32 count)
{
	struct c2c_row row = {
		.line = line,
		.first = &line->accesses[members[0]],
		.offset = contention_offset(hists->contention, &line->accesses[members[0]]),
		.placement = find_placement(hists->topology, builder, line, members, count),
		.members = members,
		.nr_members = count,
	};

	builder->cpus.round++;
	for (u32 i = 0; i < count; i++) {
		const struct access *access = &line->accesses[members[i]];

		row.nr_cpus += access->cpu != ACCESS_NO_CPU && mark(&builder->cpus, access->cpu);
	}
	if (count > FEW_ACCESSES)
		row.sums = keep_sums(builder, c2c_row_sums(&row));
	return row;
}

/* A timer mostly sees one side of a conflict, so there the quiet readers matter too. */
static bool is_shown(const struct c2c_row *row, enum c2c_display display)
{
	return display == DISPLAY_CONFLICTS ||
	       c2c_row_count(row, c2c_display_kind(display)->counters | COUNTS_AS(COUNT_STORES));
}

static int compare_counts(const struct c2c_row *a, const struct c2c_row *b, u32 set)
{
	return COMPARE(c2c_row_count(b, set), c2c_row_count(a, set));
}

static int compare_rows(const void *left, const void *right, void *context)
{
	enum c2c_display display = *(const enum c2c_display *)context;
	const struct c2c_row *a = left, *b = right;
	int order = COMPARE(a->offset, b->offset)
			    ?: compare_counts(a, b, c2c_display_kind(display)->counters);

	if (!order && (display == DISPLAY_LOCAL_HITM || display == DISPLAY_REMOTE_HITM))
		order = compare_counts(a, b, ANY_HITM);
	return order;
}

static void build_rows(void *context, unsigned int worker, size_t index)
{
	const struct c2c_hists *hists = context;
	struct c2c_line *line = &hists->lines[index];
	struct row_builder *builder = &hists->rows->builders[worker];
	u32 *members = arena_allocate(&builder->arena, line->nr_accesses * sizeof(u32));
	GArray *hidden = g_array_set_size(builder->hidden, 0);
	GArray *rows = g_array_set_size(builder->rows, 0);

	c2c_hists_prefetch(hists, index);
	if (line->nr_accesses > FEW_ACCESSES)
		line->sums = keep_sums(builder, c2c_line_sums(line));
	line->placement = find_placement(hists->topology, builder, line, NULL, line->nr_accesses);
	group_accesses(hists, builder, line, members);
	for (u32 start = 0, end = 1; start < line->nr_accesses; start = end++) {
		const struct access *first = &line->accesses[members[start]];
		struct c2c_row row;

		while (end < line->nr_accesses &&
		       share_a_row(hists, first, &line->accesses[members[end]]))
			end++;
		row = sum_row(hists, builder, line, members + start, end - start);
		if (is_shown(&row, hists->display))
			g_array_append_val(rows, row);
		else
			g_array_append_vals(hidden, &(struct c2c_hidden_row){ .first = first }, 1);
	}
	if (rows->len > 1)
		g_array_sort_with_data(rows, compare_rows, (void *)&hists->display);
	line->rows = arena_copy(&builder->arena, rows->data, rows->len * sizeof(struct c2c_row));
	line->nr_rows = rows->len;
	line->hidden_rows = arena_copy(&builder->arena, hidden->data,
				       hidden->len * sizeof(struct c2c_hidden_row));
	line->nr_hidden_rows = hidden->len;
}

static struct c2c_rows *storage_new(const struct c2c_hists *hists)
{
	const struct session *session = hists->contention->session;
	struct c2c_rows *storage = g_new0(struct c2c_rows, 1);

	storage->builders = workers_new(struct row_builder, session->nr_workers);
	for (unsigned int i = 0; i < session->nr_workers; i++) {
		storage->builders[i] = (struct row_builder){
			.order = g_array_new(false, false, sizeof(struct keyed)),
			.rows = g_array_new(false, false, sizeof(struct c2c_row)),
			.hidden = g_array_new(false, false, sizeof(struct c2c_hidden_row)),
			.node_ids = g_array_new(false, false, sizeof(u32)),
			.cpus.rounds = g_new0(u32, session->topology->nr_cpus),
			.nodes.rounds = g_new0(u32, session->topology->nr_nodes),
			.text = g_string_new(NULL),
			.node_lists = g_string_chunk_new(256),
		};
	}
	return storage;
}

void c2c_rows_free(struct c2c_hists *hists)
{
	struct c2c_rows *storage = hists->rows;

	for (unsigned int i = 0; i < hists->nr_workers; i++) {
		struct row_builder *builder = &storage->builders[i];

		g_array_unref(builder->order);
		g_array_unref(builder->rows);
		g_array_unref(builder->hidden);
		arena_clear(&builder->arena);
		g_array_unref(builder->node_ids);
		g_free(builder->cpus.rounds);
		g_free(builder->nodes.rounds);
		g_string_free(builder->text, true);
		g_string_chunk_free(builder->node_lists);
	}
	free(storage->builders);
	g_clear_pointer(&storage->object_ranks, g_hash_table_unref);
	g_free(storage);
}

void c2c_rows_build(struct c2c_hists *hists)
{
	unsigned int nr_workers = hists->nr_workers;

	hists->rows = storage_new(hists);
	if (c2c_coalesce_has(&hists->coalesce, COALESCE_DSO))
		hists->rows->object_ranks = rank_objects(hists);
	parallel_for(nr_workers, hists->nr_lines, build_rows, hists);
	for (unsigned int i = 0; i < nr_workers; i++)
		hists->longest_nodes =
			MAX(hists->longest_nodes, hists->rows->builders[i].longest_nodes);

	for (struct c2c_line *line = hists->lines; line < hists->lines + hists->nr_lines; line++) {
		c2c_hists_prefetch(hists, line->index);
		for (u32 i = 0; i < line->nr_rows; i++)
			line->rows[i].code = c2c_hists_code(hists, line->rows[i].first);
		for (u32 i = 0; i < line->nr_hidden_rows; i++)
			line->hidden_rows[i].code =
				c2c_hists_code(hists, line->hidden_rows[i].first);
	}
}
