/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/export/documents.h"

#include "ui/callchain-view.h"
#include "ui/export/json.h"

static json_t *function_to_json(enum sort_key key, const struct profile_spot *spot)
{
	const struct code *code = sort_key_code(key, spot);
	const char *name = code->symbol ? code->symbol->name : NULL;
	const char mode[] = { code_level(sort_key_code(key, spot)), '\0' };

	return json_pack("{s:o, s:o, s:s, s:b}", "name", json_text(spot->inlined ?: name),
			 "address", json_address(code->symbol ? code->symbol->start : code->offset),
			 "mode", mode, "inlined", spot->inlined != NULL);
}

static json_t *task_to_json(s32 id, const char *name)
{
	return json_pack("{s:i, s:s}", "id", id, "comm", name);
}

static json_t *key_to_json(enum sort_key key, const struct profile_row *row)
{
	const struct profile_spot *spot = &row->spot;
	const struct code *code = sort_key_code(key, spot);
	const struct branch *branch = &spot->branch;

	switch (key) {
	case SORT_PID:
	case SORT_TID:
		return task_to_json(spot->tid, spot->thread_name);
	case SORT_TGID:
		return task_to_json(spot->pid, spot->process_name);
	case SORT_COMM:
		return json_text(spot->comm);
	case SORT_CPU:
		return spot->cpu == NO_CPU ? json_null() : json_count(spot->cpu);
	case SORT_DSO:
	case SORT_DSO_FROM:
	case SORT_DSO_TO:
		return json_text(code->dso ? code->dso->name : NULL);
	case SORT_SYMBOL:
	case SORT_SYMBOL_FROM:
	case SORT_SYMBOL_TO:
		return function_to_json(key, spot);
	case SORT_SRCLINE:
	case SORT_SRCLINE_FROM:
	case SORT_SRCLINE_TO:
		return json_text(code_source(code));
	case SORT_SRCFILE:
		return json_text(code_source_file(code));
	case SORT_MISPREDICT:
		return branch->predicted || branch->mispredicted ? json_boolean(!branch->predicted)
								 : json_null();
	case SORT_IN_TX:
		return json_boolean(branch->in_transaction);
	case SORT_ABORT:
		return json_boolean(branch->aborted);
	case SORT_CYCLES:
		return json_count(branch->cycles);
	case SORT_HISTORY_PREDICTED:
		return json_share(row->history.predicted, row->history.count);
	case SORT_HISTORY_ABORT:
		return json_count(row->history.aborted);
	default:
		return json_count(profile_history_cycles(&row->history));
	}
}

static json_t *weights_to_json(const struct profile_row *row)
{
	json_t *list = json_array();

	for (unsigned int i = 0; i < row->table->nr_members; i++) {
		const struct profile_weight *weight = &row->weights[i];
		u64 whole = row->table->members[i].period;
		json_t *item = json_pack(
			"{s:o, s:o, s:o}", "share", json_share(weight->period, whole), "samples",
			json_count(weight->count), "period", json_count(weight->period));

		if (row->table->profile->children)
			json_object_set_new(item, "children_share",
					    json_share(weight->children, whole));
		json_array_append_new(list, item);
	}
	return list;
}

static json_t *kinds_to_json(u64 kinds)
{
	json_t *list = json_array();

	for (; kinds; kinds &= kinds - 1)
		json_array_append_new(list, json_text(branch_kind_name(__builtin_ctzll(kinds))));
	return list;
}

static json_t *branches_to_json(const struct branch_tally *tally)
{
	if (!tally)
		return NULL;
	return json_pack(
		"{s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "count", json_count(tally->count), "types",
		kinds_to_json(tally->kinds), "predicted", json_count(tally->predicted), "aborted",
		json_count(tally->aborted), "cycles", json_count(tally->cycles), "iterations",
		json_count(tally->loops), "iteration_cycles", json_count(tally->loop_cycles));
}

static json_t *frames_to_json(const struct callchain_view *view, const struct call_node *parent)
{
	json_t *list = json_array();

	for (const struct call_node *node = parent->children; callchain_shows(view, node);
	     node = node->next)
		json_array_append_new(list, json_pack("{s:s, s:o, s:o, s:o*, s:o}", "frame",
						      node->frame->label, "share",
						      json_share(node->total.period, view->whole),
						      "samples", json_count(node->total.count),
						      "branches", branches_to_json(node->branches),
						      "chains", frames_to_json(view, node)));
	return list;
}

static json_t *rows_to_json(const GPtrArray *rows);

static json_t *row_to_json(const struct profile_row *row)
{
	const struct sort_order *order = &row->table->profile->order;
	AUTO(call_tree_free) struct call_tree *tree = profile_row_chains(row, 0);
	json_t *object = json_object();

	for (unsigned int i = 0; i < order->nr_keys; i++) {
		if (order->levels[i] == row->level)
			json_object_set_new(object, sort_key_name(order->keys[i]),
					    key_to_json(order->keys[i], row));
	}
	json_object_set_new(object, "events", weights_to_json(row));
	if (row->rows)
		json_object_set_new(object, "rows", rows_to_json(row->rows));
	if (tree) {
		const struct callchain_view view = { tree, *stacks_options(tree->stacks),
						     row->table->members->period };

		json_object_set_new(object, "chains", frames_to_json(&view, &tree->root));
	}
	return object;
}

static json_t *rows_to_json(const GPtrArray *rows)
{
	guint count = profile_count_shown(rows);
	json_t *list = json_array();

	for (guint i = 0; i < count; i++)
		json_array_append_new(list, row_to_json(rows->pdata[i]));
	return list;
}

static json_t *blocks_to_json(const struct profile_table *table)
{
	json_t *list = json_array();

	for (guint i = 0; i < table->blocks->len; i++) {
		const struct profile_block *block =
			&g_array_index(table->blocks, struct profile_block, i);
		u64 average = profile_block_average(block);

		json_array_append_new(
			list,
			json_pack("{s:s, s:s, s:o, s:o, s:s, s:s, s:o, s:o, s:o, s:o, s:o}", "dso",
				  code_object(block->end), "symbol", block->end->symbol->name,
				  "start", json_address(block->start), "end",
				  json_address(block->end->offset), "start_srcline",
				  block->start_source, "end_srcline", block->end_source, "count",
				  json_count(block->count), "cycles", json_count(block->cycles),
				  "share", json_share(block->cycles, table->cycles),
				  "average_cycles", json_count(average), "average_share",
				  json_share(average, table->average_cycles)));
	}
	return list;
}

static json_t *table_to_json(const struct profile_table *table)
{
	json_t *events = json_array();
	json_t *object = json_pack("{s:s, s:o}", "title", table->title, "events", events);

	for (unsigned int i = 0; i < table->nr_members; i++) {
		const struct profile_member *member = &table->members[i];

		json_array_append_new(events,
				      json_pack("{s:s, s:o, s:o}", "name", member->event->name,
						"samples", json_count(member->nr_samples), "period",
						json_count(member->period)));
	}
	if (table->profile->view == PROFILE_BLOCKS) {
		json_object_set_new(object, "cycles", json_count(table->cycles));
		json_object_set_new(object, "blocks", blocks_to_json(table));
	} else {
		json_object_set_new(object, "rows", rows_to_json(table->rows));
	}
	return object;
}

static json_t *statistics_to_json(const struct profile *profile)
{
	json_t *list = json_array();

	for (enum branch_kind kind = 0; kind < NR_BRANCH_KINDS; kind++) {
		u64 count = profile->kinds.of[kind];
		double share = kind_percent(&profile->kinds, kind) / 100;

		/* Scripts may read either pair of keys. */
		if (count)
			json_array_append_new(list, json_pack("{s:s, s:o, s:f, s:o, s:f}", "type",
							      branch_kind_name(kind), "count",
							      json_count(count), "share", share,
							      "exact_count", json_count(count),
							      "exact_share", share));
	}
	return list;
}

void json_write_profile(FILE *out, const struct profile *profile)
{
	static const char *const views[] = {
		[PROFILE_SAMPLES] = "samples",
		[PROFILE_BRANCHES] = "branches",
		[PROFILE_BLOCKS] = "blocks",
	};
	const GPtrArray *lines = profile->session->notes->lines;
	json_t *keys = json_array(), *tables = json_array(), *notes = json_array();

	for (unsigned int i = 0; profile->view != PROFILE_BLOCKS && i < profile->order.nr_keys; i++)
		json_array_append_new(keys, json_text(sort_key_name(profile->order.keys[i])));
	for (guint i = 0; i < profile->tables->len; i++)
		json_array_append_new(tables, table_to_json(profile->tables->pdata[i]));
	for (guint i = 0; i < lines->len; i++)
		json_array_append_new(notes, json_text(lines->pdata[i]));
	json_print(out,
		   json_pack("{s:i, s:s, s:o, s:b, s:o, s:o, s:o, s:o}", "format", JSON_FORMAT,
			     "view", views[profile->view], "sort", keys, "hierarchy",
			     profile->hierarchy, "lost_samples",
			     json_count(profile->session->losses.nr_samples), "tables", tables,
			     "branch_statistics", statistics_to_json(profile), "notes", notes));
}
