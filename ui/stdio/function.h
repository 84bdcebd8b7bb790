/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The function view as text. */
#pragma once

#include <stdio.h>

#include "ui/function-columns.h"

/*
 * Prints the title and every level of @functions, which is view->functions. Unless @full_symbols,
 * long names are cut. The caller shows functions->note.
 */
void function_table_print(FILE *out, struct c2c_functions *functions,
			  const struct function_view *view, bool full_symbols);
