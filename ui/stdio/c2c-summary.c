/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/stdio/c2c.h"
#include "ui/stdio/table.h"
#include "util/samples/timer.h"

#define LABEL_WIDTH 34
#define OF(counter) COUNTS_AS(COUNT_##counter)

struct figure {
	const char *label;
	u32 counters;
	u32 whole; /* if not 0, the figure is a share of these counters */
};

static const struct figure trace_figures[] = {
	{ "Total records", OF(RECORDS), 0 },
	{ "Locked Load/Store Operations", OF(LOCKED), 0 },
	{ "Load Operations", OF(LOADS), 0 },
	{ "Loads - uncacheable", OF(LOAD_UNCACHED), 0 },
	{ "Loads - IO", OF(LOAD_IO), 0 },
	{ "Loads - Miss", OF(LOAD_MISS), 0 },
	{ "Loads - no mapping", OF(LOAD_NO_ADDRESS), 0 },
	{ "Load Fill Buffer Hit", OF(FILL_BUFFER_HIT), 0 },
	{ "Load L1D hit", OF(L1_HIT), 0 },
	{ "Load L2D hit", OF(L2_HIT), 0 },
	{ "Load LLC hit", OF(LLC_HIT) | OF(LOCAL_HITM), 0 },
	{ "Load Local HITM", OF(LOCAL_HITM), 0 },
	{ "Load Remote HITM", OF(REMOTE_HITM), 0 },
	{ "Load Remote HIT", OF(REMOTE_HIT), 0 },
	{ "Load Local DRAM", OF(LOCAL_DRAM), 0 },
	{ "Load Remote DRAM", OF(REMOTE_DRAM), 0 },
	{ "Load MESI State Exclusive", OF(EXCLUSIVE), 0 },
	{ "Load MESI State Shared", OF(SHARED), 0 },
	{ "Load LLC Misses", LLC_MISSES, 0 },
	{ "Load access blocked by data", OF(BLOCKED_DATA), 0 },
	{ "Load access blocked by address", OF(BLOCKED_ADDRESS), 0 },
	{ "Load HIT Local Peer", OF(LOCAL_PEER), 0 },
	{ "Load HIT Remote Peer", OF(REMOTE_PEER), 0 },
	{ "LLC Misses to Local DRAM", OF(LOCAL_DRAM), LLC_MISSES },
	{ "LLC Misses to Remote DRAM", OF(REMOTE_DRAM), LLC_MISSES },
	{ "LLC Misses to Remote cache (HIT)", OF(REMOTE_HIT), LLC_MISSES },
	{ "LLC Misses to Remote cache (HITM)", OF(REMOTE_HITM), LLC_MISSES },
	{ "Store Operations", OF(STORES), 0 },
	{ "Store - uncacheable", OF(STORE_UNCACHED), 0 },
	{ "Store - no mapping", OF(STORE_NO_ADDRESS), 0 },
	{ "Store L1D Hit", OF(STORE_L1_HIT), 0 },
	{ "Store L1D Miss", OF(STORE_L1_MISS), 0 },
	{ "Store No available memory level", OF(STORE_NO_LEVEL), 0 },
	{ "No Page Map Rejects", OF(NO_MAP), 0 },
	{ "Unable to parse data source", OF(UNPARSED), 0 },
	{ 0 },
};

static const struct figure shared_figures[] = {
	{ "Load HITs on shared lines", OF(LOADS), 0 },
	{ "Fill Buffer Hits on shared lines", OF(FILL_BUFFER_HIT), 0 },
	{ "L1D hits on shared lines", OF(L1_HIT), 0 },
	{ "L2D hits on shared lines", OF(L2_HIT), 0 },
	{ "LLC hits on shared lines", OF(LLC_HIT) | OF(LOCAL_HITM), 0 },
	{ "Load hits on peer cache or nodes", ANY_PEER, 0 },
	{ "Locked Access on shared lines", OF(LOCKED), 0 },
	{ "Blocked Access on shared lines", OF(BLOCKED_DATA) | OF(BLOCKED_ADDRESS), 0 },
	{ "Store HITs on shared lines", OF(STORES), 0 },
	{ "Store L1D hits on shared lines", OF(STORE_L1_HIT), 0 },
	{ "Store No available memory level", OF(STORE_NO_LEVEL), 0 },
	{ "Total Merged records", ANY_HITM | OF(STORES), 0 },
	{ 0 },
};

static const struct figure timer_figures[] = {
	{ "Inferred Load Operations", OF(LOADS), 0 },
	{ "Inferred Store Operations", OF(STORES), 0 },
	{ "Locked Load/Store Operations", OF(LOCKED), 0 },
	{ "Inferred Conflicts", OF(CONFLICTS), 0 },
	{ 0 },
};

static const struct figure timer_shared_figures[] = {
	{ "Loads on shared lines", OF(LOADS), 0 },
	{ "Stores on shared lines", OF(STORES), 0 },
	{ "Locked Access on shared lines", OF(LOCKED), 0 },
	{ 0 },
};

static void print_count(FILE *out, const char *label, u64 count)
{
	fprintf(out, "  %-*s: %10" PRIu64 "\n", LABEL_WIDTH, label, count);
}

static void print_share(FILE *out, const char *label, u64 part, u64 whole)
{
	fprintf(out, "  %-*s: %10.1f%%\n", LABEL_WIDTH, label,
		whole ? (double)part / (double)whole * 100 : 0);
}

static void print_text(FILE *out, const char *label, const char *prefix, const char *text)
{
	fprintf(out, "  %-*s: %s%s\n", LABEL_WIDTH, label, prefix, text);
}

static void print_figures(FILE *out, const struct figure *figure, const struct c2c_counts *counts)
{
	for (; figure->label; figure++) {
		u64 count = c2c_counts_sum(counts, figure->counters);

		if (figure->whole)
			print_share(out, figure->label, count,
				    c2c_counts_sum(counts, figure->whole));
		else
			print_count(out, figure->label, count);
	}
}

static void print_timer_summary(FILE *out, const struct timer_summary *summary)
{
	text_print_banner(out, "       Accesses Inferred from Timer Samples");
	print_count(out, "Total records", summary->nr_samples);
	print_count(out, "Threads sampled", summary->nr_threads);
	print_share(out, "Samples that gave an address", summary->nr_addressed,
		    summary->nr_samples);
	print_share(out, "Samples in code without a binary", summary->nr_undecoded,
		    summary->nr_samples);
	print_share(out, "Samples while another thread ran", summary->nr_parallel,
		    summary->nr_samples);
	print_text(out, "Conclusive", "", summary->conclusive ? "       yes" : "        no");
}

static void print_details(FILE *out, const struct c2c_lines *lines,
			  const struct c2c_coalesce *coalesce)
{
	const struct recording *recording = lines->session->recording;

	text_print_banner(out, "                 c2c details");
	for (unsigned int i = 0; i < recording->nr_events; i++)
		print_text(out, i ? "" : "Events", "", recording->events[i]->name);
	/* perf lists the event that it makes up for the samples in an SPE trace. */
	if (lines->source->spe)
		print_text(out, "", "", "memory");
	print_text(out, "Cachelines sort on", "", c2c_display_title(lines->options.display));
	print_text(out, "Cacheline data grouping", "offset,", coalesce->text);
}

void c2c_print_summary(FILE *out, const struct c2c_lines *lines,
		       const struct c2c_coalesce *coalesce)
{
	const struct timer_accesses *timer = lines->source->timer;

	if (timer)
		print_timer_summary(out, &timer->summary);
	else
		text_print_banner(out, "            Trace Event Information");
	print_figures(out, timer ? timer_figures : trace_figures, &lines->total);
	fputc('\n', out);

	text_print_banner(out, "    Global Shared Cache Line Event Information");
	print_count(out, "Total Shared Cache Lines", lines->nr_shared);
	print_figures(out, timer ? timer_shared_figures : shared_figures, &lines->shared);
	fputc('\n', out);

	print_details(out, lines, coalesce);
}
