/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/views/c2c/function.h"

#include <stdlib.h>

#include "util/program/function.h"

/* What one function does on the lines. */
struct function_sums {
	const struct code *code;	   /* of its first row that loads, else of its first row */
	struct c2c_function_entry *reader; /* NULL unless it is on the first level */
	GPtrArray *lines;		   /* struct line_writes that it loads from; NULL if none */
	struct c2c_latency latency[NR_LATENCY_CLASSES];
	u64 samples; /* of its loads, where the evidence has no latency */
	u64 stores;  /* of all writers on its lines */
	bool is_writer;

	/* Its place in the list that is being filled, if its turn is that list's. */
	size_t turn, place;
};

/* What one function stores to one line. */
struct write {
	struct function_sums *function;
	const struct code *code; /* of its first row that stores */
	u64 stores;
};

struct line_writes {
	const struct c2c_line *line;
	const struct code *code; /* of the line's first access: perf breaks ties by it */
	size_t first, count;	 /* in the index's writes */
	u64 stores;
};

struct c2c_function_index {
	GHashTable *functions;	   /* struct function -> struct function_sums */
	struct line_writes *lines; /* one for each kept line */
	GArray *writes;		   /* struct write, line by line */
	size_t turn;
};

static void function_free(gpointer data)
{
	struct function_sums *function = data;

	if (function->lines)
		g_ptr_array_unref(function->lines);
	g_free(function);
}

static struct function_sums *find_function(const struct c2c_functions *functions,
					   const struct code *code)
{
	return code->symbol ? g_hash_table_lookup(functions->index->functions, code_function(code))
			    : NULL;
}

static struct function_sums *get_function(struct c2c_functions *functions, const struct code *code)
{
	struct function_sums *function = find_function(functions, code);

	if (!function) {
		function = g_new0(struct function_sums, 1);
		function->code = code;
		g_hash_table_insert(functions->index->functions, (gpointer)code_function(code),
				    function);
	}
	return function;
}

/* True if @function is new to the list that is being filled, where it then takes @place. */
static bool enlist(const struct c2c_function_index *index, struct function_sums *function,
		   size_t place)
{
	if (function->turn == index->turn)
		return false;
	function->turn = index->turn;
	function->place = place;
	return true;
}

static struct write *write_at(const struct c2c_function_index *index, size_t place)
{
	return &g_array_index(index->writes, struct write, place);
}

static void gather_writes(struct c2c_functions *functions, struct line_writes *writes)
{
	struct c2c_function_index *index = functions->index;
	const struct c2c_line *line = writes->line;

	index->turn++;
	writes->first = index->writes->len;
	for (size_t r = 0; r < line->nr_rows; r++) {
		const struct c2c_row *row = &line->rows[r];
		struct write write = { .code = row->code };
		u64 stores = c2c_row_count(row, COUNTS_AS(COUNT_STORES));

		if (!stores || !row->code->symbol)
			continue;
		write.function = get_function(functions, row->code);
		if (enlist(index, write.function, index->writes->len))
			g_array_append_val(index->writes, write);
		write_at(index, write.function->place)->stores += stores;
		writes->stores += stores;
	}
	writes->count = index->writes->len - writes->first;
}

static u64 weight_of_loads(const struct c2c_row *row)
{
	u64 weight = 0;

	for (u32 i = 0; i < row->nr_members; i++) {
		const struct access *access = &row->line->accesses[row->members[i]];

		if (access->counters & COUNTS_AS(COUNT_LOADS))
			weight += access->weight;
	}
	return weight;
}

/* By way of the means, as in perf: their rounding decides between readers of equal weight. */
static void add_latency(struct c2c_latency *sum, struct c2c_latency part)
{
	double ours = (double)sum->count, theirs = (double)part.count;

	if (!part.count)
		return;
	sum->mean =
		sum->count ? (sum->mean * ours + part.mean * theirs) / (ours + theirs) : part.mean;
	sum->count += part.count;
}

static void add_reading(struct c2c_functions *functions, struct line_writes *writes,
			const struct c2c_row *row)
{
	struct function_sums *function = get_function(functions, row->code);

	if (!function->lines) {
		function->lines = g_ptr_array_new();
		function->code = row->code;
	}
	if (enlist(functions->index, function, 0)) {
		g_ptr_array_add(function->lines, writes);
		function->stores += writes->stores;
	}
	if (!functions->hists->evidence->has_latency) {
		function->samples += weight_of_loads(row);
		return;
	}
	for (unsigned int i = 0; i < NR_LATENCY_CLASSES; i++)
		add_latency(&function->latency[i], c2c_row_latency(row, i));
}

/* Returns whether a function with a symbol loads from the line. */
static bool gather_readings(struct c2c_functions *functions, struct line_writes *writes)
{
	const struct c2c_line *line = writes->line;
	bool is_read = false;

	functions->index->turn++;
	for (size_t r = 0; r < line->nr_rows; r++) {
		const struct c2c_row *row = &line->rows[r];

		if (!c2c_row_count(row, COUNTS_AS(COUNT_LOADS)))
			continue;
		if (row->code->symbol) {
			add_reading(functions, writes, row);
			is_read = true;
		} else {
			functions->unnamed_weight += weight_of_loads(row);
		}
	}
	return is_read;
}

static void gather_line(struct c2c_functions *functions, struct line_writes *writes)
{
	gather_writes(functions, writes);
	if (!gather_readings(functions, writes) || !writes->count)
		return;

	writes->code = c2c_hists_code(functions->hists, writes->line->accesses);
	for (size_t i = 0; i < writes->count; i++) {
		const struct write *write = write_at(functions->index, writes->first + i);

		if (!write->function->is_writer)
			g_ptr_array_add(functions->writers, (gpointer)write->code);
		write->function->is_writer = true;
	}
}

static u64 function_weight(const struct function_sums *function)
{
	double cycles = 0;

	for (unsigned int i = 0; i < NR_LATENCY_CLASSES; i++)
		cycles += function->latency[i].mean * (double)function->latency[i].count;
	return function->samples + (u64)cycles;
}

static int compare_symbols(const struct symbol *a, const struct symbol *b)
{
	int result = strcmp(a->dso->name, b->dso->name) ?: COMPARE(a->start, b->start);

	result = result ?: COMPARE(a->end, b->end);
	return result ?: strcmp(a->name, b->name);
}

static int compare_readers(const void *entry_a, const void *entry_b)
{
	const struct c2c_function_entry *a = entry_a, *b = entry_b;

	return COMPARE(b->weight, a->weight) ?: compare_symbols(a->code->symbol, b->code->symbol);
}

static void rank_readers(struct c2c_functions *functions)
{
	GHashTable *all = functions->index->functions;
	GHashTableIter iter;
	gpointer value;

	functions->readers = g_new(struct c2c_function_entry, g_hash_table_size(all) + 1);
	g_hash_table_iter_init(&iter, all);
	while (g_hash_table_iter_next(&iter, NULL, &value)) {
		const struct function_sums *function = value;
		u64 weight = function_weight(function);

		if (!function->stores) {
			functions->unwritten_weight += weight;
			continue;
		}
		functions->weight += weight;
		functions->readers[functions->nr_readers++] = (struct c2c_function_entry){
			.level = FUNCTION_READER,
			.code = function->code,
			.stores = function->stores,
			.weight = weight,
		};
	}
	qsort(functions->readers, functions->nr_readers, sizeof(*functions->readers),
	      compare_readers);
	for (size_t i = 0; i < functions->nr_readers; i++)
		find_function(functions, functions->readers[i].code)->reader =
			&functions->readers[i];
}

bool c2c_functions_check(const struct c2c_coalesce *coalesce, GError **error)
{
	return c2c_coalesce_has(coalesce, COALESCE_IADDR) ||
	       fail_usage(error, "the function view needs iaddr in --coalesce: try -c %s,iaddr",
			  coalesce->text);
}

struct c2c_functions *c2c_functions_new(const struct c2c_hists *hists)
{
	struct c2c_functions *functions = g_new0(struct c2c_functions, 1);
	struct c2c_function_index *index = g_new0(struct c2c_function_index, 1);
	g_autoptr(GError) error = NULL;

	functions->hists = hists;
	functions->writers = g_ptr_array_new();
	functions->index = index;
	index->functions = g_hash_table_new_full(NULL, NULL, NULL, function_free);
	index->writes = g_array_new(false, false, sizeof(struct write));
	if (!c2c_functions_check(&hists->coalesce, &error)) {
		functions->note = g_strdup(error->message);
		return functions;
	}

	index->lines = g_new0(struct line_writes, hists->nr_lines);
	for (size_t i = 0; i < hists->nr_lines; i++) {
		index->lines[i].line = &hists->lines[i];
		gather_line(functions, &index->lines[i]);
	}
	rank_readers(functions);
	functions->note = c2c_functions_describe_gaps(functions);
	return functions;
}

void c2c_functions_free(struct c2c_functions *functions)
{
	for (size_t i = 0; i < functions->nr_readers; i++)
		c2c_functions_collapse(&functions->readers[i]);
	g_hash_table_unref(functions->index->functions);
	g_array_unref(functions->index->writes);
	g_free(functions->index->lines);
	g_free(functions->index);
	g_ptr_array_unref(functions->writers);
	g_free(functions->readers);
	g_free(functions->note);
	g_free(functions);
}

/* By address, then by name; code without a symbol comes last. */
static int compare_code(const struct code *a, const struct code *b)
{
	if (a->ip != b->ip)
		return COMPARE(a->ip, b->ip);
	if (!a->symbol || !b->symbol)
		return COMPARE(!a->symbol, !b->symbol);
	return strcmp(a->symbol->name, b->symbol->name);
}

static int compare_writers(const void *entry_a, const void *entry_b)
{
	const struct c2c_function_entry *a = entry_a, *b = entry_b;
	int result = COMPARE(b->stores, a->stores) ?: compare_code(a->code, b->code);

	return result ?: compare_symbols(a->code->symbol, b->code->symbol);
}

static int compare_lines(const void *entry_a, const void *entry_b, void *context)
{
	const struct c2c_function_entry *a = entry_a, *b = entry_b;
	const struct c2c_functions *functions = context;
	const struct line_writes *lines = functions->index->lines;
	int result = COMPARE(b->stores, a->stores);

	result = result ?: compare_code(lines[a->line->index].code, lines[b->line->index].code);
	return result ?: COMPARE(a->line->index, b->line->index);
}

/* The writers of @lines, each with the number of its lines, in the order in which they turn up. */
static GArray *list_writers(struct c2c_function_index *index, const GPtrArray *lines)
{
	GArray *writers = g_array_new(false, false, sizeof(struct c2c_function_entry));

	index->turn++;
	for (guint i = 0; i < lines->len; i++) {
		const struct line_writes *writes = lines->pdata[i];

		for (size_t at = writes->first; at < writes->first + writes->count; at++) {
			const struct write *write = write_at(index, at);
			struct c2c_function_entry fresh = { .level = FUNCTION_WRITER,
							    .code = write->code };

			if (enlist(index, write->function, writers->len))
				g_array_append_val(writers, fresh);
			g_array_index(writers, struct c2c_function_entry, write->function->place)
				.nr_children++;
		}
	}
	return writers;
}

/* Fills in the lines of @writers, which are still in the places that list_writers() gave them. */
static void list_lines(const struct c2c_function_index *index, const GPtrArray *lines,
		       struct c2c_function_entry *writers)
{
	for (guint i = 0; i < lines->len; i++) {
		const struct line_writes *writes = lines->pdata[i];

		for (size_t at = writes->first; at < writes->first + writes->count; at++) {
			const struct write *write = write_at(index, at);
			struct c2c_function_entry *writer = &writers[write->function->place];

			if (!writer->children) {
				writer->children =
					g_new(struct c2c_function_entry, writer->nr_children);
				writer->nr_children = 0;
			}
			writer->stores += write->stores;
			writer->children[writer->nr_children++] = (struct c2c_function_entry){
				.level = FUNCTION_LINE,
				.line = writes->line,
				.stores = write->stores,
			};
		}
	}
}

void c2c_functions_expand(struct c2c_functions *functions, struct c2c_function_entry *reader)
{
	const GPtrArray *lines;
	GArray *writers;

	if (reader->children)
		return;
	lines = find_function(functions, reader->code)->lines;
	writers = list_writers(functions->index, lines);
	reader->nr_children = writers->len;
	reader->children = (void *)g_array_free(writers, false);
	list_lines(functions->index, lines, reader->children);
	qsort(reader->children, reader->nr_children, sizeof(*reader), compare_writers);

	for (size_t i = 0; i < reader->nr_children; i++) {
		struct c2c_function_entry *writer = &reader->children[i];

		writer->parent = reader;
		qsort_r(writer->children, writer->nr_children, sizeof(*writer), compare_lines,
			functions);
		for (size_t k = 0; k < writer->nr_children; k++)
			writer->children[k].parent = writer;
	}
}

void c2c_functions_collapse(struct c2c_function_entry *reader)
{
	for (size_t i = 0; i < reader->nr_children; i++)
		g_free(reader->children[i].children);
	g_clear_pointer(&reader->children, g_free);
	reader->nr_children = 0;
}

/* The reader in the hierarchy whose loads weigh most on @line. */
static struct c2c_function_entry *top_reader(const struct c2c_functions *functions,
					     const struct c2c_line *line)
{
	g_autofree u64 *weights = g_new0(u64, functions->nr_readers + 1);
	struct c2c_function_entry *top = NULL;
	u64 most = 0;

	for (size_t r = 0; r < line->nr_rows; r++) {
		const struct c2c_row *row = &line->rows[r];
		const struct function_sums *function = find_function(functions, row->code);
		u64 *weight;

		if (!function || !function->reader || !c2c_row_count(row, COUNTS_AS(COUNT_LOADS)))
			continue;
		weight = &weights[function->reader - functions->readers];
		*weight += weight_of_loads(row);
		if (!top || *weight > most) {
			top = function->reader;
			most = *weight;
		}
	}
	return top;
}

struct c2c_function_entry *c2c_functions_locate(struct c2c_functions *functions,
						const struct c2c_line *line,
						const struct code *code)
{
	const struct function_sums *function = code ? find_function(functions, code) : NULL;
	struct c2c_function_entry *top;

	if (function && function->reader)
		return function->reader;
	top = top_reader(functions, line);
	if (!top || !function)
		return top;
	c2c_functions_expand(functions, top);
	for (size_t i = 0; i < top->nr_children; i++)
		if (code_function(top->children[i].code) == code_function(code))
			return &top->children[i];
	return top;
}
