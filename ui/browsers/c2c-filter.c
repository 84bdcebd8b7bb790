/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/browsers/c2c-filter.h"

#include "ui/browsers/dialog.h"
#include "util/views/c2c/function.h"

struct choice {
	char *label;
	const char *object; /* its name; NULL for a process */
	s32 pid;
	u64 samples;
};

struct c2c_filter {
	const struct c2c_hists *hists;
	GPtrArray *choices;	     /* struct choice *, listed when first asked for */
	const struct choice *chosen; /* NULL keeps everything */
	GHashTable *functions;	     /* the symbols that it keeps, found when first asked for */
};

struct c2c_filter *c2c_filter_new(const struct c2c_hists *hists)
{
	struct c2c_filter *filter = g_new0(struct c2c_filter, 1);

	filter->hists = hists;
	return filter;
}

static void choose(struct c2c_filter *filter, const struct choice *choice)
{
	filter->chosen = choice;
	g_clear_pointer(&filter->functions, g_hash_table_unref);
}

void c2c_filter_free(struct c2c_filter *filter)
{
	choose(filter, NULL);
	g_clear_pointer(&filter->choices, g_ptr_array_unref);
	g_free(filter);
}

static void free_choice(void *choice)
{
	g_free(((struct choice *)choice)->label);
	g_free(choice);
}

/* The choice that @known has for @key. A new one has no label yet. */
static struct choice *choice_for(struct c2c_filter *filter, GHashTable *known, const void *key)
{
	struct choice *choice = g_hash_table_lookup(known, key);

	if (!choice) {
		choice = g_new0(struct choice, 1);
		g_hash_table_insert(known, (void *)key, choice);
		g_ptr_array_add(filter->choices, choice);
	}
	return choice;
}

static void count_processes(struct c2c_filter *filter, const struct c2c_line *line,
			    GHashTable *known)
{
	struct choice *choice = NULL;

	for (size_t i = 0; i < line->nr_accesses; i++) {
		const struct access *access = &line->accesses[i];

		if (!choice || choice->pid != access->pid)
			choice = choice_for(filter, known, GINT_TO_POINTER(access->pid));
		if (choice->samples++)
			continue;
		choice->pid = access->pid;
		choice->label = g_strdup_printf(
			"process %d %s", access->pid,
			c2c_hists_thread_name(filter->hists, access->pid, access->time) ?: "");
		g_strchomp(choice->label);
	}
}

static void count_objects(struct c2c_filter *filter, const struct c2c_line *line, GHashTable *known)
{
	for (size_t i = 0; i < line->nr_rows; i++) {
		const struct c2c_row *row = &line->rows[i];
		struct choice *choice = choice_for(filter, known, code_object(row->code));

		choice->samples += row->nr_members;
		choice->object = code_object(row->code);
		if (!choice->label)
			choice->label = g_strconcat("object ", choice->object, NULL);
	}
}

/* Processes, then objects; the busiest first. */
static int compare_choices(const void *left, const void *right)
{
	const struct choice *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(a->object != NULL, b->object != NULL) ?: COMPARE(b->samples, a->samples);
}

static void list_choices(struct c2c_filter *filter)
{
	const struct c2c_hists *hists = filter->hists;
	const struct c2c_coalesce *coalesce = &filter->hists->coalesce;
	/* Otherwise a row may mix objects. */
	bool has_objects = c2c_coalesce_has(coalesce, COALESCE_IADDR) ||
			   c2c_coalesce_has(coalesce, COALESCE_DSO);
	g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) objects = g_hash_table_new(g_str_hash, g_str_equal);

	dialog_say_busy("Listing processes and objects", hists->nr_lines);
	filter->choices = g_ptr_array_new_with_free_func(free_choice);
	for (size_t i = 0; i < hists->nr_lines; i++) {
		count_processes(filter, &hists->lines[i], processes);
		if (has_objects)
			count_objects(filter, &hists->lines[i], objects);
	}
	g_ptr_array_sort(filter->choices, compare_choices);
}

void c2c_filter_apply(const struct c2c_filter *filter, struct hist_browser *browser)
{
	hist_browser_set_filter(browser, filter->chosen ? filter->chosen->label : NULL);
}

void c2c_filter_ask(struct c2c_filter *filter, struct hist_browser *browser)
{
	g_autoptr(GPtrArray) labels = g_ptr_array_new();
	guint index = 0;

	if (!filter->choices)
		list_choices(filter);
	g_ptr_array_add(labels, "everything");
	for (guint i = 0; i < filter->choices->len; i++) {
		const struct choice *choice = filter->choices->pdata[i];

		if (choice == filter->chosen)
			index = labels->len;
		g_ptr_array_add(labels, choice->label);
	}
	if (!dialog_choose("Show only", labels, &index))
		return;
	choose(filter, index ? filter->choices->pdata[index - 1] : NULL);
	c2c_filter_apply(filter, browser);
}

void c2c_filter_select(struct c2c_filter *filter, struct hist_browser *browser,
		       const void *const *path, size_t depth)
{
	if (hist_browser_select(browser, path, depth))
		return;
	choose(filter, NULL);
	c2c_filter_apply(filter, browser);
	hist_browser_select(browser, path, depth);
	hist_browser_say(browser, "The filter hid this row, and is off now");
}

bool c2c_filter_keeps_row(const struct c2c_filter *filter, const struct c2c_row *row)
{
	if (!filter->chosen)
		return true;
	if (filter->chosen->object)
		return g_str_equal(filter->chosen->object, code_object(row->code));
	for (u32 i = 0; i < row->nr_members; i++) {
		if (row->line->accesses[row->members[i]].pid == filter->chosen->pid)
			return true;
	}
	return false;
}

bool c2c_filter_keeps_line(const struct c2c_filter *filter, const struct c2c_line *line)
{
	for (size_t i = 0; filter->chosen && i < line->nr_rows; i++) {
		if (c2c_filter_keeps_row(filter, &line->rows[i]))
			return true;
	}
	return !filter->chosen;
}

static void find_functions(struct c2c_filter *filter)
{
	const struct c2c_hists *hists = filter->hists;

	filter->functions = g_hash_table_new(NULL, NULL);
	for (size_t i = 0; i < hists->nr_lines; i++) {
		for (size_t j = 0; j < hists->lines[i].nr_rows; j++) {
			const struct c2c_row *row = &hists->lines[i].rows[j];

			if (row->code->symbol && c2c_filter_keeps_row(filter, row))
				g_hash_table_add(filter->functions,
						 (void *)code_function(row->code));
		}
	}
}

bool c2c_filter_keeps_function(struct c2c_filter *filter, const struct function *function)
{
	if (!filter->chosen)
		return true;
	if (!filter->functions)
		find_functions(filter);
	return g_hash_table_contains(filter->functions, function);
}
