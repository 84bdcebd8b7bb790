/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The wait view, in the shape of the function view: waiter, holder, lock. */
#include "ui/browsers/c2c-browser.h"
#include "ui/browsers/dialog.h"
#include "ui/finding-words.h"

enum level {
	WAITER,
	HOLDER,
	LOCK,
};

struct entry {
	enum level level;
	const char *name;
	const char *remark; /* a source line, or the kind of lock; or NULL */
	double seconds;
	const struct finding *finding; /* of a lock */
	GPtrArray *children;	       /* struct entry *, the longest first */
};

struct c2c_wait_view {
	struct c2c_browser *browser;
	struct findings *findings;
	struct entry *root;
	struct hist_browser *table;
	struct c2c_jump departure;
};

static void entry_free(void *data)
{
	struct entry *entry = data;

	g_ptr_array_unref(entry->children);
	g_free(entry);
}

static struct entry *entry_new(struct entry model)
{
	model.children = g_ptr_array_new_with_free_func(entry_free);
	return g_memdup2(&model, sizeof(model));
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(b->seconds, a->seconds);
}

/* Adds the time of @model to the child of @parent that is like it, which it returns. */
static struct entry *add_time(struct entry *parent, struct entry model)
{
	struct entry *entry = NULL;

	for (guint i = 0; !entry && i < parent->children->len; i++) {
		struct entry *child = parent->children->pdata[i];

		if (child->finding == model.finding && !strcmp(child->name, model.name))
			entry = child;
	}
	if (entry)
		entry->seconds += model.seconds;
	else
		g_ptr_array_add(parent->children, entry = entry_new(model));
	g_ptr_array_sort(parent->children, compare_entries);
	return entry;
}

static const char *top_source(const struct finding_wait_site *sites, size_t count,
			      const char *function)
{
	for (size_t i = 0; i < count; i++) {
		if (!g_strcmp0(sites[i].function, function))
			return sites[i].source;
	}
	return NULL;
}

static void add_lock(struct entry *root, const struct finding *finding)
{
	const struct finding_wait *wait = finding->wait;

	for (size_t i = 0; i < wait->nr_pairs; i++) {
		const struct finding_wait_pair *pair = &wait->pairs[i];
		double seconds = pair->share * wait->seconds;
		const struct entry path[] = {
			{ WAITER, pair->waiter,
			  top_source(wait->waiters, wait->nr_waiters, pair->waiter),
			  .seconds = seconds },
			{ HOLDER, pair->holder ?: "(holder not seen)",
			  top_source(wait->holders, wait->nr_holders, pair->holder),
			  .seconds = seconds },
			{ LOCK, finding->title, wait->kind, seconds, .finding = finding },
		};
		struct entry *entry = root;

		for (size_t level = 0; level < G_N_ELEMENTS(path); level++)
			entry = add_time(entry, path[level]);
	}
}

static void add_rows(void *context, struct hist_node *parent)
{
	const struct entry *entry = parent->row ?: ((struct c2c_wait_view *)context)->root;

	for (guint i = 0; i < entry->children->len; i++) {
		const struct entry *child = entry->children->pdata[i];

		hist_node_add(parent, child, child->level != LOCK);
	}
}

/* The selected lock, or the first under the selected function; NULL if there are no rows. */
static const struct finding *selected_lock(const struct c2c_wait_view *view)
{
	const struct entry *entry = c2c_selected_row(view->table);

	while (entry && entry->level != LOCK)
		entry = entry->children->pdata[0];
	return entry ? entry->finding : NULL;
}

static const struct c2c_line *line_of(const struct c2c_hists *hists, const struct finding *lock)
{
	for (size_t i = 0; lock->samples && i < hists->nr_lines; i++) {
		if (hists->lines[i].address == lock->lines[0])
			return &hists->lines[i];
	}
	return NULL;
}

static bool handle(void *context, enum request request)
{
	struct c2c_wait_view *view = context;
	const struct finding *lock = selected_lock(view);

	if (request == REQUEST_BACK)
		return false;
	if (!lock)
		return true;
	if (request == REQUEST_EXPLAIN) {
		c2c_explain(view->findings, lock, lock->title);
		return true;
	}
	view->departure.line = line_of(view->browser->hists, lock);
	if (view->departure.line)
		view->departure.screen = SCREEN_LINES;
	else
		hist_browser_say(view->table, "This lock's own cache line is not in the table");
	return !view->departure.line;
}

static const struct hist_view wait_view = {
	.requests = BIT(REQUEST_EXPLAIN) | BIT(REQUEST_GO_TO_LINE) | BIT(REQUEST_BACK),
	.opens = REQUEST_EXPLAIN,
	.tree_column = "function",
	.add_rows = add_rows,
	.handle = handle,
};

static double share_value(const struct column *column G_GNUC_UNUSED, const void *row,
			  const void *context)
{
	double whole = ((const struct findings *)context)->thread_time->on_locks;

	return whole > 0 ? 100 * ((const struct entry *)row)->seconds / whole : 0;
}

static void format_share(const struct column *column, const void *row, const void *context,
			 GString *cell)
{
	if (((const struct entry *)row)->level == WAITER)
		cell_percent(cell, share_value(column, row, context));
}

static void format_seconds(const struct column *column G_GNUC_UNUSED, const void *row,
			   const void *context G_GNUC_UNUSED, GString *cell)
{
	cell_fixed(cell, ((const struct entry *)row)->seconds, 3);
}

static void format_name(const struct column *column G_GNUC_UNUSED, const void *row,
			const void *context G_GNUC_UNUSED, GString *cell)
{
	const struct entry *entry = row;

	g_string_append(cell, entry->name);
	if (entry->remark)
		g_string_append_printf(cell, entry->level == LOCK ? " (%s)" : "  %s",
				       entry->remark);
}

static GArray *wait_columns(void)
{
	static const struct column all[] = {
		{ "share",
		  { "Asleep", "%" },
		  .width = 7,
		  .flags = COLUMN_KEY | COLUMN_HEAT,
		  .format = format_share,
		  .value = share_value },
		{ "seconds",
		  { NULL, "Seconds" },
		  .width = 9,
		  .flags = COLUMN_KEY,
		  .format = format_seconds,
		  .value = share_value },
		{ "function",
		  { NULL, "Waiting function / Holding function / Lock" },
		  .flags = COLUMN_LEFT | COLUMN_IDENTITY | COLUMN_KEY,
		  .format = format_name },
	};

	return g_array_append_vals(g_array_new(false, false, sizeof(*all)), all, G_N_ELEMENTS(all));
}

struct c2c_wait_view *c2c_wait_view_new(struct c2c_browser *browser)
{
	struct c2c_wait_view *view = g_new0(struct c2c_wait_view, 1);

	dialog_say_busy("Finding the locks", SIZE_MAX);
	view->browser = browser;
	view->findings = analysis_findings(browser->analysis, MAX_FINDINGS, 0);
	view->root = entry_new((struct entry){ 0 });
	for (size_t i = 0; i < view->findings->nr_findings; i++) {
		if (view->findings->findings[i].wait)
			add_lock(view->root, &view->findings->findings[i]);
	}
	view->table = hist_browser_new(&wait_view, view, browser->notes);
	hist_browser_set_title(view->table, "Lock Waits Table", "Asleep %");
	hist_browser_share_full_names(view->table, &browser->full_symbols);
	hist_browser_add_columns(view->table, wait_columns(), view->findings, NULL);
	if (!view->findings->thread_time)
		hist_browser_set_footer(
			view->table, "this recording has no waits; 'perf-c2c record' notes them");
	else if (!view->root->children->len)
		hist_browser_set_footer(
			view->table,
			"no thread slept long on a lock; 'perf-c2c explain' lists other waits");
	return view;
}

void c2c_wait_view_free(struct c2c_wait_view *view)
{
	hist_browser_free(view->table);
	entry_free(view->root);
	findings_free(view->findings);
	g_free(view);
}

struct c2c_jump c2c_wait_view_run(struct c2c_wait_view *view)
{
	view->departure = (struct c2c_jump){ .screen = SCREEN_CALLER };
	hist_browser_run(view->table);
	return view->departure;
}
