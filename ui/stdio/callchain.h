/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Call chains as perf prints them. */
#pragma once

#include <stdio.h>

#include "util/views/c2c/call-trees.h"

/* The sorted @tree, for below a row that shows the period @own, of its table's @whole. */
void callchain_append_tree(GString *text, const struct call_tree *tree, u64 own, u64 whole);

/*
 * Prints the chains of a Pareto row, after the row's newline. @whole is call_period_of_line(),
 * taken once a line. As in `perf c2c report`, the threshold hides nothing here.
 */
void callchain_print_row(FILE *out, struct stacks *stacks, const struct c2c_row *row, u64 whole);
