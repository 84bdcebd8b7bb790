/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/browsers/profile.h"

#include "ui/browsers/dialog.h"
#include "ui/browsers/hist-browser.h"
#include "ui/callchain-view.h"
#include "util/base/text.h"

#define LEVELS_COLUMN "levels"

/* One table. It keeps its cursor and folds while another is shown. */
struct page {
	const struct profile_table *table;
	struct hist_browser *browser;
	GArray *keys; /* struct column */
};

struct pages {
	struct hist_view view;
	GString *levels_title;
	GPtrArray *pages;
	bool full_names;
};

struct profile_link {
	struct session *session;
	struct profile *profile;
	struct pages *pages;
};

static void add_blocks(const struct profile_table *table, struct hist_node *parent)
{
	for (guint i = 0; i < table->blocks->len; i++)
		hist_node_add(parent, &g_array_index(table->blocks, struct profile_block, i),
			      false);
}

static void add_chains(const struct profile_row *row, struct hist_node *parent)
{
	AUTO(call_tree_free) struct call_tree *tree = profile_row_chains(row, 0);
	g_autoptr(GPtrArray) chains = callchain_rows(tree, row->table->members->period);

	hist_node_add_chains(parent, chains);
}

static void add_shown(const struct profile *profile, const GPtrArray *rows,
		      struct hist_node *parent)
{
	guint count = profile_count_shown(rows);

	for (guint i = 0; i < count; i++) {
		const struct profile_row *row = rows->pdata[i];

		hist_node_add(parent, row, row->rows || row->chains);
	}
	if (!count && parent->row) {
		g_autofree char *text =
			g_strdup_printf("no entry >= %.2f%%", profile->percent_limit);

		hist_node_add_text(parent, NULL, text);
	}
}

static void add_rows(void *context, struct hist_node *parent)
{
	const struct profile_table *table = ((const struct page *)context)->table;
	const struct profile_row *row = parent->row;

	if (table->profile->view == PROFILE_BLOCKS)
		add_blocks(table, parent);
	else if (row && row->chains)
		add_chains(row, parent);
	else
		add_shown(table->profile, row ? row->rows : table->rows, parent);
}

static bool handle(void *context, enum request request)
{
	const struct page *page = context;
	g_autofree char *statistics = NULL;

	if (request != REQUEST_BRANCH_KINDS)
		return false;
	statistics = profile_branch_statistics(page->table->profile);
	dialog_show_lines("Branch Statistics", statistics);
	return true;
}

static void format_level(const struct column *column G_GNUC_UNUSED, const void *data,
			 const void *context, GString *cell)
{
	const struct profile_row *row = data;
	const struct page *page = context;
	size_t first = cell->len;

	for (guint i = 0; i < page->keys->len; i++) {
		const struct column *key = column_at(page->keys, i);
		size_t start;

		if (page->table->profile->order.levels[i] != row->level)
			continue;
		start = g_string_append(cell, cell->len > first ? "  " : "")->len;
		key->format(key, row, page->table, cell);
		g_string_erase(cell, (gssize)start, (gssize)strspn(cell->str + start, " "));
	}
}

/* "mem-loads" for "cpu/mem-loads,ldlat=30/P": the title has the whole name. */
static char *short_name(const char *event)
{
	const char *term = strchr(event, '/');
	size_t length = term ? strcspn(term + 1, ",/") : 0;

	return length ? g_strndup(term + 1, length) : g_strdup(event);
}

static GArray *figure_columns(const struct profile_table *table, struct profile_figures figures)
{
	GArray *columns = profile_figure_columns(table, figures);

	for (guint i = 0; i < columns->len; i++) {
		struct column *column = column_at(columns, i);

		if (table->nr_members == 1) {
			column->title[1] = g_steal_pointer(&column->title[0]);
			column->span = 0;
		} else if (text_width(column->title[1]) > column->width) {
			g_autofree char *name = short_name(column->title[1]);

			column->title[1] = g_string_chunk_insert_const(table->profile->names, name);
			column->width = MAX(column->width, text_width(name));
		}
	}
	return columns;
}

static GArray *block_columns(void)
{
	static const char *const names[] = { "range", "object" };
	GArray *columns = profile_block_columns();

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		column_find(columns, names[i])->width = 0;
		column_find(columns, names[i])->flags |= COLUMN_LEFT;
	}
	return columns;
}

static void add_columns(struct page *page, struct profile_figures figures, const char *levels_title)
{
	const struct profile *profile = page->table->profile;
	const struct column levels = { .name = LEVELS_COLUMN,
				       .title = { NULL, levels_title },
				       .flags = COLUMN_LEFT | COLUMN_IDENTITY | COLUMN_KEY,
				       .format = format_level };

	if (profile->view == PROFILE_BLOCKS) {
		hist_browser_add_columns(page->browser, block_columns(), page->table, NULL);
		return;
	}
	hist_browser_add_columns(page->browser, figure_columns(page->table, figures), page->table,
				 NULL);
	if (profile->hierarchy)
		hist_browser_add_columns(
			page->browser,
			g_array_append_val(g_array_new(false, false, sizeof(levels)), levels), page,
			NULL);
	else
		hist_browser_add_columns(page->browser, profile_key_columns(profile), page->table,
					 NULL);
}

/* NULL if it has rows. */
static const char *why_empty(const struct profile_table *table)
{
	const struct profile *profile = table->profile;

	if (profile->view == PROFILE_BLOCKS ? table->blocks->len : profile_count_shown(table->rows))
		return NULL;
	return profile->percent_limit ? "no entry reaches the --percent-limit"
				      : "there are no entries; ! shows the notes on this recording";
}

static struct page *page_new(struct pages *pages, const struct profile_table *table,
			     struct profile_figures figures)
{
	struct page *page = g_new(struct page, 1);
	g_autofree char *heading = profile_table_heading(table);
	g_autofree char *title = g_strdup_printf("%s, Event count (approx.): %" PRIu64, heading,
						 profile_table_sum(table).period);

	page->table = table;
	page->keys = profile_key_columns(table->profile);
	page->browser = hist_browser_new(&pages->view, page, table->profile->session->notes);
	hist_browser_set_title(page->browser, title, NULL);
	hist_browser_set_footer(page->browser, why_empty(table));
	hist_browser_share_full_names(page->browser, &pages->full_names);
	add_columns(page, figures, pages->levels_title->str);
	return page;
}

static void page_free(void *data)
{
	struct page *page = data;

	hist_browser_free(page->browser);
	g_array_unref(page->keys);
	g_free(page);
}

/* @profile has a table. @way_out is REQUEST_QUIT or REQUEST_BACK. */
static struct pages *pages_new(const struct profile *profile, struct profile_figures figures,
			       enum request way_out)
{
	struct pages *pages = g_new0(struct pages, 1);
	g_autofree char *statistics = profile_branch_statistics(profile);

	pages->view = (struct hist_view){
		.requests = BIT(way_out) | (statistics ? BIT(REQUEST_BRANCH_KINDS) : 0) |
			    (profile->tables->len > 1 ? BIT(REQUEST_NEXT_EVENT) : 0),
		.tree_column = profile->hierarchy ? LEVELS_COLUMN : NULL,
		.add_rows = add_rows,
		.handle = handle,
	};
	pages->levels_title = g_string_new(NULL);
	profile_append_levels(profile, pages->levels_title);
	pages->pages = g_ptr_array_new_with_free_func(page_free);
	for (guint i = 0; i < profile->tables->len; i++)
		g_ptr_array_add(pages->pages, page_new(pages, profile->tables->pdata[i], figures));
	return pages;
}

static void pages_free(struct pages *pages)
{
	g_ptr_array_unref(pages->pages);
	g_string_free(pages->levels_title, true);
	g_free(pages);
}

static const struct page *page_at(const struct pages *pages, guint index)
{
	return pages->pages->pdata[index];
}

static void pages_run(const struct pages *pages, guint index)
{
	while (hist_browser_run(page_at(pages, index)->browser) == REQUEST_NEXT_EVENT)
		index = (index + 1) % pages->pages->len;
}

bool profile_browse(const struct profile *profile, struct profile_figures figures, GError **error)
{
	struct pages *pages;

	if (!terminal_open(error))
		return false;
	pages = pages_new(profile, figures, REQUEST_QUIT);
	pages_run(pages, 0);
	pages_free(pages);
	terminal_close();
	return true;
}

struct profile_link *profile_link_new(struct session *session)
{
	struct profile_link *link = g_new0(struct profile_link, 1);

	link->session = session;
	return link;
}

void profile_link_free(struct profile_link *link)
{
	g_clear_pointer(&link->pages, pages_free);
	g_clear_pointer(&link->profile, profile_free);
	g_free(link);
}

static bool has_watchpoints(const struct recording *recording)
{
	for (unsigned int i = 0; i < recording->nr_events; i++) {
		if (recording->events[i]->attr.type == PERF_TYPE_BREAKPOINT)
			return true;
	}
	return false;
}

/* Their traps show where the recorder looked, and not where the time went. */
static void drop_watchpoints(GPtrArray *tables)
{
	for (guint i = tables->len; i-- > 0 && tables->len > 1;) {
		const struct profile_table *table = tables->pdata[i];

		if (table->members->event->attr.type == PERF_TYPE_BREAKPOINT)
			g_ptr_array_remove_index(tables, i);
	}
}

/* False if there is nothing to show; the user then knows why. */
static bool load_profile(struct profile_link *link)
{
	const struct profile_options options = { .sort = "symbol,dso",
						 .group = has_watchpoints(link->session->recording)
								  ? CHOICE_NO
								  : CHOICE_YES,
						 .branches = CHOICE_NO };
	struct dialog_wait wait = dialog_wait_start("Reading the whole run");
	struct progress before = link->session->progress;
	g_autoptr(GError) error = NULL;

	if (!link->profile) {
		link->session->progress = dialog_wait_progress(&wait);
		link->profile = profile_new(link->session, &options, &error);
		link->session->progress = before;
		if (link->profile)
			drop_watchpoints(link->profile->tables);
	}
	if (link->profile && link->profile->tables->len)
		return true;
	if (link->profile)
		fail(&error, "the recording holds a hardware trace, but no samples");
	dialog_show_error("No profile", error);
	return false;
}

static bool select_function(const struct page *page, const struct code *code)
{
	const struct profile_spot wanted = { .code = code };

	for (guint i = 0; i < page->table->rows->len; i++) {
		const struct profile_row *row = page->table->rows->pdata[i];

		if (!spot_compare(&page->table->profile->order, 0, &row->spot, &wanted))
			return hist_browser_select(page->browser, &(const void *){ row }, 1);
	}
	return false;
}

void profile_link_open(struct profile_link *link, const struct code *code)
{
	guint count, first;

	if (!load_profile(link))
		return;
	if (!link->pages)
		link->pages = pages_new(link->profile, (struct profile_figures){ 0 }, REQUEST_BACK);
	first = count = link->pages->pages->len;
	for (guint i = count; code && i--;) {
		if (select_function(page_at(link->pages, i), code))
			first = i;
	}
	if (code && first == count)
		hist_browser_say(page_at(link->pages, 0)->browser,
				 "No sample fell in that function");
	pages_run(link->pages, first == count ? 0 : first);
}
