/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A cache line's bytes, drawn in plain ASCII. */
#include "ui/finding-words.h"

#include "ui/abridge.h"
#include "ui/column.h"
#include "util/base/text.h"
#include "util/program/languages/language.h"

#define TICK_COLUMNS 8
#define NR_LETTERS 26
#define GAP 2
/* Below this, a name is of more use than who owns it. */
#define LEAST_WIDTH 14

enum cell {
	CELL_NAME,
	CELL_THREADS,
	CELL_FUNCTION,
	CELL_SOURCE,
	NR_CELLS
};

/* How much a field needs a site. One that adds no new kind of access comes next after its like. */
enum need {
	NEED_FIRST, /* its top writer, or else its top reader */
	NEED_OTHER_FUNCTION,
	NEED_SAME_FUNCTION = NEED_OTHER_FUNCTION + 2,
};

/* One site of one field. */
struct entry {
	const struct finding_field *field;
	const struct finding_site *site;
	char letter;
	unsigned int need;
	const char *cells[NR_CELLS];
	char *users; /* the cell of the threads */
};

static char letter_of(const struct finding *finding, const struct finding_field *field)
{
	return (char)((field->writes ? 'A' : 'a') + (field - finding->fields) % NR_LETTERS);
}

static void add_row(GPtrArray *rows, GString *row)
{
	g_ptr_array_add(rows, g_strchomp(g_string_free(row, false)));
}

static void draw_bytes(GPtrArray *rows, const struct finding *finding, u64 line_size, size_t width)
{
	GString *ruler = g_string_new(NULL), *bar = g_string_new(NULL);
	u64 step = 1;

	while (line_size / step > width)
		step *= 2;
	for (u64 offset = 0; offset < line_size; offset += step) {
		const struct finding_field *field = NULL;

		for (u64 byte = offset; !field && byte < offset + step; byte++)
			field = finding_field_at(finding, byte);
		g_string_append_c(bar, field ? letter_of(finding, field) : '.');
		if (offset % (step * TICK_COLUMNS) == 0)
			g_string_append_printf(ruler, "%-*" PRIu64, TICK_COLUMNS, offset);
	}
	add_row(rows, ruler);
	add_row(rows, bar);
}

static const char *function_of(const struct finding_site *site)
{
	return site->caller ?: site->inlined ?: site->function;
}

/* A line of the C library's lock code tells nobody anything, and takes the function's room. */
static const char *source_of(const struct finding_field *field, const struct finding_site *site)
{
	return field->lock && !site->caller && is_runtime_library(site->object) ? NULL
										: site->source;
}

static unsigned int find_need(const struct finding_field *field, size_t index)
{
	const struct finding_site *site = &field->sites[index];
	bool new_kind = true, new_function = true, has_writer = false;

	for (size_t i = 0; i < field->nr_sites; i++) {
		const struct finding_site *other = &field->sites[i];
		/* Writers come before readers, and otherwise the busier first. */
		bool before = (COMPARE(!other->writes, !site->writes) ?: COMPARE(i, index)) < 0;

		has_writer |= other->writes > 0;
		new_kind &= !before || !other->writes != !site->writes;
		new_function &= !before || strcmp(function_of(other), function_of(site)) != 0;
	}
	if (new_kind && (site->writes || !has_writer))
		return NEED_FIRST;
	return new_function ? NEED_OTHER_FUNCTION + !new_kind : NEED_SAME_FUNCTION + !new_kind;
}

/* Code that is inlined in several functions has a site for each, and their rows would be equal. */
static bool repeats_a_row(const struct finding_field *field, size_t index)
{
	const struct finding_site *site = &field->sites[index];

	for (const struct finding_site *other = field->sites; other < site; other++) {
		if (!other->writes == !site->writes && !g_strcmp0(other->source, site->source) &&
		    !strcmp(function_of(other), function_of(site)))
			return true;
	}
	return false;
}

static int compare_need(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return COMPARE(a->need, b->need) ?: COMPARE(b->field->in_verdict, a->field->in_verdict)
		       ?: COMPARE(b->field->contended + b->field->writes,
				  a->field->contended + a->field->writes);
}

static int compare_place(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return COMPARE(a->field, b->field) ?: COMPARE(!!a->need, !!b->need) ?: COMPARE(a->site, b->site);
}

static void clear_entry(void *entry)
{
	g_free(((struct entry *)entry)->users);
}

/* Every site of every field of the first line, the most needed first. */
static GArray *list_entries(const struct finding *finding)
{
	GArray *entries = g_array_new(false, false, sizeof(struct entry));

	g_array_set_clear_func(entries, clear_entry);
	for (size_t i = 0, count = finding_nr_first_fields(finding); i < count; i++) {
		const struct finding_field *field = &finding->fields[i];

		for (size_t j = 0; j < field->nr_sites; j++) {
			struct entry entry = { field, &field->sites[j], letter_of(finding, field),
					       find_need(field, j), .users = NULL };

			/* Further lines that lock and unlock in one function add nothing. */
			if ((!field->lock || entry.need < NEED_SAME_FUNCTION) &&
			    !repeats_a_row(field, j))
				g_array_append_val(entries, entry);
		}
	}
	g_array_sort(entries, compare_need);
	return entries;
}

static void fill_cells(struct entry *entry, const struct finding *finding)
{
	const struct finding_field *field = entry->field;

	entry->users =
		field->owner ? g_strdup_printf("%s %" PRIu64, finding_actor(finding), field->owner)
			     : g_strdup_printf("%" PRIu64 " %s%s", field->nr_threads,
					       finding_actor(finding),
					       finding_actor_plural(finding, field->nr_threads));
	entry->cells[CELL_NAME] = entry->need ? "" : field->name;
	entry->cells[CELL_THREADS] = entry->need ? "" : entry->users;
	entry->cells[CELL_FUNCTION] = function_of(entry->site);
	entry->cells[CELL_SOURCE] = source_of(field, entry->site) ?: "";
}

/* Takes from the widest column until all fit. The threads are shown whole or not at all. */
static bool fit_columns(size_t *widths, size_t room)
{
	bool fits = true;

	for (;; fits = false) {
		size_t *widest = widths, used = strlen("a ") + strlen("write ");

		for (unsigned int i = 0; i < NR_CELLS; i++) {
			used += widths[i] ? widths[i] + GAP : 0;
			widest = widths[i] > *widest && i != CELL_THREADS ? &widths[i] : widest;
		}
		if (used <= room + GAP || *widest <= strlen("a..b"))
			return fits;
		if (*widest <= LEAST_WIDTH && widths[CELL_THREADS])
			widths[CELL_THREADS] = 0;
		else
			--*widest;
	}
}

static void draw_entry(GPtrArray *rows, const struct entry *entry, const size_t *widths)
{
	GString *row = g_string_new(NULL);

	g_string_printf(row, "%c ", entry->need ? ' ' : entry->letter);
	for (unsigned int i = 0; i < NR_CELLS; i++) {
		g_autofree char *cell =
			widths[i] ? (i == CELL_FUNCTION ? abridge_function
							: abridge_name)(entry->cells[i], widths[i])
				  : NULL;

		if (i == CELL_FUNCTION)
			g_string_append(row, entry->site->writes ? "write " : "read  ");
		if (cell)
			column_pad(row, cell, widths[i] + GAP, true);
	}
	add_row(rows, row);
}

static bool measure_entries(const GArray *entries, size_t *widths, size_t room)
{
	memset(widths, 0, NR_CELLS * sizeof(*widths));
	for (guint i = 0; i < entries->len; i++) {
		for (unsigned int j = 0; j < NR_CELLS; j++)
			widths[j] =
				MAX(widths[j],
				    text_width(g_array_index(entries, struct entry, i).cells[j]));
	}
	return fit_columns(widths, room);
}

/* The title has said the prefix, so each name starts at the dot after it. */
static void drop_common_prefix(GArray *entries)
{
	const char *first = g_array_index(entries, struct entry, 0).field->name;
	size_t length = SIZE_MAX;

	for (guint i = 0; i < entries->len; i++)
		length = MIN(
			length,
			common_prefix(first, g_array_index(entries, struct entry, i).field->name));
	for (guint i = 0; length && first[length - 1] == '.' && i < entries->len; i++) {
		struct entry *entry = &g_array_index(entries, struct entry, i);

		entry->cells[CELL_NAME] += entry->need ? 0 : length - 1;
	}
}

static void draw_entries(GPtrArray *rows, GArray *entries, const struct finding *finding,
			 size_t width)
{
	size_t widths[NR_CELLS];

	g_array_sort(entries, compare_place);
	for (guint i = 0; i < entries->len; i++)
		fill_cells(&g_array_index(entries, struct entry, i), finding);
	if (!measure_entries(entries, widths, width) && entries->len) {
		drop_common_prefix(entries);
		measure_entries(entries, widths, width);
	}
	for (guint i = 0; i < entries->len; i++)
		draw_entry(rows, &g_array_index(entries, struct entry, i), widths);
}

/* Cuts @entries down to what fits. Returns a row that says what is missing, or NULL. */
static char *leave_out(GArray *entries, const struct finding *finding, size_t max_rows)
{
	size_t nr_fields = finding_nr_first_fields(finding);
	u64 nr_places = 0;

	for (size_t i = 0; i < nr_fields; i++)
		nr_places += finding->fields[i].nr_sites + finding->fields[i].nr_sites_left_out;
	if (nr_places <= max_rows && nr_places == entries->len)
		return NULL;
	if (nr_fields == max_rows) {
		g_array_set_size(entries, (guint)MIN(entries->len, max_rows));
		return NULL;
	}
	g_array_set_size(entries, (guint)MIN(entries->len, max_rows - 1));
	nr_places -= entries->len;
	if (nr_fields > entries->len)
		return g_strdup_printf("  and %zu more field%s", nr_fields - entries->len,
				       plural(nr_fields - entries->len));
	return g_strdup_printf("  and %" PRIu64 " more place%s", nr_places, plural(nr_places));
}

GPtrArray *line_picture(const struct finding *finding, u64 line_size, size_t width, size_t max_rows)
{
	GPtrArray *rows = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GArray) entries = list_entries(finding);
	char *missing = leave_out(entries, finding, max_rows);

	draw_bytes(rows, finding, line_size, width);
	draw_entries(rows, entries, finding, width);
	if (missing)
		g_ptr_array_add(rows, missing);
	return rows;
}
