/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <stdio.h>

#include "util/advice/findings.h"

/* The table that opens `explain`, and an empty row. @findings has a thread_time. */
void print_time_spent(FILE *out, const struct findings *findings);

/* Rows (char *) for the first @max_sites waiters of a lock, and as many holders. */
GPtrArray *wait_rows(const struct finding_wait *wait, size_t width, size_t max_sites);

/* The waits that are no finding, under a heading; nothing if there are none to show. */
void print_other_waits(FILE *out, const struct findings *findings, size_t width, bool with_idle);
