/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Leads the user between the views of a report. Each is made when first shown, and then kept. */
#include "ui/browsers/c2c-browser.h"

#include "ui/browsers/dialog.h"
#include "ui/browsers/profile.h"
#include "ui/callchain-view.h"
#include "ui/stdio/print.h"
#include "util/evidence/waits.h"
#include "util/views/c2c/hists.h"

#define MAX_PROSE_WIDTH 100

struct c2c_jump c2c_browse_line(void *context, const struct c2c_line *line)
{
	struct c2c_browser *browser = context;
	struct c2c_details_view *view = g_hash_table_lookup(browser->details, line);

	if (!view) {
		view = c2c_details_view_new(browser, line);
		g_hash_table_insert(browser->details, (void *)line, view);
	}
	return c2c_details_view_run(view);
}

void c2c_add_chains(const struct c2c_browser *browser, struct hist_node *parent,
		    const struct c2c_line *line, const struct c2c_row *row)
{
	struct stacks *stacks = browser->hists->stacks;
	AUTO(call_tree_free)
	struct call_tree *tree =
		row ? call_tree_of_row(stacks, row) : call_tree_of_line(stacks, line);
	g_autoptr(GPtrArray) chains = callchain_rows(tree, call_period_of_line(line));

	hist_node_add_chains(parent, chains);
}

const void *c2c_selected_row(struct hist_browser *table)
{
	const struct hist_node *node = hist_browser_selected(table);

	while (node && node->text)
		node = node->parent;
	return node ? node->row : NULL;
}

void c2c_explain(const struct findings *findings, const struct finding *finding, const char *name)
{
	g_autofree char *title = g_strconcat(name, " explained", NULL);
	g_autofree char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	explain_print_finding(out, findings, finding,
			      CLAMP(terminal_width(), MIN_PICTURE_WIDTH, MAX_PROSE_WIDTH));
	fclose(out);
	dialog_show_lines(title, text);
}

static void browse_profile(void *context, const struct code *code)
{
	profile_link_open(((struct c2c_browser *)context)->profile, code);
}

static u64 place_in_lock_caller(void *analysis, const struct access *access)
{
	const struct code *taker = analysis_lock_taker(analysis, access);

	/* Within the call, which ends where it returns to. */
	return taker && taker->mode == access->mode ? taker->ip - 1 : access->ip;
}

/* The line of @hists that shows the same memory as @line, which may be NULL. */
static const struct c2c_line *line_in(const struct c2c_hists *hists, const struct c2c_line *line)
{
	for (size_t i = 0; line && i < hists->nr_lines; i++) {
		if (hists->lines[i].id == line->id)
			return &hists->lines[i];
	}
	return NULL;
}

static void switch_views(struct c2c_browser *browser)
{
	const struct c2c_function_view_args function_args = {
		.hists = browser->view.hists,
		.has_waits = browser->has_waits,
		.full_symbols = &browser->full_symbols,
		.filter = browser->filter,
		.analysis = browser->analysis,
		.notes = browser->notes,
		.browse_line = c2c_browse_line,
		.browse_profile = browse_profile,
		.context = browser,
	};
	struct c2c_function_view_args callers_args = function_args;
	struct c2c_cacheline_view *lines = c2c_cacheline_view_new(browser);
	struct c2c_function_view *functions = NULL, *callers = NULL;
	struct c2c_wait_view *waits = NULL;
	enum c2c_screen previous = SCREEN_LINES;
	AUTO(c2c_hists_free) struct c2c_hists *recoded = NULL;
	struct c2c_jump jump = { .screen = SCREEN_LINES };

	callers_args.of_lock_callers = true;
	while (jump.screen != SCREEN_CALLER) {
		previous = jump.screen == SCREEN_WAITS ? previous : jump.screen;
		if (jump.screen == SCREEN_WAITS) {
			waits = waits ?: c2c_wait_view_new(browser);
			jump = c2c_wait_view_run(waits);
			jump.screen = jump.screen ?: previous;
		} else if (jump.screen == SCREEN_LINES) {
			jump = c2c_cacheline_view_run(lines, jump);
		} else if (jump.screen == SCREEN_FUNCTIONS) {
			functions = functions ?: c2c_function_view_new(&function_args);
			jump = c2c_function_view_run(functions, jump);
		} else {
			recoded = recoded
					  ?: c2c_hists_recode(browser->hists, place_in_lock_caller,
							      browser->analysis);
			callers_args.hists = recoded;
			callers = callers ?: c2c_function_view_new(&callers_args);
			jump = c2c_function_view_run(callers, jump);
			jump.line = line_in(browser->hists, jump.line);
		}
	}
	g_hash_table_remove_all(browser->details); /* some show the recoded lines */
	g_clear_pointer(&waits, c2c_wait_view_free);
	g_clear_pointer(&callers, c2c_function_view_free);
	g_clear_pointer(&functions, c2c_function_view_free);
	c2c_cacheline_view_free(lines);
}

bool c2c_browse(const struct c2c_browser_args *args, GError **error)
{
	struct c2c_browser browser = { .hists = args->view.hists,
				       .view = args->view,
				       .full_symbols = args->view.full_symbols,
				       .annotate = args->annotate,
				       .analysis = args->analysis,
				       .has_waits = session_has_waits(args->session),
				       .notes = args->session->notes };

	if (!terminal_open(error))
		return false;
	/* The analysis may scan again, and the bar of the first scan would be drawn over a view. */
	args->session->progress = (struct progress){ 0 };
	/* The columns give whole names, and the screen's width decides where they are cut. */
	browser.view.full_symbols = true;
	browser.view.user_lines = args->analysis;
	browser.filter = c2c_filter_new(args->view.hists);
	browser.details =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)c2c_details_view_free);
	browser.profile = profile_link_new(args->session);
	switch_views(&browser);
	terminal_close();
	profile_link_free(browser.profile);
	g_hash_table_unref(browser.details);
	c2c_filter_free(browser.filter);
	return true;
}
