/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What all runs of a program have printed alike. Of "sum 55, 3 retries" and "sum 55, 8 retries",
 * that is the words and the 55. The order of lines does not count, as threads finish in any order.
 * Nor do times and rates, as in "2 s" or "9 MB/s", which an edit is meant to change.
 */
#pragma once

#include "util/base/base.h"

/* Lines that match one of @ignored (GRegex *), which must outlive it, do not count. */
struct outputs *outputs_new(const GPtrArray *ignored);
void outputs_free(struct outputs *outputs);
DEFINE_AUTO(struct outputs, outputs_free)

void outputs_add(struct outputs *outputs, GBytes *output);

/* Fails, with a clause that says what differs, unless @seen has all that @expected has. */
bool outputs_check(const struct outputs *expected, const struct outputs *seen, GError **error);
