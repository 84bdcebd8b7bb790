/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/c2c/lines.h"

#include <elf.h>
#include <stdlib.h>

#include "util/c2c/kept.h"
#include "util/c2c/line-key.h"
#include "util/callchain/stacks.h"
#include "util/parallel.h"
#include "util/samples/timer.h"

#define HOT_SHARE 0.001
#define NOT_KEPT UINT32_MAX
#define OTHER_KIND "it has contention of another kind than the one displayed; "
#define UNPLACEABLE                                                     \
	(COUNTS_AS(COUNT_UNPARSED) | COUNTS_AS(COUNT_LOAD_NO_ADDRESS) | \
	 COUNTS_AS(COUNT_STORE_NO_ADDRESS))

/* An access that may earn its line a place. Which line that is, the first scan cannot yet tell. */
struct nomination {
	u64 time, address;
	s32 pid;
	u8 mode;
	bool contended, displayed;
};

struct candidate {
	u64 nr_displayed;
	u32 line; /* index in the lines, or NOT_KEPT */
	bool contended;
};

struct worker_sums {
	struct c2c_tally total, shared;
	u64 nr_unmapped, load_period, first_time, last_time;
	GArray *nominations;
	struct map_cache data_maps, code_maps;
} WORKER_LOCAL;

struct collector {
	struct c2c_lines *lines;
	u32 displayed, nominating; /* sets of counters */
	u64 nr_displayed;
	struct worker_sums *workers;
	struct table keys;
	GArray *candidates; /* by index in keys */
	struct kept *kept;
};

static void nominate_access(void *context, unsigned int worker, G_GNUC_UNUSED u32 run,
			    const struct access *access, G_GNUC_UNUSED const struct sample *sample)
{
	const struct collector *collector = context;

	if (access->counters & collector->nominating) {
		struct nomination nomination = {
			.time = access->time,
			.address = access->address,
			.pid = access->pid,
			.mode = access->mode,
			.contended = access->counters & ANY_CONTENTION,
			.displayed = access->counters & collector->displayed,
		};

		g_array_append_val(collector->workers[worker].nominations, nomination);
	}
}

static void add_nominations(struct collector *collector, struct worker_sums *sums)
{
	const GArray *nominations = sums->nominations;

	for (guint i = 0; i < nominations->len; i++) {
		const struct nomination *from = &g_array_index(nominations, struct nomination, i);
		struct line_place place =
			line_place_of(collector->lines, &sums->data_maps, from->mode, from->pid,
				      from->time, from->address);
		u32 index = table_add(&collector->keys, place.key);
		struct candidate *candidate;

		if (index == collector->candidates->len)
			g_array_set_size(collector->candidates, index + 1);
		candidate = &g_array_index(collector->candidates, struct candidate, index);
		candidate->contended |= from->contended;
		candidate->nr_displayed += from->displayed;
		collector->nr_displayed += from->displayed;
	}
}

static void choose_lines(struct collector *collector)
{
	struct c2c_lines *lines = collector->lines;

	for (unsigned int i = 0; i < lines->session->nr_workers; i++) {
		struct worker_sums *sums = &collector->workers[i];

		add_nominations(collector, sums);
		g_clear_pointer(&sums->nominations, g_array_unref);
	}
	for (guint i = 0; i < collector->candidates->len; i++) {
		struct candidate *candidate =
			&g_array_index(collector->candidates, struct candidate, i);
		bool is_hot = candidate->nr_displayed &&
			      (double)candidate->nr_displayed / (double)collector->nr_displayed >=
				      HOT_SHARE;

		lines->nr_shared += candidate->contended;
		candidate->line = is_hot || lines->options.keep != KEEP_HOT ? (u32)lines->nr_lines++
									    : NOT_KEPT;
	}
	lines->lines = g_new0(struct c2c_line, lines->nr_lines);
}

static bool is_code_mapped(struct map_cache *maps, const struct machine *machine,
			   const struct access *access)
{
	u8 likely = access->mode == PERF_RECORD_MISC_KERNEL ? PERF_RECORD_MISC_KERNEL
							    : PERF_RECORD_MISC_USER;
	u8 other = PERF_RECORD_MISC_KERNEL + PERF_RECORD_MISC_USER - likely;

	/* A precise sample can have the address of one mode and the flag of the other. */
	return map_cache_find(maps, machine, likely, access->pid, access->time, access->ip) ||
	       map_cache_find(maps, machine, other, access->pid, access->time, access->ip);
}

static void count_access(struct worker_sums *sums, const struct access *access,
			 const struct sample *sample)
{
	c2c_tally_access(&sums->total, access->counters);
	sums->first_time = MIN(sums->first_time, access->time);
	sums->last_time = MAX(sums->last_time, access->time);
	if (sample)
		sums->load_period += sample->period * !!(access->counters & COUNTS_AS(COUNT_LOADS));
}

static void add_sums(struct c2c_lines *lines, const struct worker_sums *sums)
{
	c2c_tally_add_to(&lines->total, &sums->total);
	c2c_tally_add_to(&lines->shared, &sums->shared);
	lines->total.of[COUNT_NO_MAP] += sums->nr_unmapped;
	lines->load_period += sums->load_period;
	lines->first_time = MIN(lines->first_time, sums->first_time);
	lines->last_time = MAX(lines->last_time, sums->last_time);
}

static void place_access(void *context, unsigned int worker, u32 run, const struct access *access,
			 const struct sample *sample)
{
	const struct collector *collector = context;
	const struct c2c_lines *lines = collector->lines;
	struct worker_sums *sums = &collector->workers[worker];
	struct line_place place = line_place_of(lines, &sums->data_maps, access->mode, access->pid,
						access->time, access->address);
	u32 index = table_find(&collector->keys, place.key);
	const struct candidate *candidate;
	struct access *copy;

	count_access(sums, access, sample);
	if (!(access->counters & UNPLACEABLE))
		sums->nr_unmapped += !place.map || !is_code_mapped(&sums->code_maps,
								   lines->session->machine, access);
	if (index == TABLE_NONE)
		return;
	candidate = &g_array_index(collector->candidates, struct candidate, index);
	if (candidate->contended)
		c2c_tally_access(&sums->shared, access->counters);
	if (candidate->line == NOT_KEPT)
		return;
	copy = kept_add(collector->kept, worker, run, candidate->line);
	*copy = *access;
	if (sample && lines->options.stacks)
		copy->stack = stacks_capture(lines->options.stacks, worker, sample);
}

static bool rank_lines(struct c2c_lines *lines, u32 displayed, GError **error)
{
	g_autofree struct line_rank *ranks = g_new(struct line_rank, lines->nr_lines + 1);

	for (size_t i = 0; i < lines->nr_lines; i++) {
		struct c2c_line *line = &lines->lines[i];
		const struct access *first = line->accesses;

		if (!line->nr_accesses)
			return fail(error, "%s changed while it was being read",
				    lines->session->recording->name);
		line->address = first->address & ~(u64)(lines->line_size - 1);
		line->map = machine_find_map(lines->session->machine, first->mode, first->pid,
					     first->time, first->address);
		ranks[i] = line_rank_of(line, displayed);
	}
	qsort(ranks, lines->nr_lines, sizeof(*ranks), line_rank_compare);
	for (size_t i = 0; i < lines->nr_lines; i++)
		ranks[i].line->index = i;

	for (size_t i = 0; i < lines->nr_lines; i++) {
		while (lines->lines[i].index != i) {
			struct c2c_line line = lines->lines[i];

			lines->lines[i] = lines->lines[line.index];
			lines->lines[line.index] = line;
		}
	}
	return true;
}

static bool run_scans(struct collector *collector, GError **error)
{
	struct c2c_lines *lines = collector->lines;

	if (!access_source_scan(lines->source,
				lines->options.keep == KEEP_ALL ? EVERY_ACCESS : CONTENDED_ACCESSES,
				nominate_access, collector, error))
		return false;
	choose_lines(collector);
	if (lines->options.stacks && !stacks_prepare(lines->options.stacks, error))
		return false;
	if (!access_source_scan(lines->source, EVERY_ACCESS, place_access, collector, error))
		return false;
	for (unsigned int i = 0; i < lines->session->nr_workers; i++)
		add_sums(lines, &collector->workers[i]);
	lines->first_time = MIN(lines->first_time, lines->last_time);
	kept_deal(collector->kept, lines);
	return true;
}

static bool collect(struct c2c_lines *lines, GError **error)
{
	unsigned int nr_workers = lines->session->nr_workers;
	AUTO(kept_free) struct kept *kept = kept_new(nr_workers);
	g_autoptr(GArray) candidates = g_array_new(false, true, sizeof(struct candidate));
	struct collector collector = {
		.lines = lines,
		.displayed = c2c_display_counters(lines->options.display),
		.nominating =
			lines->options.keep == KEEP_ALL ? COUNTS_AS(COUNT_RECORDS) : ANY_CONTENTION,
		.workers = workers_new(struct worker_sums, nr_workers),
		.candidates = candidates,
		.kept = kept,
	};
	bool done;

	for (unsigned int i = 0; i < nr_workers; i++) {
		collector.workers[i].first_time = UINT64_MAX;
		collector.workers[i].nominations =
			g_array_new(false, false, sizeof(struct nomination));
	}
	done = run_scans(&collector, error);
	for (unsigned int i = 0; i < nr_workers; i++)
		g_clear_pointer(&collector.workers[i].nominations, g_array_unref);
	g_aligned_free(collector.workers);
	table_clear(&collector.keys);
	return done && rank_lines(lines, collector.displayed, error);
}

static void settle_display(struct c2c_lines *lines)
{
	enum c2c_display *display = &lines->options.display;

	if (lines->source->evidence == EVIDENCE_TIMER) {
		if (*display != DISPLAY_DEFAULT && *display != DISPLAY_TOTAL_HITM)
			notes_add(lines->session->notes,
				  "--display needs hardware samples: showing inferred conflicts");
		*display = DISPLAY_CONFLICTS;
	} else if (*display == DISPLAY_DEFAULT) {
		/* Arm's cores report snoops of a peer, and no HITMs. */
		*display = recording_elf_machine(lines->session->recording) == EM_AARCH64
				   ? DISPLAY_PEER
				   : DISPLAY_TOTAL_HITM;
	}
}

const char *c2c_lines_why_none(const struct c2c_lines *lines)
{
	const struct access_source *source = lines->source;
	const u64 *total = lines->total.of;

	if (source->timer)
		return source->timer->summary.doubt
			       ? "no conflicts were found, but that proves nothing"
			       : "no contention: no two threads conflicted on a line";
	if (!source->spe && !(lines->session->recording->sample_types & PERF_SAMPLE_DATA_SRC))
		return "it has no memory events; record with 'perf-c2c record'";
	if (!total[COUNT_RECORDS])
		return "it has no samples; record for longer, or at a higher rate";
	if (!total[COUNT_LOADS])
		return "its samples hold no loads, so it may have no memory events; record with 'perf-c2c record'";
	if (!lines->nr_shared)
		return "no contention: no sampled load found its line modified in another core's cache";
	if (!c2c_counts_sum(&lines->total, c2c_display_counters(lines->options.display)))
		return c2c_counts_sum(&lines->total, ANY_HITM) ? OTHER_KIND "try -d tot"
							       : OTHER_KIND "try -d peer";
	return "no line has 0.1% of the contention; try --show-all, or 'perf-c2c explain'";
}

struct c2c_lines *c2c_lines_collect(struct session *session, const struct c2c_line_options *options,
				    GError **error)
{
	AUTO(c2c_lines_free) struct c2c_lines *lines = g_new(struct c2c_lines, 1);

	*lines = (struct c2c_lines){
		.session = session,
		.source = access_source_new(session, options->stacks, error),
		.options = *options,
		.line_size = session->topology->line_size << options->double_lines,
		.first_time = UINT64_MAX,
	};
	if (!lines->source)
		return NULL;
	settle_display(lines);
	if (!collect(lines, error))
		return NULL;

	if (!lines->nr_lines)
		notes_add(session->notes, "%s: %s", session->recording->name,
			  c2c_lines_why_none(lines));
	return g_steal_pointer(&lines);
}

void c2c_lines_free(struct c2c_lines *lines)
{
	g_clear_pointer(&lines->source, access_source_free);
	g_aligned_free(lines->accesses);
	g_free(lines->lines);
	g_free(lines);
}
