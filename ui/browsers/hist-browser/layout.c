/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/browsers/hist-browser/layout.h"

#include "util/base/text.h"

#define MIN_NAME_WIDTH 30 /* no name is cut shorter to make room for another column */
#define MIN_NAME_PART 6	  /* less than this, at the edge of the screen, is of no use */

/* What goes first when the columns do not all fit. */
enum rank {
	RANK_IDENTITY,
	RANK_KEY,
	RANK_OTHER,
	NR_RANKS
};

static struct hist_column *table_column_at(const GPtrArray *columns, guint index)
{
	return columns->pdata[index];
}

void hist_layout_init(struct hist_layout *layout)
{
	*layout = (struct hist_layout){
		.columns = g_ptr_array_new_with_free_func(g_free),
		.placed = g_ptr_array_new(),
		.sources = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
	};
}

void hist_layout_release(struct hist_layout *layout)
{
	g_ptr_array_unref(layout->columns);
	g_ptr_array_unref(layout->placed);
	g_ptr_array_unref(layout->sources);
}

void hist_layout_clear(struct hist_layout *layout)
{
	g_ptr_array_set_size(layout->columns, 0);
	g_ptr_array_set_size(layout->placed, 0);
	g_ptr_array_set_size(layout->sources, 0);
}

static int width_of(const char *text)
{
	return text ? (int)text_width(text) : 0;
}

void hist_layout_add(struct hist_layout *layout, GArray *columns, const void *context,
		     const char *before)
{
	guint at = layout->columns->len;
	const char *group = NULL;
	guint group_end = 0;

	g_ptr_array_find(layout->columns, hist_layout_find(layout, before), &at);
	for (guint i = 0; i < columns->len; i++) {
		struct hist_column *added = g_new0(struct hist_column, 1);
		struct column *column = &added->column;

		*column = *column_at(columns, i);
		if (column->span) {
			group = column->title[0];
			group_end = i + column->span;
		}
		if (i < group_end) {
			added->group = group;
			column->title[0] = NULL;
		}
		added->context = context;
		added->wanted = MAX(width_of(column->title[0]), width_of(column->title[1]));
		added->wanted = MAX(added->wanted, (int)column->width);
		g_ptr_array_insert(layout->columns, (int)(at + i), added);
	}
	g_ptr_array_add(layout->sources, columns);
}

struct hist_column *hist_layout_find(const struct hist_layout *layout, const char *name)
{
	for (guint i = 0; name && i < layout->columns->len; i++) {
		if (g_str_equal(table_column_at(layout->columns, i)->column.name, name))
			return table_column_at(layout->columns, i);
	}
	return NULL;
}

static enum rank rank_of(const struct hist_column *column)
{
	/* A name could take the whole screen, so it is never pinned. */
	if (column->column.flags & COLUMN_IDENTITY)
		return column->column.width ? RANK_IDENTITY : RANK_KEY;
	return (column->column.flags & COLUMN_KEY) && !column->all_zero ? RANK_KEY : RANK_OTHER;
}

/* Gives each placed column its x, and room for its group's heading. Returns where they end. */
static int spread(struct hist_layout *layout, int left)
{
	const GPtrArray *placed = layout->placed;
	int x = left, group_x = left;

	for (guint i = 0; i < placed->len; i++) {
		struct hist_column *column = table_column_at(placed, i);

		if (!i || table_column_at(placed, i - 1)->group != column->group)
			group_x = x;
		if (i + 1 == placed->len || table_column_at(placed, i + 1)->group != column->group)
			column->width = MAX(column->width, group_x + width_of(column->group) - x);
		column->x = x;
		x += column->width + COLUMN_GAP;
	}
	return x - COLUMN_GAP;
}

/* Appends the columns of @rank, or all of them for NR_RANKS, at the width that they want. */
static void append_rank(struct hist_layout *layout, enum rank rank)
{
	for (guint i = 0; i < layout->columns->len; i++) {
		struct hist_column *column = table_column_at(layout->columns, i);

		if (rank != NR_RANKS && rank_of(column) != rank)
			continue;
		column->width = column->wanted;
		column->pinned = false;
		g_ptr_array_add(layout->placed, column);
	}
}

/* What can be cut from @column, if it holds names. */
static int slack_of(const struct hist_column *column)
{
	return column->column.width ? 0 : MAX(column->width - MIN_NAME_WIDTH, 0);
}

/* Cuts names, the widest first, so that as many of the placed columns fit as can. */
static void cut_names(struct hist_layout *layout)
{
	guint count = 0;
	int slack = 0, excess = 0;

	for (; count < layout->placed->len; count++) {
		const struct hist_column *column = table_column_at(layout->placed, count);

		slack += slack_of(column);
		if (column->x + column->width - slack > layout->screen_width)
			break;
		excess = column->x + column->width - layout->screen_width;
	}
	for (; excess > 0; excess--) {
		struct hist_column *widest = table_column_at(layout->placed, 0);

		for (guint i = 1; i < count; i++) {
			if (slack_of(table_column_at(layout->placed, i)) >= slack_of(widest))
				widest = table_column_at(layout->placed, i);
		}
		widest->width--;
	}
}

/* Unless that leaves too little room for the rest. */
static void pin_identity(struct hist_layout *layout)
{
	guint count = 0;

	while (count < layout->placed->len &&
	       rank_of(table_column_at(layout->placed, count)) == RANK_IDENTITY)
		count++;
	if (count == layout->placed->len ||
	    table_column_at(layout->placed, count)->x > layout->screen_width * 2 / 3)
		return;
	layout->margin = table_column_at(layout->placed, count)->x;
	while (count--)
		table_column_at(layout->placed, count)->pinned = true;
}

static void place_by_rank(struct hist_layout *layout, int left)
{
	g_ptr_array_set_size(layout->placed, 0);
	append_rank(layout, RANK_IDENTITY);
	append_rank(layout, RANK_KEY);
	spread(layout, left);
	if (!layout->full_names)
		cut_names(layout);
	append_rank(layout, RANK_OTHER);
	layout->end = spread(layout, left);
	pin_identity(layout);
}

bool hist_layout_has_more(const struct hist_layout *layout)
{
	return layout->end - layout->scroll > layout->screen_width;
}

/* The stop after @scroll: the start of the next column, unless that would skip unseen text. */
static int next_stop(const struct hist_layout *layout, int scroll)
{
	int room = MAX(layout->screen_width - layout->margin, 2);

	for (guint i = 0; i < layout->placed->len; i++) {
		int stop = table_column_at(layout->placed, i)->x - layout->margin;

		if (stop > scroll && stop - COLUMN_GAP <= scroll + room)
			return stop;
	}
	return scroll + room / 2;
}

void hist_layout_place(struct hist_layout *layout, int left, int screen_width, int text_end)
{
	layout->screen_width = screen_width;
	layout->margin = left;
	g_ptr_array_set_size(layout->placed, 0);
	append_rank(layout, NR_RANKS);
	layout->end = spread(layout, left);
	if (layout->end > screen_width)
		place_by_rank(layout, left);
	layout->end = MAX(layout->end, text_end);

	/* Widths may have changed: come to rest where scrolling would. */
	layout->scroll = 0;
	while (layout->scroll < layout->asked_scroll && hist_layout_has_more(layout))
		layout->scroll = next_stop(layout, layout->scroll);
}

bool hist_layout_scroll(struct hist_layout *layout, bool right)
{
	int stop = 0;

	layout->asked_scroll = layout->scroll;
	if (right ? !hist_layout_has_more(layout) : !layout->scroll)
		return false;
	while (!right && next_stop(layout, stop) < layout->scroll)
		stop = next_stop(layout, stop);
	layout->scroll = layout->asked_scroll = right ? next_stop(layout, layout->scroll) : stop;
	return true;
}

int hist_layout_x(const struct hist_layout *layout, const struct hist_column *column)
{
	return column->pinned ? column->x : column->x - layout->scroll;
}

void hist_layout_reveal(struct hist_layout *layout, const struct hist_column *column)
{
	if (column->pinned)
		return;
	while (hist_layout_x(layout, column) < layout->margin && hist_layout_scroll(layout, false))
		continue;
	while (hist_layout_x(layout, column) > layout->margin &&
	       hist_layout_x(layout, column) + column->width > layout->screen_width &&
	       hist_layout_scroll(layout, true))
		continue;
}

bool hist_layout_shows(const struct hist_layout *layout, const struct hist_column *column)
{
	int x = hist_layout_x(layout, column);

	if (column->pinned)
		return true;
	if (x + column->width <= layout->margin || x >= layout->screen_width)
		return false;
	if (x <= layout->margin || x + column->width <= layout->screen_width)
		return true;
	return !column->column.width && layout->screen_width - x >= MIN_NAME_PART;
}

void hist_column_format(const struct hist_column *column, const void *row, GString *cell)
{
	column_cell(&column->column, row, column->context, cell);
	g_string_truncate(cell, strlen(g_strchomp(cell->str)));
	if (!(column->column.flags & COLUMN_LEFT))
		g_string_erase(cell, 0, (gssize)strspn(cell->str, " "));
}

char *hist_column_label(const struct hist_column *column)
{
	g_autofree char *upper = g_strstrip(g_strdup(column->group ?: column->column.title[0] ?: ""));
	g_autofree char *lower = g_strstrip(g_strdup(column->column.title[1] ?: ""));

	return g_strstrip(g_strjoin(" ", upper, lower, NULL));
}
