/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The columns of the function view. */
#pragma once

#include "ui/column.h"
#include "util/views/c2c/function.h"

/* The context of these columns. */
struct function_view {
	const struct c2c_functions *functions;
	/* Optional: appends what follows a line's address, such as the data on it. */
	void (*label_line)(const struct c2c_function_entry *entry, void *context, GString *label);
	void *label_context;
};

/*
 * An array of struct column, whose rows are struct c2c_function_entry: "share", "stores" and
 * "function". Names are whole; indents and fold signs are the front end's.
 */
GArray *function_columns(const struct function_view *view);

/* "Shared Data Functions Table     (3 entries, sorted on Cycles %)" */
char *function_title(const struct c2c_functions *functions);

/* What the readers are sorted on: "Cycles %". g_free() it. */
char *function_ranking(const struct c2c_hists *hists);
