/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The documents that the commands write: JSON, a page and pprof's profile. */
#pragma once

#include <stdio.h>

#include "ui/export/save.h"
#include "util/advice/analysis.h"
#include "util/advice/findings.h"
#include "util/record/trial/trial.h"
#include "util/views/c2c/function.h"
#include "util/views/c2c/hists.h"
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
/* The same for `diff --run`. @diff is NULL if the commands could not be recorded. */
void json_write_trial(FILE *out, const struct trial *trial, const struct diff *diff);

/* `profile --json`. Documentation/perf-c2c-profile.adoc lists the keys. */
void json_write_profile(FILE *out, const struct profile *profile);

/* Documentation/json.md describes the keys. */
void json_write_findings(FILE *out, const struct findings *findings);

/* Reads what json_write_findings() wrote. The error names the file and the key that is wrong. */
struct findings *json_read_findings(const char *path, GError **error);

extern const struct product pprof_profile;

/* The contention by call chain, in pprof's format. @findings have their chains. */
bool pprof_write(const char *path, const struct findings *findings, GError **error);

/*
 * Writes the findings as one page that needs nothing but a browser, with save_file(). @hists,
 * coalesced by code address, gives the function hierarchy; it may be NULL. The page stays under
 * 5 MB, and says what it leaves out.
 */
bool html_write_page(const char *path, const struct findings *findings,
		     const struct c2c_hists *hists, GError **error);

extern const struct product html_page;
