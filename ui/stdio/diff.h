/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison of two runs as text. */
#pragma once

#include <stdio.h>

#include "util/views/diff/diff.h"

/* Unless @all is set, a table shows only the first few rows without a clear change. */
void diff_print(FILE *out, const struct diff *diff, bool all);
