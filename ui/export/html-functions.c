/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The function hierarchy, as nested <details> with the cells of the text view. */
#include "ui/export/html-parts.h"
#include "ui/function-columns.h"

/* n functions on one line make n * n rows, so a few readers must not take all the room. */
#define MAX_WRITERS 24
#define MAX_LINES 8

struct tree {
	struct page *page;
	struct function_view view;
	GArray *columns;
	GHashTable *findings; /* a line's id -> the const struct finding with it */
};

static void add_cells(struct tree *tree, const struct c2c_function_entry *entry)
{
	g_autoptr(GString) cell = g_string_new(NULL);

	for (guint i = 0; i < tree->columns->len; i++) {
		const struct column *column = column_at(tree->columns, i);

		html_add(tree->page, "<span class=\"%s\">%s", column->name,
			 column_cell(column, entry, &tree->view, cell));
		if (entry->level == FUNCTION_LINE && column->flags & COLUMN_IDENTITY) {
			const struct finding *finding = g_hash_table_lookup(
				tree->findings, GSIZE_TO_POINTER(entry->line->id));

			if (finding)
				html_add(tree->page, " <a href=\"#finding-%td\">%s</a>",
					 finding - tree->page->findings->findings + 1,
					 finding->title);
		}
		html_add(tree->page, "</span>");
	}
}

static void open_node(struct tree *tree, const struct c2c_function_entry *entry, bool open)
{
	html_add(tree->page, "<details class=\"node\"%s><summary class=\"row\">",
		 open ? " open" : "");
	add_cells(tree, entry);
	html_add(tree->page, "</summary>");
}

/* Ends the node of @entry, of whose children at most @limit were shown. */
static void close_node(struct tree *tree, const struct c2c_function_entry *entry, size_t limit,
		       const char *noun)
{
	html_left_out(tree->page, entry->nr_children - MIN(entry->nr_children, limit), noun);
	html_add(tree->page, "</details>\n");
}

static void add_writer(struct tree *tree, const struct c2c_function_entry *writer)
{
	open_node(tree, writer, false);
	for (size_t i = 0; i < MIN(writer->nr_children, MAX_LINES); i++) {
		html_add(tree->page, "<div class=\"node row\">");
		add_cells(tree, &writer->children[i]);
		html_add(tree->page, "</div>");
	}
	close_node(tree, writer, MAX_LINES, "line");
}

static void add_readers(struct tree *tree, struct c2c_functions *functions, size_t limit)
{
	size_t nr_shown;

	for (nr_shown = 0; nr_shown < functions->nr_readers; nr_shown++) {
		struct c2c_function_entry *reader = &functions->readers[nr_shown];
		size_t start = tree->page->out->len;

		c2c_functions_expand(functions, reader);
		open_node(tree, reader, !nr_shown);
		for (size_t i = 0; i < MIN(reader->nr_children, MAX_WRITERS); i++)
			add_writer(tree, &reader->children[i]);
		close_node(tree, reader, MAX_WRITERS, "writer");
		c2c_functions_collapse(reader);
		if (html_outgrew(tree->page, start, limit))
			break;
	}
	html_left_out(tree->page, functions->nr_readers - nr_shown, "reader");
}

static GHashTable *index_lines(const struct findings *findings, size_t nr_shown)
{
	GHashTable *index = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < nr_shown; i++) {
		struct finding *finding = &findings->findings[i];

		for (size_t j = 0; finding->line_ids && j < finding->nr_lines; j++)
			g_hash_table_insert(index, GSIZE_TO_POINTER(finding->line_ids[j]), finding);
	}
	return index;
}

static void add_heading(struct tree *tree)
{
	html_add(
		tree->page,
		"<p class=\"dim\">Each function that reads a contended line, then the functions "
		"that write to its lines, then the lines on which the two meet.</p>"
		"<div class=\"tools\" id=\"tools\" hidden><input type=\"search\" id=\"search\" "
		"placeholder=\"Search functions, data or addresses\" aria-label=\"Search\">"
		"<button id=\"unfold\">Unfold all</button><button id=\"fold\">Fold all</button>"
		"<output id=\"matches\"></output></div>\n<div id=\"tree\"><div class=\"row heading\">");
	for (guint i = 0; i < tree->columns->len; i++) {
		const struct column *column = column_at(tree->columns, i);

		html_add(tree->page, "<span class=\"%s\">%s %s</span>", column->name,
			 column->title[0] ?: "", column->title[1]);
	}
	html_add(tree->page, "</div>\n");
}

void html_functions(struct page *page, const struct c2c_hists *hists, size_t nr_shown, size_t limit)
{
	AUTO(c2c_functions_free) struct c2c_functions *functions = c2c_functions_new(hists);
	g_autoptr(GHashTable) findings = index_lines(page->findings, nr_shown);
	struct tree tree = { .page = page, .view.functions = functions, .findings = findings };
	g_autoptr(GArray) columns = function_columns(&tree.view);

	tree.columns = columns;
	html_add(page, "<section id=\"functions\"><h2>Functions</h2>");
	if (functions->nr_readers) {
		add_heading(&tree);
		add_readers(&tree, functions, limit);
		html_add(page, "</div>");
	}
	if (functions->note)
		html_add(page, "<p class=\"left-out\">%s</p>", functions->note);
	html_add(page, "</section>\n");
}
