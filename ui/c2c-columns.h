/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The columns of the cacheline table and of a line's details. */
#pragma once

#include "ui/column.h"
#include "util/views/c2c/hists.h"

/* The last column of a line's details: the NUMA nodes of the CPUs that made a row's accesses. */
enum node_info {
	NODE_INFO_IDS,
	NODE_INFO_SHARES, /* -N */
	NODE_INFO_CPUS,	  /* -NN */
	NR_NODE_INFOS
};

const char *node_info_title(enum node_info info, enum c2c_display display);

void node_info_append(GString *cell, const struct c2c_hists *hists, const struct c2c_row *row,
		      enum node_info info);

/* Unless full_symbols, a symbol or source cell is cut to this. */
#define C2C_SHORT_NAME_WIDTH 30

/* The context of these columns. */
struct c2c_view {
	const struct c2c_hists *hists;
	enum node_info node_info;
	bool full_symbols;
	bool show_source;
	bool verbose;
	struct analysis *analysis; /* with --data, else NULL */
	struct analysis
		*user_lines; /* if set, a row shows the user's line rather than a library's */
};

/*
 * Both return an array of struct column, in perf's order. Columns are named "index", "address",
 * "share", "offset", "pid", "tid", "iaddr", "symbol", "object", "source", "nodes" and so on.
 */
GArray *c2c_line_columns(const struct c2c_view *view); /* rows are struct c2c_line */
GArray *c2c_row_columns(const struct c2c_view *view);  /* rows are struct c2c_row */

/* A line's own counts, which stand above its rows' shares in text. Rows are struct c2c_line. */
GArray *c2c_total_columns(const struct c2c_view *view);

/* The cells of the "tid" and "object" columns, for accesses that have no row. */
void c2c_append_thread(GString *cell, const struct c2c_view *view, const struct access *access);
const char *c2c_object_name(const struct c2c_view *view, const struct code *code);
