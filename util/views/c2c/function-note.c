/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the user what the function hierarchy leaves out. */
#include "util/views/c2c/function.h"

/* Whether a row of a kept line has a count of @counter, and if @named, a symbol too. */
static bool any_row_has(const struct c2c_hists *hists, enum counter counter, bool named)
{
	for (size_t i = 0; i < hists->nr_lines; i++) {
		const struct c2c_line *line = &hists->lines[i];

		for (size_t k = 0; k < line->nr_rows; k++)
			if (c2c_row_count(&line->rows[k], COUNTS_AS(counter)) &&
			    (!named || line->rows[k].code->symbol))
				return true;
	}
	return false;
}

#define GET_SYMBOLS "install its debug files, or name them with --symfs or -k"

static const char *why_empty(const struct c2c_hists *hists)
{
	if (!hists->nr_lines)
		return c2c_hists_why_empty(hists);
	if (!hists->contention->totals.counts.of[COUNT_STORES])
		return "the recording has no stores; record both loads and stores, as `perf-c2c record` does";
	if (!any_row_has(hists, COUNT_LOADS, false))
		return "only stores were sampled on the contended lines; the cacheline view shows them";
	if (!any_row_has(hists, COUNT_LOADS, true))
		return "the code that loads from the contended lines has no symbols; " GET_SYMBOLS;
	if (any_row_has(hists, COUNT_STORES, false) && !any_row_has(hists, COUNT_STORES, true))
		return "the code that stores to the contended lines has no symbols; " GET_SYMBOLS;
	return "no store by a known function was sampled on a line that one loads from; record for longer, or try --show-all";
}

/* Something is never shown as nothing. */
static void append_share(GString *text, u64 part, u64 whole)
{
	double percent = percent_of(part, whole);

	if (percent < 0.1)
		g_string_append(text, "under 0.1%");
	else
		g_string_append_printf(text, "%.1f%%", percent);
}

static char *describe_left_out(const struct c2c_functions *functions)
{
	u64 unnamed = functions->unnamed_weight, unwritten = functions->unwritten_weight;
	u64 whole = functions->weight + unnamed + unwritten;
	GString *text = g_string_new("the function view leaves out ");

	append_share(text, unnamed + unwritten, whole);
	g_string_append_printf(text,
			       " of the %s on these lines: ", functions->hists->evidence->weight);
	if (unnamed && unwritten) {
		append_share(text, unnamed, whole);
		g_string_append(text, " in code without symbols, ");
		append_share(text, unwritten, whole);
		g_string_append(text, " in ");
	}
	g_string_append(text,
			unwritten ? "readers without a sampled writer" : "code without symbols");
	return g_string_free(text, false);
}

char *c2c_functions_describe_gaps(const struct c2c_functions *functions)
{
	if (!functions->nr_readers)
		return g_strconcat("the function view is empty: ", why_empty(functions->hists),
				   NULL);
	if (functions->unnamed_weight || functions->unwritten_weight)
		return describe_left_out(functions);
	if (!functions->weight && functions->hists->evidence->has_latency)
		return g_strdup(
			"the function view is not ranked: the loads carry no latency; record with -W");
	return NULL;
}
