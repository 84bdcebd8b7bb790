/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Field names and verdicts in the tables of `report`: for --data, and for the browser. */
#pragma once

#include "ui/c2c-columns.h"
#include "util/views/c2c/function.h"

/*
 * These append to what c2c_line_columns() and c2c_row_columns() return, and need the view's
 * analysis. Lines get "verdict" and "data", rows get "field"; all are as wide as their cells.
 */
void data_add_line_columns(GArray *columns);
void data_add_row_columns(GArray *columns);

/*
 * A function_view's label_line: the fields that the writer writes there, and any verdict. @view is
 * a struct c2c_view.
 */
void data_label_line(const struct c2c_function_entry *entry, void *view, GString *label);
