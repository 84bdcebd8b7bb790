/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state of a hist_browser, and its key loop. */
#include "ui/browsers/dialog.h"
#include "ui/browsers/hist-browser/private.h"
#include "util/base/text.h"

/* The requests from @first to @last. */
#define REQUESTS(first, last) (BIT((last) + 1) - BIT(first))

static void add_rows(void *context, struct hist_node *parent)
{
	struct hist_browser *browser = context;

	if (browser->is_working)
		browser->view->finish_work(browser->context);
	browser->view->add_rows(browser->context, parent);
	browser->folds |= parent->depth > 0;
	for (guint i = 0; !browser->folds && i < parent->children->len; i++)
		browser->folds = ((struct hist_node *)parent->children->pdata[i])->foldable;
}

static void arrange(void *context, GPtrArray *nodes)
{
	struct hist_browser *browser = context;
	guint nr_kept = 0;

	for (guint i = 0; i < nodes->len; i++) {
		struct hist_node *node = nodes->pdata[i];

		if (node->text || !browser->view->keeps ||
		    browser->view->keeps(browser->context, node->row))
			nodes->pdata[nr_kept++] = node;
	}
	g_ptr_array_set_size(nodes, (int)nr_kept);
	hist_sort_nodes(browser, nodes);
}

struct hist_browser *hist_browser_new(const struct hist_view *view, void *context,
				      const struct notes *notes)
{
	struct hist_browser *browser = g_new(struct hist_browser, 1);

	*browser = (struct hist_browser){
		.view = view,
		.requests = view->requests,
		.context = context,
		.notes = notes,
		.tree = { .add_rows = add_rows,
			  .arrange = arrange,
			  .enters = hist_search_enters,
			  .context = browser },
		.visible = g_ptr_array_new(),
		.wanted = g_string_new(NULL),
	};
	hist_layout_init(&browser->layout);
	return browser;
}

void hist_browser_free(struct hist_browser *browser)
{
	hist_tree_clear(&browser->tree);
	hist_layout_release(&browser->layout);
	g_ptr_array_unref(browser->visible);
	g_string_free(browser->wanted, true);
	g_free(browser->title);
	g_free(browser->default_order);
	g_free(browser->footer);
	g_free(browser->filter);
	g_free(browser->column_to_reveal);
	g_free(browser->sort_column);
	g_free(browser->message);
	g_free(browser);
}

void hist_browser_offer(struct hist_browser *browser, enum request request)
{
	browser->requests |= BIT(request);
}

void hist_browser_set_working(struct hist_browser *browser, bool is_working)
{
	browser->is_working = is_working;
}

static void set_text(char **text, const char *value)
{
	g_free(*text);
	*text = g_strdup(value);
}

void hist_browser_set_title(struct hist_browser *browser, const char *title, const char *order)
{
	set_text(&browser->title, title);
	set_text(&browser->default_order, order);
}

void hist_browser_set_footer(struct hist_browser *browser, const char *text)
{
	g_free(browser->footer);
	browser->footer = text ? g_strconcat("Note: ", text, NULL) : NULL;
}

void hist_browser_add_columns(struct hist_browser *browser, GArray *columns, const void *context,
			      const char *before)
{
	hist_layout_add(&browser->layout, columns, context, before);
	browser->columns_surveyed = false;
}

void hist_browser_clear_columns(struct hist_browser *browser)
{
	hist_layout_clear(&browser->layout);
}

void hist_browser_reveal_column(struct hist_browser *browser, const char *name)
{
	set_text(&browser->column_to_reveal, name);
}

void hist_browser_share_full_names(struct hist_browser *browser, bool *full)
{
	browser->full_names = full;
}

void hist_browser_say(struct hist_browser *browser, const char *format, ...)
{
	va_list args;

	g_free(browser->message);
	va_start(args, format);
	browser->message = text_escape_vprintf(format, args);
	va_end(args);
}

/* Keeps the cursor on a visible row. */
static void settle(struct hist_browser *browser)
{
	browser->cursor = hist_tree_nearest(&browser->tree, browser->cursor ?: &browser->tree.root);
}

void hist_browser_rearrange(struct hist_browser *browser)
{
	if (browser->tree.root.children)
		dialog_say_busy("Arranging the rows", browser->tree.root.children->len);
	hist_tree_rearrange(&browser->tree);
	g_ptr_array_set_size(browser->visible, 0);
	if (browser->cursor)
		settle(browser);
}

void hist_browser_set_filter(struct hist_browser *browser, const char *label)
{
	if (!g_strcmp0(label, browser->filter))
		return;
	set_text(&browser->filter, label);
	hist_browser_rearrange(browser);
}

const struct hist_node *hist_browser_selected(struct hist_browser *browser)
{
	settle(browser);
	return browser->cursor;
}

void hist_browser_go_to(struct hist_browser *browser, struct hist_node *node)
{
	guint y;

	for (struct hist_node *above = node->parent; above; above = above->parent)
		above->unfolded = true;
	browser->cursor = node;
	/* The screen stays still if the row is on it. */
	browser->cursor_y =
		g_ptr_array_find(browser->visible, node, &y) ? (int)y : terminal_height() / 3;
}

static struct hist_node *find_child(struct hist_tree *tree, struct hist_node *parent,
				    const void *row)
{
	const GPtrArray *children = hist_tree_children(tree, parent);

	for (guint i = 0; i < children->len; i++) {
		if (((struct hist_node *)children->pdata[i])->row == row)
			return children->pdata[i];
	}
	return NULL;
}

bool hist_browser_select(struct hist_browser *browser, const void *const *path, size_t depth)
{
	struct hist_node *node = &browser->tree.root;

	for (size_t i = 0; node && i < depth; i++)
		node = find_child(&browser->tree, node, path[i]);
	if (node)
		hist_browser_go_to(browser, node);
	return node;
}

u64 hist_browser_offers(const struct hist_browser *browser)
{
	const struct hist_view *view = browser->view;
	u64 offered = browser->requests | REQUESTS(REQUEST_UP, REQUEST_RIGHT) |
		      REQUESTS(REQUEST_REDRAW, REQUEST_QUIT_ALL);

	if (browser->cursor)
		offered |= REQUESTS(REQUEST_SEARCH, REQUEST_PREVIOUS_MATCH);
	if (browser->full_names)
		offered |= BIT(REQUEST_FULL_NAMES);
	if (view->opens)
		offered |= BIT(REQUEST_OPEN);
	if (browser->folds)
		offered |= REQUESTS(REQUEST_OPEN, REQUEST_FOLD_ALL);
	if (browser->layout.columns->len)
		offered |= BIT(REQUEST_HEADINGS);
	if (browser->cursor && browser->layout.columns->len && !view->fixed_order)
		offered |= REQUESTS(REQUEST_SORT_MENU, REQUEST_REVERSE);
	if (browser->nr_notes)
		offered |= BIT(REQUEST_NOTES);
	return view->is_dialog ? offered : offered | BIT(REQUEST_HELP);
}

/* Moves the cursor by @count rows, or as far as there are any. Returns by how many. */
static int move(struct hist_browser *browser, int count)
{
	int moved = 0;

	for (; moved != count; moved += count > 0 ? 1 : -1) {
		struct hist_node *node = (count > 0 ? hist_tree_next : hist_tree_previous)(
			&browser->tree, browser->cursor, WALK_VISIBLE);

		if (!node)
			break;
		browser->cursor = node;
	}
	return moved;
}

static void collapse(struct hist_browser *browser)
{
	struct hist_node *node = browser->cursor;

	if (!(node->foldable && node->unfolded) && node->depth > 1)
		hist_browser_go_to(browser, node->parent);
	browser->cursor->unfolded = false;
}

/* The requests that need a row under the cursor. */
static void serve_on_row(struct hist_browser *browser, enum request request)
{
	switch (request) {
	case REQUEST_OPEN:
	case REQUEST_FOLD:
		browser->cursor->unfolded = !browser->cursor->unfolded;
		break;
	case REQUEST_COLLAPSE:
		collapse(browser);
		break;
	case REQUEST_UNFOLD_ALL:
	case REQUEST_FOLD_ALL:
		hist_tree_fold_all(&browser->tree, request == REQUEST_UNFOLD_ALL);
		break;
	case REQUEST_UP:
	case REQUEST_DOWN:
		browser->cursor_y += move(browser, request == REQUEST_UP ? -1 : 1);
		break;
	case REQUEST_PAGE_UP:
	case REQUEST_PAGE_DOWN:
		move(browser, request == REQUEST_PAGE_UP ? -browser->page : browser->page);
		break;
	case REQUEST_FIRST:
		browser->cursor = NULL;
		break;
	case REQUEST_LAST:
		browser->cursor = hist_tree_last(&browser->tree, WALK_VISIBLE);
		break;
	case REQUEST_SEARCH:
		hist_search_ask(browser);
		break;
	case REQUEST_NEXT_MATCH:
	case REQUEST_PREVIOUS_MATCH:
		hist_search_again(browser, request == REQUEST_NEXT_MATCH);
		break;
	case REQUEST_SORT_MENU:
		hist_sort_ask(browser);
		break;
	case REQUEST_SORT_LEFT:
	case REQUEST_SORT_RIGHT:
		hist_sort_step(browser, request == REQUEST_SORT_RIGHT);
		break;
	case REQUEST_REVERSE:
		hist_sort_reverse(browser);
		break;
	default:
		break;
	}
}

static void show_help(const struct hist_browser *browser)
{
	g_autofree char *help = keys_help(hist_browser_offers(browser));

	dialog_show_lines("Help", help);
}

static void show_notes(const struct notes *notes)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (guint i = 0; i < notes->lines->len; i++)
		g_string_append_printf(text, "%s%s\n", i ? "\n" : "",
				       (char *)notes->lines->pdata[i]);
	dialog_show_prose("Notes", text->str);
}

static void serve(struct hist_browser *browser, enum request request)
{
	switch (request) {
	case REQUEST_LEFT:
	case REQUEST_RIGHT:
		hist_layout_scroll(&browser->layout, request == REQUEST_RIGHT);
		break;
	case REQUEST_FULL_NAMES:
		*browser->full_names = !*browser->full_names;
		hist_browser_say(browser,
				 *browser->full_names ? "Names in full" : "Names cut to fit");
		break;
	case REQUEST_HEADINGS:
		browser->hide_headings = !browser->hide_headings;
		break;
	case REQUEST_NOTES:
		show_notes(browser->notes);
		break;
	case REQUEST_HELP:
		show_help(browser);
		break;
	case REQUEST_REDRAW:
		terminal_invalidate();
		break;
	case REQUEST_SUSPEND:
		terminal_suspend();
		break;
	case REQUEST_QUIT_ALL:
		terminal_end_input();
		break;
	default:
		if (browser->cursor)
			serve_on_row(browser, request);
	}
}

static int draw_and_read_key(struct hist_browser *browser)
{
	const struct hist_view *view = browser->view;

	do {
		settle(browser);
		if (browser->notes && !browser->is_working)
			browser->nr_notes = browser->notes->lines->len;
		hist_browser_draw(browser);
		terminal_show();
	} while (view->idle && !terminal_has_key() && view->idle(browser->context));
	return terminal_read_key();
}

enum request hist_browser_run(struct hist_browser *browser)
{
	const struct hist_view *view = browser->view;

	for (int key; (key = draw_and_read_key(browser)) != KEY_CLOSED;) {
		enum request request = keys_request(hist_browser_offers(browser), key);

		if (key != KEY_REDRAW) {
			g_clear_pointer(&browser->message, g_free);
			browser->cursor_y = browser->drawn_y;
		}
		if (request == REQUEST_OPEN && view->opens && browser->cursor &&
		    !browser->cursor->foldable)
			request = view->opens;

		if (browser->is_working && !(BIT(request) & REQUESTS(REQUEST_UP, REQUEST_HEADINGS)))
			view->finish_work(browser->context);
		if (!(browser->requests & BIT(request)))
			serve(browser, request);
		else if (!view->handle || !view->handle(browser->context, request))
			return request;
	}
	if (browser->is_working)
		view->finish_work(browser->context);
	return REQUEST_QUIT_ALL;
}
