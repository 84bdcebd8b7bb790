/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `/` in a hist_browser. */
#include "ui/browsers/dialog.h"
#include "ui/browsers/hist-browser/private.h"

bool hist_text_matches(const char *text, const char *wanted)
{
	return text && strcasestr(text, wanted);
}

bool hist_address_matches(u64 address, const char *wanted)
{
	char text[sizeof("0x") + 2 * sizeof(address)];

	if (wanted[strspn(wanted, "0123456789abcdefxABCDEFX")])
		return false;
	g_snprintf(text, sizeof(text), "0x%" PRIx64, address);
	return hist_text_matches(text, wanted);
}

bool hist_search_enters(void *context, const struct hist_node *node)
{
	const struct hist_browser *browser = context;

	return node->text || !browser->view->may_hold ||
	       browser->view->may_hold(browser->context, node->row, browser->wanted->str);
}

static bool node_matches(const struct hist_browser *browser, const struct hist_node *node,
			 GString *cell)
{
	const GPtrArray *columns = browser->layout.columns;
	const char *wanted = browser->wanted->str;

	if (node->text)
		return hist_text_matches(node->text, wanted);
	if (browser->view->matches)
		return browser->view->matches(browser->context, node->row, wanted);
	for (guint i = 0; i < columns->len; i++) {
		hist_column_format(columns->pdata[i], node->row, cell);
		if (hist_text_matches(cell->str, wanted))
			return true;
	}
	return false;
}

/* The row after or before @node, folded or not. It goes round at either end. */
static struct hist_node *step(struct hist_tree *tree, struct hist_node *node, bool forward,
			      int *nr_wraps)
{
	node = (forward ? hist_tree_next : hist_tree_previous)(tree, node, WALK_ALL);
	if (node)
		return node;
	++*nr_wraps;
	return forward ? hist_tree_next(tree, &tree->root, WALK_ALL)
		       : hist_tree_last(tree, WALK_ALL);
}

static void report_match(struct hist_browser *browser, bool wrapped)
{
	u64 offered = hist_browser_offers(browser);
	g_autofree char *next = keys_name(offered, REQUEST_NEXT_MATCH);
	g_autofree char *previous = keys_name(offered, REQUEST_PREVIOUS_MATCH);

	hist_browser_say(browser, "/%s%s  %s next  %s previous", browser->wanted->str,
			 wrapped ? " (wrapped)" : "", next, previous);
}

/* Looks at every row once, the cursor's first if @from_cursor and else last. */
static void search(struct hist_browser *browser, bool forward, bool from_cursor)
{
	struct dialog_wait wait = dialog_wait_start("Searching");
	g_autoptr(GString) cell = g_string_new(NULL);
	struct hist_node *node = browser->cursor, *first;
	int nr_wraps = 0;

	if (!from_cursor)
		node = step(&browser->tree, node, forward, &nr_wraps);
	first = node;
	while (!node_matches(browser, node, cell)) {
		node = step(&browser->tree, node, forward, &nr_wraps);
		/* The walk may skip the place where it began. */
		if (node == first || nr_wraps > 1) {
			hist_browser_say(browser, "Not found: %s", browser->wanted->str);
			return;
		}
		if (!dialog_wait_goes_on(&wait)) {
			hist_browser_say(browser, "Search stopped");
			return;
		}
	}
	hist_browser_go_to(browser, node);
	report_match(browser, nr_wraps);
}

void hist_search_again(struct hist_browser *browser, bool forward)
{
	if (browser->wanted->len)
		search(browser, forward, false);
	else
		hist_browser_say(browser, "Nothing to search for: press / first");
}

static void redraw(void *browser)
{
	hist_browser_draw(browser);
}

void hist_search_ask(struct hist_browser *browser)
{
	g_autofree char *previous = g_strdup(browser->wanted->str);

	/* The user types into the pattern itself, so that matches are marked meanwhile. */
	g_string_truncate(browser->wanted, 0);
	if (!dialog_read_line("/", browser->wanted, redraw, browser)) {
		g_string_truncate(browser->wanted, 0);
	} else if (browser->wanted->len) {
		search(browser, true, true);
	} else {
		g_string_assign(browser->wanted, previous);
		hist_search_again(browser, true);
	}
}
