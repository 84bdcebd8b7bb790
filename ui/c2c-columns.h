/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The columns of the cacheline table and of a line's details. */
#pragma once

#include "ui/column.h"
#include "util/c2c/hists.h"

enum node_info {
	NODE_INFO_IDS,
	NODE_INFO_SHARES, /* -N */
	NODE_INFO_CPUS,	  /* -NN */
	NR_NODE_INFOS
};

/* The context of these columns. */
struct c2c_view {
	const struct c2c_hists *hists;
	enum node_info node_info;
	bool full_symbols;
	bool show_source;
	bool verbose;
};

/*
 * Both return an array of struct column, in perf's order. Columns are named "index", "address",
 * "share", "offset", "pid", "tid", "iaddr", "symbol", "object", "source", "nodes" and so on.
 */
GArray *c2c_line_columns(const struct c2c_view *view); /* rows are struct c2c_line */
GArray *c2c_row_columns(const struct c2c_view *view);  /* rows are struct c2c_row */
