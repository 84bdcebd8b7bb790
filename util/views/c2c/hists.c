/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/views/c2c/hists.h"

#include "util/evidence/waits.h"
#include <elf.h>

#include "util/base/memory.h"
#include "util/base/parallel.h"
#include "util/base/sort.h"
#include "util/views/c2c/line-key.h"

/* perf shows a line that has this share of what is displayed. */
#define HOT_SHARE 0.001
#define OTHER_KIND "it has contention of another kind than the one displayed; "

static enum c2c_display settle_display(struct session *session, enum evidence evidence,
				       enum c2c_display wanted)
{
	if (evidence_kind(evidence)->inferred) {
		if (wanted != DISPLAY_DEFAULT && wanted != DISPLAY_TOTAL_HITM)
			notes_add(session->notes,
				  "--display needs hardware samples: showing inferred conflicts");
		return DISPLAY_CONFLICTS;
	}
	if (wanted != DISPLAY_DEFAULT)
		return wanted;
	/* Arm's cores report snoops of a peer, and no HITMs. */
	return recording_elf_machine(session->recording) == EM_AARCH64 ? DISPLAY_PEER
								       : DISPLAY_TOTAL_HITM;
}

struct ranking_job {
	const struct c2c_hists *hists;
	struct line_rank *ranks;
};

static void rank_line(void *context, unsigned int worker G_GNUC_UNUSED, size_t id)
{
	const struct ranking_job *job = context;

	job->ranks[id] = line_rank_of(job->hists->contention, id, job->hists->displayed);
}

static void list_lines(struct c2c_hists *hists)
{
	const struct contention *contention = hists->contention;
	g_autofree struct line_rank *ranks = allocate_large(contention->nr_lines, sizeof(*ranks));

	parallel_for(hists->nr_workers, contention->nr_lines, rank_line,
		     &(struct ranking_job){ hists, ranks });
	sort_in_parallel(hists->nr_workers, ranks, contention->nr_lines, sizeof(*ranks),
			 line_rank_compare);
	hists->nr_lines = contention->nr_lines;
	hists->lines = allocate_large(hists->nr_lines, sizeof(struct c2c_line));
	for (size_t i = 0; i < hists->nr_lines; i++) {
		const struct contended_line *line = &contention->lines[ranks[i].id];

		hists->lines[i] = (struct c2c_line){ .index = i,
						     .id = ranks[i].id,
						     .address = line->address,
						     .accesses = line->stored,
						     .nr_accesses = line->nr_accesses };
	}
}

/* No line of @contention is folded. */
static struct c2c_hists *view_of(const struct contention *contention, enum c2c_display display,
				 const struct c2c_coalesce *coalesce)
{
	struct c2c_hists *hists = g_new(struct c2c_hists, 1);

	*hists = (struct c2c_hists){
		.contention = contention,
		.evidence = evidence_kind(contention->evidence),
		.topology = contention->session->topology,
		.stacks = contention->stacks,
		.display = display,
		.displayed = c2c_display_kind(display)->counters,
		.coalesce = *coalesce,
		.nr_workers = contention->session->nr_workers,
	};
	list_lines(hists);
	c2c_rows_build(hists);
	return hists;
}

struct c2c_hists *c2c_hists_new(const struct contention *contention)
{
	struct contention *unfolded =
		contention->folder ? contention_recode(contention, NULL, NULL) : NULL;
	struct c2c_coalesce by_code;
	struct c2c_hists *hists;

	c2c_coalesce_parse(&by_code, "iaddr", NULL);
	hists = view_of(unfolded ?: contention,
			settle_display(contention->session, contention->evidence, DISPLAY_DEFAULT),
			&by_code);
	hists->gathered = unfolded;
	return hists;
}

struct c2c_hists *c2c_hists_recode(const struct c2c_hists *hists, code_placer *place, void *context)
{
	struct contention *contention = contention_recode(hists->contention, place, context);
	struct c2c_hists *copy = view_of(contention, hists->display, &hists->coalesce);

	copy->double_lines = hists->double_lines;
	copy->gathered = contention;
	return copy;
}

static void note_outcome(const struct c2c_hists *hists)
{
	const struct session *session = hists->contention->session;
	const struct coverage *coverage = &hists->contention->coverage;

	if (!hists->nr_lines)
		notes_add(session->notes, "%s: %s", session->recording->name,
			  c2c_hists_why_empty(hists));
	if (coverage->doubt &&
	    (hists->nr_lines || c2c_hists_why_empty(hists) != coverage->doubt_text))
		notes_add(session->notes, "%s", coverage->doubt_text);
	if (coverage->all_doubts & (BIT(DOUBT_ONE_THREAD) | BIT(DOUBT_NOT_PARALLEL)) &&
	    session_has_waits(session))
		notes_add(
			session->notes,
			"threads may also take turns because of a lock: 'perf-c2c explain' shows that, and so does w in the browser");
}

struct c2c_hists *c2c_hists_collect(struct session *session, struct stacks *stacks,
				    const struct c2c_options *options, struct contention **memory,
				    GError **error)
{
	enum c2c_display display =
		settle_display(session, evidence_of(session->recording), options->display);
	const struct line_rules rules = {
		.find_keys = perf_line_keys,
		.double_lines = options->double_lines,
		.keep_all = options->show_all,
		.min_share = HOT_SHARE,
		.counted = c2c_display_kind(display)->counters,
	};
	struct contention *contention =
		contention_regrouped(session, stacks, &rules, memory, error);
	struct c2c_hists *hists;

	if (!contention)
		return NULL;
	hists = view_of(contention, display, &options->coalesce);
	hists->double_lines = options->double_lines;
	hists->gathered = contention;
	note_outcome(hists);
	return hists;
}

void c2c_hists_free(struct c2c_hists *hists)
{
	c2c_rows_free(hists);
	free(hists->lines);
	g_clear_pointer(&hists->gathered, contention_free);
	g_free(hists);
}

const char *c2c_hists_why_empty(const struct c2c_hists *hists)
{
	const struct contention *contention = hists->contention;
	const struct access_counts *total = &contention->totals.counts;

	if (contention->coverage.doubt == DOUBT_NO_SAMPLES)
		return contention->coverage.doubt_text;
	if (!contention->nr_shared)
		return contention->coverage.doubt
			       ? "no contention was found, but that proves nothing"
			       : hists->evidence->nothing_found;
	if (!access_counts_sum(total, hists->displayed))
		return access_counts_sum(total, ANY_HITM) ? OTHER_KIND "try -d tot"
							  : OTHER_KIND "try -d peer";
	return "no line has 0.1% of the contention; try --show-all, or 'perf-c2c explain'";
}

const struct code *c2c_hists_code(const struct c2c_hists *hists, const struct access *access)
{
	return access_code(hists->contention->session, access);
}

const char *c2c_hists_thread_name(const struct c2c_hists *hists, s32 tid, u64 time)
{
	return machine_last_thread_name(hists->contention->session->machine, tid, time);
}

GPtrArray *c2c_hists_event_names(const struct c2c_hists *hists)
{
	const struct recording *recording = hists->contention->session->recording;
	GPtrArray *names = g_ptr_array_new();

	for (unsigned int i = 0; i < recording->nr_events; i++)
		g_ptr_array_add(names, (char *)recording->events[i]->name);
	/* perf lists the event that it makes up for the samples in an SPE trace. */
	if (hists->contention->coverage.is_trace)
		g_ptr_array_add(names, (char *)"memory");
	return names;
}
