/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The JSON documents of `report`, `diff` and `profile`. */
#pragma once

#include <stdio.h>

#include "util/advice/analysis.h"
#include "util/views/c2c/function.h"
#include "util/views/diff/diff.h"
#include "util/views/profile/profile.h"

/*
 * Writes the cacheline table, its details and the hierarchy of @functions, which must be made from
 * the same histograms. With @analysis, which may be NULL, lines and rows name their data too.
 * Documentation/json.md describes the keys.
 */
void json_write_report(FILE *out, struct c2c_functions *functions, struct analysis *analysis,
		       const struct notes *notes);

/* A comparison of two runs as JSON. Documentation/perf-c2c-diff.adoc describes the keys. */
void json_write_diff(FILE *out, const struct diff *diff);

/* `profile --json`. Documentation/perf-c2c-profile.adoc lists the keys. */
void json_write_profile(FILE *out, const struct profile *profile);
