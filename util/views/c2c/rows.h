/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Coalesces each line's accesses into rows. */
#pragma once

#include "util/views/c2c/hists.h"

/* Gives every line of @hists its counts, its placement and its rows. */
void c2c_rows_build(struct c2c_hists *hists);
void c2c_rows_free(struct c2c_hists *hists);
