/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/check/checkup.h"

#include "util/advice/analysis.h"
#include "util/base/text.h"
#include "util/evidence/timer/calibration.h"
#include "util/record/calibration/calibration.h"
#include "util/record/calibration/probe.h"

/* Each thread gets so many timer samples, which leave no doubt on a free machine. */
#define NR_TICKS 600.0
/* Seconds of contention, whatever the rate; and of a whole recording, in case perf hangs. */
#define SHORTEST_RUN 0.5
#define LONGEST_RUN 10.0
#define RECORDING_LIMIT 90
/* Factor. On a busy machine, a second try takes so much longer. */
#define SECOND_TRY 4

#define REPORT_IT "please report that, with all of this output"

/* One way to record. */
struct way {
	const char *label;
	struct record_request *request;
	struct record_plan *plan; /* NULL if it is not on offer */
	struct notes *notes;
	bool works;
	char *trouble; /* unless it works: why, and what to change */
};

static void way_clear(struct way *way)
{
	g_clear_pointer(&way->plan, record_plan_free);
	g_clear_pointer(&way->request, record_request_free);
	g_clear_pointer(&way->notes, notes_free);
	g_free(way->trouble);
}

/* Asks what `record` would do for a command. The hardware is what it uses unasked. */
static void plan_way(const struct checkup_setup *setup, struct way *way, bool timer)
{
	g_autofree char *rate = g_strdup_printf("-F%u", setup->rate ?: WATCHED_TIMER_RATE);
	const char *words[] = { "record", timer ? rate : "-N", "true", NULL };
	g_autoptr(GError) error = NULL;

	way->notes = notes_new();
	way->request = record_request_new(G_N_ELEMENTS(words) - 1, (char **)words);
	way->request->timer = timer;
	way->plan = record_plan_new(way->request, setup->host, way->notes, &error);
	if (!way->plan) {
		way->trouble = g_strdup(error->message);
	} else if (way->plan->why_timer) {
		way->trouble = g_steal_pointer(&way->plan->why_timer);
		g_clear_pointer(&way->plan, record_plan_free);
	}
}

static void add_offer(struct sheet *sheet, const struct way *way)
{
	if (!way->plan) {
		sheet_add(sheet, way->label, "no: %s", way->trouble);
		return;
	}
	sheet_add(sheet, way->label, "yes%s", way->plan->options ? "" : ", through perf");
	for (guint i = 0; i < way->notes->lines->len; i++)
		sheet_add(sheet, "", "%s", (const char *)way->notes->lines->pdata[i]);
}

static struct findings *record_contender(const struct checkup_setup *setup, const struct way *way,
					 double seconds, GError **error)
{
	bool is_timer = way->request->timer;
	g_autofree char *duration = g_strdup_printf("%.1f", seconds);
	g_autofree char *rate = g_strdup_printf("-F%u", setup->rate);
	const char *options[] = { is_timer ? "--timer" : "--hardware",
				  is_timer && setup->rate ? rate : NULL, NULL };
	g_autoptr(GPtrArray) words = g_ptr_array_new();
	AUTO(notes_free) struct notes *notes = notes_new();
	struct job job = { "the known false sharing", .record_options = options,
			   .limit = RECORDING_LIMIT };
	g_autofree char *path = NULL;

	g_ptr_array_extend(words, (GPtrArray *)setup->contender, NULL, NULL);
	g_ptr_array_add(words, duration);
	g_ptr_array_add(words, NULL);
	job.argv = (const char *const *)words->pdata;
	path = runner_record(setup->runner, &job, 0, error);
	return path ? analysis_of_file(&(struct session_options){ .input = path }, false, 0, notes,
				       error)
		    : NULL;
}

static bool shows_it(const struct findings *findings)
{
	return findings->nr_findings && findings->findings->verdict == VERDICT_FALSE_SHARING &&
	       findings->findings->strength != STRENGTH_HINT;
}

static bool was_starved(const struct findings *findings)
{
	if (shows_it(findings))
		return false;
	if (!findings->doubt)
		return findings->nr_findings && findings->findings->strength == STRENGTH_HINT;
	return findings->doubt == DOUBT_NOT_PARALLEL || findings->doubt == DOUBT_FEW_SAMPLES ||
	       findings->doubt == DOUBT_ONE_THREAD;
}

static struct findings *find_contention(const struct checkup_setup *setup, const struct way *way,
					GError **error)
{
	double wanted = way->request->timer && setup->rate ? NR_TICKS / setup->rate : 0;
	double seconds = CLAMP(wanted, SHORTEST_RUN, LONGEST_RUN);
	AUTO(findings_free) struct findings *first = record_contender(setup, way, seconds, error);

	return first && was_starved(first)
		       ? record_contender(setup, way, seconds * SECOND_TRY, error)
		       : g_steal_pointer(&first);
}

static void judge_findings(struct sheet *sheet, struct way *way, const struct findings *findings)
{
	const struct finding *first = findings->nr_findings ? findings->findings : NULL;

	way->works = shows_it(findings);
	if (first)
		sheet_add(sheet, way->label,
			  "%s: %s, %s; %" PRIu64 " of %" PRIu64 " samples are contended",
			  way->works ? "found" : "not found", verdict_title(first->verdict),
			  strength_title(first->strength), findings->contended, findings->samples);
	else
		sheet_add(sheet, way->label, "not found in %" PRIu64 " samples", findings->samples);
	for (size_t i = 0; !way->works && i < findings->nr_notes; i++) {
		if (strcmp(findings->notes[i], findings->doubt_text ?: "") != 0)
			sheet_add(sheet, "", "%s", findings->notes[i]);
	}
	if (way->works)
		return;
	/* The doubt's own remedy is for a program that the user can change. */
	if (was_starved(findings))
		way->trouble = g_strdup(
			"its two threads were seldom sampled together; try again when two CPUs are free");
	else
		way->trouble = g_strdup(findings->doubt_text ?: "no cause is known; " REPORT_IT);
}

static void try_way(const struct checkup_setup *setup, struct sheet *sheet, struct way *way)
{
	g_autoptr(GError) error = NULL;
	AUTO(findings_free) struct findings *findings = find_contention(setup, way, &error);
	const GPtrArray *output = setup->runner->evidence;

	if (findings) {
		judge_findings(sheet, way, findings);
		return;
	}
	sheet_add(sheet, way->label, "failed: %s", error->message);
	for (guint i = 0; i < output->len; i++)
		sheet_add(sheet, "", "%s", (const char *)output->pdata[i]);
	way->trouble =
		g_strdup("the recording failed; if the lines above give no remedy, " REPORT_IT);
}

/* Returns why the timer is blind, or NULL. */
static const char *calibrate(struct sheet *sheet, const struct way *timer)
{
	struct attached_calibration calibration;

	if (!timer->plan || !timer->plan->options ||
	    !calibration_renew(timer->plan->options, &calibration))
		return NULL;
	sheet_add_calibration(sheet, &calibration);
	return timer_sight_of(arch_host(), &calibration).blindness;
}

static char *make_answer(const struct way *hardware, const struct way *timer, const char *blindness)
{
	const struct way *usual = hardware->plan ? hardware : timer;

	if (usual == hardware && hardware->works)
		return g_strdup("perf-c2c finds contention here, with memory samples.");
	if (usual == hardware && timer->works && !blindness)
		return g_strdup_printf(
			"Record with --timer here. Memory samples miss the known false sharing: %s.",
			hardware->trouble);
	if (usual == timer && blindness)
		return g_strdup_printf(
			"perf-c2c can miss any contention on this machine: %s. What it finds here stands, but finding nothing is inconclusive. Record on real hardware, or in a virtual machine that runs on it directly, as with KVM.",
			blindness);
	if (usual->works)
		return g_strdup("perf-c2c finds contention here, with timer samples.");
	return g_strdup_printf("%s: %s.",
			       usual->plan ? "The known false sharing was not found"
					   : "Nothing can be recorded here",
			       usual->trouble);
}

static void try_ways(const struct checkup_setup *setup, struct sheet *sheet, struct way *hardware,
		     struct way *timer)
{
	g_autoptr(GArray) cpus = probe_allowed_cpus();
	const char *blindness;

	if (cpus->len < 2 && (hardware->plan || timer->plan)) {
		sheet->answer = g_strdup(
			"Contention takes two CPUs, and only one is usable. Give the machine, the container or 'taskset' another.");
		return;
	}
	blindness = calibrate(sheet, timer);
	if (hardware->plan || timer->plan)
		sheet_add_heading(sheet, "A known false sharing");
	if (hardware->plan)
		try_way(setup, sheet, hardware);
	if (timer->plan)
		try_way(setup, sheet, timer);
	sheet->works = hardware->plan ? hardware->works : timer->works && !blindness;
	sheet->answer = make_answer(hardware, timer, blindness);
}

struct sheet *checkup_run(const struct checkup_setup *setup, GError **error)
{
	struct way hardware = { .label = "Memory samples" }, timer = { .label = "Timer samples" };
	AUTO(sheet_free) struct sheet *sheet = sheet_new();

	sheet_add_machine(sheet, setup->host);
	plan_way(setup, &hardware, false);
	plan_way(setup, &timer, true);
	/* If nothing may be recorded, the sheet says why already. */
	if (setup->host->may_sample(setup->host->perf, SCOPE_USER, NULL)) {
		add_offer(sheet, &hardware);
		add_offer(sheet, &timer);
	}
	try_ways(setup, sheet, &hardware, &timer);
	way_clear(&hardware);
	way_clear(&timer);
	return runner_may_go_on(setup->runner, error) ? g_steal_pointer(&sheet) : NULL;
}
