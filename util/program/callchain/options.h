/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How call chains are gathered and shown: `-g` and `--stitch-lbr`. */
#pragma once

#include "util/base/base.h"

enum callchain_style {
	CALLCHAIN_GRAPH,   /* a tree, with shares of the whole table */
	CALLCHAIN_FRACTAL, /* a tree, with shares of each parent */
	CALLCHAIN_FLAT,	   /* each chain on its own, a frame a line */
	CALLCHAIN_FOLDED,  /* each chain on one line */
	CALLCHAIN_NONE,
};

/* What two frames must have in common to count as one. */
enum callchain_key {
	CALLCHAIN_BY_FUNCTION,
	CALLCHAIN_BY_ADDRESS,
	CALLCHAIN_BY_SOURCE,
};

enum callchain_value {
	CALLCHAIN_PERCENT,
	CALLCHAIN_PERIOD,
	CALLCHAIN_COUNT,
};

/* All zeros is what `perf c2c report` does without -g. */
struct callchain_options {
	enum callchain_style style;
	enum callchain_key key;
	enum callchain_value value;
	double threshold;   /* in percent: lighter chains are hidden */
	unsigned int limit; /* of the entries printed at each level; 0 for none */
	bool callers_first;
	bool branches;	    /* the branch stack leads each chain */
	bool branch_counts; /* with the branches' types, cycles and iterations */
	bool stitch_lbr;
	bool omit_trunk_start; /* of a graph: the row starts with that function */
	bool asked_for;	       /* -g was given */
};

/* For the option table: what a bare -g stands for, and the name of its value. */
#define CALLCHAIN_DEFAULT "graph,0.5,caller,function,percent"
#define CALLCHAIN_SYNTAX "TYPE,THRESHOLD[,LIMIT],ORDER,KEY[,branch],VALUE"

/* Parses -g into the struct callchain_options at @target; a NULL @text is --no-call-graph. */
bool callchain_options_parse(void *target, const char *text, GError **error);
