/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tables of `explain` on time and on waits. */
#include "ui/stdio/waits.h"

#include "ui/abridge.h"
#include "ui/column.h"
#include "ui/finding-words.h"
#include "util/advice/time-spent.h"
#include "util/base/text.h"

#define BAR_WIDTH 40
#define LEAST_NAME_WIDTH 16
#define SITE_LEAD "Waiting 100%  "

void print_time_spent(FILE *out, const struct findings *findings)
{
	struct time_spent time = time_spent_of(findings);

	if (time.total < LEAST_TIME_SPENT) {
		fputs("The threads were idle nearly all the time.\n\n", out);
		return;
	}
	fprintf(out, TIME_SPENT_TITLE " (%s, without idle time):\n", seconds_text(time.total).text);
	for (enum time_use use = 0; use < NR_TIME_USES; use++) {
		double share = fmin(time.seconds[use] / time.total, 1);
		g_autoptr(GString) bar = g_string_new("  ");

		if (isnan(time.seconds[use]))
			continue;
		text_repeat(bar, '#', (size_t)lround(share * BAR_WIDTH));
		fprintf(out, "   %-17s %9s %4.0f%%%s\n", time_use_title(use),
			seconds_text(time.seconds[use]).text, 100 * share, g_strchomp(bar->str));
	}
	fputc('\n', out);
}

/* Appends @function and @source, so that @row stays within @width if it can. */
static void append_call(GString *row, const char *function, const char *source, size_t width)
{
	size_t used = text_width(row->str) + (source ? COLUMN_GAP + text_width(source) : 0);
	g_autofree char *name =
		abridge_function(function, MAX(width, used + LEAST_NAME_WIDTH) - used);

	g_string_append_printf(row, "%s%s%s", name, source ? "  " : "", source ?: "");
}

static void add_sites(GPtrArray *rows, const char *title, const struct finding_wait_site *sites,
		      size_t count, size_t width)
{
	for (const struct finding_wait_site *site = sites; site < sites + count; site++) {
		GString *row = g_string_new(NULL);

		g_string_printf(row, "%-7s %3.0f%%  ", site == sites ? title : "",
				100 * site->share);
		append_call(row, site->function, site->source, width);
		if (site->doing &&
		    text_width(row->str) + strlen(", in ") + text_width(site->doing) <= width) {
			g_string_append_printf(row, ", in %s", site->doing);
		} else if (site->doing) {
			g_ptr_array_add(rows, g_string_free(row, false));
			row = g_string_new(NULL);
			g_string_printf(row, "%*s  in ", (int)strlen(SITE_LEAD), "");
			append_call(row, site->doing, NULL, width);
		}
		g_ptr_array_add(rows, g_string_free(row, false));
	}
}

GPtrArray *wait_rows(const struct finding_wait *wait, size_t width, size_t max_sites)
{
	GPtrArray *rows = g_ptr_array_new_with_free_func(g_free);

	add_sites(rows, "Waiting", wait->waiters, MIN(wait->nr_waiters, max_sites), width);
	add_sites(rows, "Holding", wait->holders, MIN(wait->nr_holders, max_sites), width);
	if (!wait->nr_holders)
		g_ptr_array_add(rows, g_strdup("Holding       (not seen)"));
	return rows;
}

void print_other_waits(FILE *out, const struct findings *findings, size_t width, bool with_idle)
{
	g_autoptr(GString) row = g_string_new(NULL);

	for (size_t i = 0; i < findings->nr_other_waits; i++) {
		const struct finding_other_wait *wait = &findings->other_waits[i];

		if (starts_idle_waits(findings, i) && !with_idle)
			break;
		if (!i)
			fputs("\n---- Other waits ----\n\n" OTHER_WAITS_CAVEAT "\n", out);
		if (starts_idle_waits(findings, i))
			fputs(IDLE_WAITS_TITLE "\n", out);
		g_string_printf(row, "%9s %4" PRIu64 " thread%-1s  %-9s  ",
				seconds_text(wait->seconds).text, wait->nr_threads,
				plural(wait->nr_threads), wait->kind);
		append_call(row, wait->function, wait->source, width);
		fprintf(out, "%s\n", row->str);
	}
}
