/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What findings say of the recording as a whole. */
#include "util/advice/describe/describe.h"

#include "util/advice/time-spent.h"
#include "util/base/text.h"
#include "util/evidence/thresholds.h"
#include "util/program/symbols/dsos.h"

static void copy_notes(struct findings *findings, const struct notes *notes)
{
	findings->nr_notes = notes->lines->len;
	findings->notes = findings_alloc(findings, findings->nr_notes, sizeof(*findings->notes));
	for (size_t i = 0; i < findings->nr_notes; i++)
		findings->notes[i] = findings_text(findings, notes->lines->pdata[i]);
}

static void name_nearest(const struct describer *describer)
{
	const struct coverage *coverage = &describer->contention->coverage;
	struct findings *findings = describer->owner;

	findings->nr_nearest = coverage->nr_nearest;
	findings->nearest =
		findings_alloc(findings, coverage->nr_nearest, sizeof(*findings->nearest));
	for (size_t i = 0; i < findings->nr_nearest; i++) {
		struct named_access named;

		naming_name_line(describer->naming, &coverage->nearest[i].access, 1, &named);
		findings->nearest[i] = (struct finding_near_miss){
			findings_text(findings, named.field->name),
			MIN((double)coverage->nearest[i].nr_samples * coverage->time_unit, 1),
		};
	}
}

static void say_how_much(GString *text, const struct findings *findings)
{
	if (isnan(findings->time_share))
		g_string_append_printf(
			text, "%s of the loads are contended",
			share_text(percent_of(findings->contended,
					      MAX(findings->loads, findings->contended)) /
				   100)
				.text);
	else
		g_string_append_printf(text, "%s%s of the CPU time is spent on contended lines",
				       evidence_kind(findings->evidence)->bound,
				       share_text(findings->time_share).text);
	if (findings->thread_time && findings->thread_time->on_locks > 0)
		g_string_append_printf(
			text, ", and %s of the threads' time asleep on locks",
			share_text(findings->thread_time->on_locks / time_spent_of(findings).total)
				.text);
	text->str[0] = g_ascii_toupper(text->str[0]);
}

static void say_joint_gain(GString *text, const struct overall *overall)
{
	const char *separator = ", and fixing findings ";

	for (u64 left = overall->joint_ranks; left; left &= left - 1) {
		g_string_append_printf(text, "%s%d", separator, __builtin_ctzll(left) + 1);
		separator = count_bits(left) > 2 ? ", " : " and ";
	}
	g_string_append_printf(text, " together gains %.1fx.", overall->joint_gain);
}

static void say_what_is_worth_it(GString *text, const struct findings *findings, bool was_timed)
{
	const char *command = evidence_kind(findings->evidence)->gain_command;
	g_autofree char *unexplained = describe_unexplained(findings);
	const struct finding *best = NULL;
	size_t nr_unclear = 0, nr_locks = 0;

	for (size_t i = 0; i < findings->nr_findings; i++) {
		const struct finding *finding = &findings->findings[i];

		/* What --cost measures is CPU time. */
		if (finding->wait && finding->worth == WORTH_UNCLEAR)
			command = NULL;
		nr_locks += finding_has_lock(finding);
		nr_unclear += finding->worth == WORTH_UNCLEAR && finding->strength != STRENGTH_HINT;
		if (finding->worth == WORTH_FIXING &&
		    (!best || finding->gain->estimate > best->gain->estimate))
			best = finding;
	}
	if (best)
		g_string_append_printf(text, ", and finding %td is worth fixing: it gains %.1fx.",
				       best - findings->findings + 1, best->gain->estimate);
	else if (unexplained && (!nr_unclear || findings->time_share < LEADING_LOCK_SHARE))
		g_string_append_printf(text, ". %s", unexplained);
	else if (!nr_unclear && nr_locks && !findings->thread_time)
		g_string_append(
			text,
			". The recording has no waits, so it misses the time asleep on locks.");
	else if (!nr_unclear)
		g_string_append(text, findings->conclusive
					      ? ", and nothing here is worth your time."
					      : "; what could be seen is not worth your time.");
	else if (findings->gain)
		g_string_append_printf(text, ", but removing all of it gains only %.1fx to %.1fx.",
				       findings->gain->low, findings->gain->high);
	else if (findings->why_no_gain || !command || was_timed)
		g_string_append(text, ", which may be worth fixing.");
	else
		g_string_append_printf(text, "; '%s' tells whether that is worth fixing.", command);
}

static void say_what_lock_costs(GString *text, const struct findings *findings)
{
	const struct finding *lock = findings->findings;

	say(text, "Start with finding 1: that %s takes %s of the threads' time.", lock->wait->kind,
	    share_text(finding_cost_share(findings, lock)).text);
	if (lock->gain)
		say(text, "It is worth fixing: it gains %.1fx%s in CPU time.", lock->gain->estimate,
		    lock->gain->high >= MOST_GAIN ? " or more" : "");
}

static const char *make_summary(struct findings *findings, const struct overall *overall)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (!findings->nr_findings)
		return NULL;
	if (findings->findings->wait &&
	    finding_cost_share(findings, findings->findings) >= LEADING_LOCK_SHARE) {
		say_what_lock_costs(text, findings);
		return findings_text(findings, text->str);
	}
	say_how_much(text, findings);
	if (overall->joint_ranks)
		say_joint_gain(text, overall);
	else
		say_what_is_worth_it(text, findings, !isnan(overall->gain.estimate));
	return findings_text(findings, text->str);
}

/* In the holds of --cost, threads did work at full speed that would have been contended. */
static double undisturbed_cpu_time(const struct coverage *coverage, const struct overall *overall)
{
	return coverage->cpu_time + coverage->time_alone * fmax(overall->gain.estimate, 1);
}

/* BIT(doubt) for each that the locks among the findings answer. */
static u64 doubts_explained(const struct findings *findings, const struct coverage *coverage)
{
	const u64 of_turns = BIT(DOUBT_ONE_THREAD) | BIT(DOUBT_NOT_PARALLEL);
	const struct thread_time *time = findings->thread_time;
	u64 explained = 0;

	if (!time || !(time->on_locks > 0))
		return 0;
	if (unexplained_kernel_share(findings) <= MAX_KERNEL_SHARE)
		explained |= BIT(DOUBT_KERNEL);
	if (time->on_locks >= SLEEP_OF_TAKING_TURNS * time->running &&
	    coverage->all_doubts & of_turns)
		explained |= of_turns |
			     (coverage->doubt == DOUBT_FEW_SAMPLES ? 0 : BIT(DOUBT_FEW_SAMPLES));
	if (time->on_locks >= SLEEP_THAT_DWARFS_WORK * time->running)
		explained |= BIT(DOUBT_KERNEL) | BIT(DOUBT_FEW_SAMPLES) | BIT(DOUBT_NO_SAMPLES) |
			     BIT(DOUBT_NO_ADDRESS);
	return explained;
}

static void settle_doubt(struct findings *findings, const struct coverage *coverage)
{
	const struct thread_time *time = findings->thread_time;

	findings->conclusive = !(coverage->all_doubts & ~doubts_explained(findings, coverage));
	if (findings->conclusive)
		return;
	findings->doubt = coverage->doubt;
	findings->doubt_text = findings_text(findings, coverage->doubt_text);
	/* More work or more CPUs would not help threads that wait for each other. */
	if (coverage->doubt == DOUBT_NOT_PARALLEL && findings->nr_other_waits &&
	    time->on_other_waits >= SLEEP_OF_TAKING_TURNS * time->running)
		findings->doubt_text =
			"the threads hardly ran at the same time, as they slept on conditions or semaphores; 'perf-c2c explain' lists those waits";
}

void summarize(const struct describer *describer, struct overall overall, size_t limit)
{
	const struct contention *contention = describer->contention;
	const struct coverage *coverage = &contention->coverage;
	const struct access_totals *totals = &contention->totals;
	const struct session *session = contention->session;
	struct findings *findings = describer->owner;

	findings->recording = findings_escape(findings, session->recording->name);
	findings->evidence = contention->evidence;
	findings->ranked_by = overall.ranked_by;
	findings->line_size = contention->line_size;
	findings->duration = (double)(totals->last_time - totals->first_time) / 1e9;
	findings->period = coverage->period;
	findings->samples = coverage->nr_samples;
	findings->contended = overall.nr_contended;
	findings->loads = totals->counts.of[COUNT_LOADS];
	findings->parallel = coverage->nr_parallel;
	findings->cpu_time = undisturbed_cpu_time(coverage, &overall);
	findings->detection_limit = coverage->detection_limit;
	findings->unseen = coverage->unseen;
	findings->time_share = overall.time_share;
	findings->why_no_gain = overall.why_no_gain;
	findings->gain = describe_gain(findings, &overall.gain);
	settle_doubt(findings, coverage);
	rank_findings(findings, &overall, limit);
	findings->summary = make_summary(findings, &overall);
	name_nearest(describer);

	if (findings->why_no_gain && findings->nr_findings)
		notes_add(session->notes, "no gain was measured: %s", findings->why_no_gain);
	if (findings->doubt)
		notes_add(session->notes, "%s", findings->doubt_text);
	dsos_note_missing(session->dsos, session->notes);
	copy_notes(findings, session->notes);
}
