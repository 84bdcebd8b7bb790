/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A call tree as rows that a browser can fold. */
#pragma once

#include "util/program/callchain/tree.h"

struct callchain_row {
	char *text;		 /* "62.50% worker", or just "main"; no indent, no fold sign */
	const struct code *code; /* of the frame that the text starts with */
	double percent;		 /* to colour by; 0 where the text shows no value */
	GPtrArray *children;	 /* struct callchain_row *; NULL if there are none */
};

/*
 * The top rows (struct callchain_row *) of the sorted @tree, in the style of its options; there
 * may be none. @whole is the period of the whole table. They need the stacks, but not the tree.
 * g_ptr_array_unref() frees them all.
 */
GPtrArray *callchain_rows(const struct call_tree *tree, u64 whole);
