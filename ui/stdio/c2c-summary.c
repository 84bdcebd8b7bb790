/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ui/stdio/print.h"
#include "ui/stdio/table.h"

#define LABEL_WIDTH 34
#define OF(counter) COUNTS_AS(COUNT_##counter)
#define DRAM_SHARED (OF(LOCAL_DRAM_SHARED) | OF(REMOTE_DRAM_SHARED))

struct figure {
	const char *label;
	u32 counters;
	u32 less;  /* counters to subtract */
	u32 whole; /* if not 0, the figure is a share of these counters */
};

static const struct figure trace_figures[] = {
	{ "Total records", .counters = OF(RECORDS) },
	{ "Locked Load/Store Operations", .counters = OF(LOCKED) },
	{ "Load Operations", .counters = OF(LOADS) },
	{ "Loads - uncacheable", .counters = OF(LOAD_UNCACHED) },
	{ "Loads - IO", .counters = OF(LOAD_IO) },
	{ "Loads - Miss", .counters = OF(LOAD_MISS) },
	{ "Loads - no mapping", .counters = OF(LOAD_NO_ADDRESS) },
	{ "Load Fill Buffer Hit", .counters = OF(FILL_BUFFER_HIT) },
	{ "Load L1D hit", .counters = OF(L1_HIT) },
	{ "Load L2D hit", .counters = OF(L2_HIT) },
	{ "Load LLC hit", .counters = OF(LLC_HIT) | OF(LOCAL_HITM) },
	{ "Load Local HITM", .counters = OF(LOCAL_HITM) },
	{ "Load Remote HITM", .counters = OF(REMOTE_HITM) },
	{ "Load Remote HIT", .counters = OF(REMOTE_HIT) },
	{ "Load Local DRAM", .counters = OF(LOCAL_DRAM) },
	{ "Load Remote DRAM", .counters = OF(REMOTE_DRAM) },
	{ "Load MESI State Exclusive", .counters = OF(LOCAL_DRAM) | OF(REMOTE_DRAM),
	  .less = DRAM_SHARED },
	{ "Load MESI State Shared", .counters = DRAM_SHARED },
	{ "Load LLC Misses", .counters = LLC_MISSES },
	{ "Load access blocked by data", .counters = OF(BLOCKED_DATA) },
	{ "Load access blocked by address", .counters = OF(BLOCKED_ADDRESS) },
	{ "Load HIT Local Peer", .counters = OF(LOCAL_PEER) },
	{ "Load HIT Remote Peer", .counters = OF(REMOTE_PEER) },
	{ "LLC Misses to Local DRAM", OF(LOCAL_DRAM), .whole = LLC_MISSES },
	{ "LLC Misses to Remote DRAM", OF(REMOTE_DRAM), .whole = LLC_MISSES },
	{ "LLC Misses to Remote cache (HIT)", OF(REMOTE_HIT), .whole = LLC_MISSES },
	{ "LLC Misses to Remote cache (HITM)", OF(REMOTE_HITM), .whole = LLC_MISSES },
	{ "Store Operations", .counters = OF(STORES) },
	{ "Store - uncacheable", .counters = OF(STORE_UNCACHED) },
	{ "Store - no mapping", .counters = OF(STORE_NO_ADDRESS) },
	{ "Store L1D Hit", .counters = OF(STORE_L1_HIT) },
	{ "Store L1D Miss", .counters = OF(STORE_L1_MISS) },
	{ "Store No available memory level", .counters = OF(STORE_NO_LEVEL) },
	{ "No Page Map Rejects", .counters = OF(NO_MAP) },
	{ "Unable to parse data source", .counters = OF(UNPARSED) },
	{ 0 },
};

static const struct figure shared_figures[] = {
	{ "Load HITs on shared lines", .counters = OF(LOADS) },
	{ "Fill Buffer Hits on shared lines", .counters = OF(FILL_BUFFER_HIT) },
	{ "L1D hits on shared lines", .counters = OF(L1_HIT) },
	{ "L2D hits on shared lines", .counters = OF(L2_HIT) },
	{ "LLC hits on shared lines", .counters = OF(LLC_HIT) | OF(LOCAL_HITM) },
	{ "Load hits on peer cache or nodes", .counters = ANY_PEER },
	{ "Locked Access on shared lines", .counters = OF(LOCKED) },
	{ "Blocked Access on shared lines", .counters = OF(BLOCKED_DATA) | OF(BLOCKED_ADDRESS) },
	{ "Store HITs on shared lines", .counters = OF(STORES) },
	{ "Store L1D hits on shared lines", .counters = OF(STORE_L1_HIT) },
	{ "Store No available memory level", .counters = OF(STORE_NO_LEVEL) },
	{ "Total Merged records", .counters = ANY_HITM | OF(STORES) },
	{ 0 },
};

static const struct figure timer_figures[] = {
	{ "Inferred Load Operations", .counters = OF(LOADS) },
	{ "Inferred Store Operations", .counters = OF(STORES) },
	{ "Locked Load/Store Operations", .counters = OF(LOCKED) },
	{ "Inferred Conflicts", .counters = OF(CONFLICTS) },
	{ 0 },
};

static const struct figure timer_shared_figures[] = {
	{ "Loads on shared lines", .counters = OF(LOADS) },
	{ "Stores on shared lines", .counters = OF(STORES) },
	{ "Locked Access on shared lines", .counters = OF(LOCKED) },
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

static void print_figures(FILE *out, const struct figure *figure,
			  const struct access_counts *counts)
{
	for (; figure->label; figure++) {
		u64 count = access_counts_sum(counts, figure->counters) -
			    access_counts_sum(counts, figure->less);

		if (figure->whole)
			print_share(out, figure->label, count,
				    access_counts_sum(counts, figure->whole));
		else
			print_count(out, figure->label, count);
	}
}

static void print_timer_summary(FILE *out, const struct coverage *coverage)
{
	text_print_banner(out, "       Accesses Inferred from Timer Samples");
	print_count(out, "Total records", coverage->nr_samples);
	print_count(out, "Threads sampled", coverage->nr_threads);
	print_share(out, "Samples that gave an address", coverage->nr_addressed,
		    coverage->nr_samples);
	print_share(out, "Samples in code without a binary", coverage->nr_undecoded,
		    coverage->nr_samples);
	print_share(out, "Samples while another thread ran", coverage->nr_parallel,
		    coverage->nr_samples);
	print_text(out, "Conclusive", "", coverage->doubt ? "        no" : "       yes");
}

static void print_details(FILE *out, const struct c2c_hists *hists)
{
	g_autoptr(GPtrArray) events = c2c_hists_event_names(hists);

	text_print_banner(out, "                 c2c details");
	for (guint i = 0; i < events->len; i++)
		print_text(out, i ? "" : "Events", "", events->pdata[i]);
	print_text(out, "Cachelines sort on", "", c2c_display_kind(hists->display)->title);
	print_text(out, "Cacheline data grouping", "offset,", hists->coalesce.text);
}

void c2c_print_summary(FILE *out, const struct c2c_hists *hists)
{
	bool timer = hists->evidence->inferred;

	if (timer)
		print_timer_summary(out, &hists->contention->coverage);
	else
		text_print_banner(out, "            Trace Event Information");
	print_figures(out, timer ? timer_figures : trace_figures,
		      &hists->contention->totals.counts);
	fputc('\n', out);

	text_print_banner(out, "    Global Shared Cache Line Event Information");
	print_count(out, "Total Shared Cache Lines", hists->contention->nr_shared);
	print_figures(out, timer ? timer_shared_figures : shared_figures,
		      &hists->contention->shared);
	fputc('\n', out);

	print_details(out, hists);
}
