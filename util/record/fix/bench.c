/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/fix/bench.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/advice/analysis.h"
#include "util/record/fix/outputs.h"

/* A run counts as hung after so many times its usual time, plus the margin. */
#define HUNG_FACTOR 10
#define HUNG_MARGIN 30 /* seconds */
/* Two runs may agree by chance, so before an edit is blamed the old build gets so many more. */
#define SECOND_THOUGHTS 4
/* No one trial gets more of the budget, so that an edit of doubtful gain leaves time for others. */
#define MOST_FOR_A_TRIAL 0.6
/* The runs of the quickest proof, if the edit halves the time, in runs of the build before it. */
#define RUNS_FOR_A_PROOF (1.5 * SPEEDUP_MIN_PAIRS)
#define FIRST_SHELL_STATUS 126 /* from here on: not found, not executable, or killed */

struct bench {
	struct bench_setup setup;
	struct job build, test, program;
	const char *build_words[4], *test_words[4];
	int status;		  /* that the program ends with */
	struct outputs *expected; /* of all runs that we trust */
	double budget, spent;	  /* seconds of the program's runs, with the recorded ones */
	double run_time;	  /* seconds that the best build takes */
};

struct contest {
	struct bench *bench;
	struct copy *copies[NR_SIDES];
	struct outputs *outputs[NR_SIDES];
	enum edit_effect failure; /* what it means that the last run failed */
};

static double limit_after(const struct run *run)
{
	return HUNG_FACTOR * run->wall + HUNG_MARGIN;
}

/* Runs the build or the tests. *@effect says what a failure means. */
static bool run_step(struct bench *bench, struct job *job, enum edit_effect *effect, GError **error)
{
	AUTO(run_free) struct run *run = runner_run(bench->setup.runner, job, error);

	*effect = run ? EDIT_BREAKS : EDIT_UNJUDGED;
	if (run && job == &bench->test && !job->limit)
		job->limit = limit_after(run);
	return run && runner_check(bench->setup.runner, run, 0, error);
}

static bool run_side(void *context, enum side side, double measures[NR_MEASURES], GError **error)
{
	struct contest *contest = context;
	struct bench *bench = contest->bench;
	struct runner *runner = bench->setup.runner;
	AUTO(run_free) struct run *run = NULL;

	if (copy_stage(contest->copies[side], error))
		run = runner_run(runner, &bench->program, error);
	contest->failure = run && side == AFTER ? EDIT_BREAKS : EDIT_UNJUDGED;
	if (!run || !runner_check(runner, run, bench->status, error) ||
	    !scorer_measure(bench->setup.scorer, runner, run, measures, error))
		return false;
	outputs_add(contest->outputs[side], run->output);
	bench->spent += run->wall;
	return true;
}

static bool run_once(struct contest *contest, enum side side, GError **error)
{
	return run_side(contest, side, (double[NR_MEASURES]){ 0 }, error);
}

static bool learn_program(struct bench *bench, struct copy *original, GError **error)
{
	const struct bench_setup *setup = &bench->setup;
	AUTO(run_free) struct run *run = runner_run(setup->runner, &bench->program, error);

	if (!run)
		return false;
	if (WIFEXITED(run->status) && WEXITSTATUS(run->status) < FIRST_SHELL_STATUS)
		bench->status = WEXITSTATUS(run->status);
	if (!runner_check(setup->runner, run, bench->status, error))
		return false;
	if (bench->status) {
		setup->say("the program ends with status %d, and must keep that", bench->status);
		runner_blame(setup->runner, run);
		setup->show_evidence(setup->runner);
	}
	bench->program.limit = limit_after(run);
	outputs_add(bench->expected, run->output);
	if (!run_once(&(struct contest){ bench, { original }, .outputs = { bench->expected } },
		      BEFORE, error))
		return false;
	bench->run_time = MIN(run->wall, bench->spent);
	bench->spent += run->wall;
	bench->budget =
		setup->trial.budget
			?: MAX(DEFAULT_SEARCH_BUDGET, DEFAULT_SEARCH_RUNS * bench->run_time);
	setup->say("a run takes %.2f s, and the budget for all is %.0f s", bench->run_time,
		   bench->budget);
	return true;
}

static struct job job_of(const struct scratch *scratch, const char *name, const char *const *argv)
{
	return (struct job){ name, argv, scratch->folder, .environment = scratch->environment };
}

static bool build_original(struct bench *bench, GError **error)
{
	u64 unbuilt = scratch_fingerprint(bench->setup.scratch);
	enum edit_effect unused;

	bench->setup.say("building");
	if (!run_step(bench, &bench->build, &unused, error))
		return false;
	if (scratch_fingerprint(bench->setup.scratch) == unbuilt)
		return fail(
			error,
			"the build wrote nothing there; it must make the program within the folder");
	if (bench->setup.test)
		bench->setup.say("testing");
	return !bench->setup.test || run_step(bench, &bench->test, &unused, error);
}

struct bench *bench_new(const struct bench_setup *setup, struct copy *original, GError **error)
{
	AUTO(bench_free) struct bench *bench = g_new(struct bench, 1);

	*bench = (struct bench){
		*setup,
		job_of(setup->scratch, "the build", bench->build_words),
		job_of(setup->scratch, "the test command", bench->test_words),
		job_of(setup->scratch, "the program", setup->program),
		{ "/bin/sh", "-c", setup->build },
		{ "/bin/sh", "-c", setup->test },
		.expected = outputs_new(setup->ignored),
	};
	bench->setup.trial.seeks_gain = true;
	if (build_original(bench, error) && learn_program(bench, original, error))
		return g_steal_pointer(&bench);
	g_prefix_error(error, "in a copy of this folder, before any edit, ");
	return NULL;
}

void bench_free(struct bench *bench)
{
	outputs_free(bench->expected);
	g_free(bench);
}

static bool go_on(void *runner, G_GNUC_UNUSED unsigned int scan, G_GNUC_UNUSED u64 done,
		  G_GNUC_UNUSED u64 total)
{
	return runner_may_go_on(runner, NULL);
}

struct findings *bench_explain(struct bench *bench, struct copy *copy, GError **error)
{
	const struct bench_setup *setup = &bench->setup;
	AUTO(notes_free) struct notes *notes = notes_new();
	g_autofree char *path = NULL;

	if (copy_stage(copy, error))
		path = runner_record(setup->runner, &bench->program, bench->status, error);
	if (!path)
		return NULL;
	bench->spent += bench->run_time;
	/* Source whose path is not absolute is looked for in the current folder. */
	if (chdir(setup->scratch->folder)) {
		fail(error, "cannot enter %s: %s", setup->scratch->folder, g_strerror(errno));
		return NULL;
	}
	return analysis_of_file(
		&(struct session_options){ path, .progress = { go_on, setup->runner } },
		setup->double_lines, WITH_PATCHES | WITH_PLANS, notes, error);
}

static bool check_output(struct contest *contest, GError **error)
{
	struct outputs *const *outputs = contest->outputs;

	for (int i = 0;
	     i < SECOND_THOUGHTS && !outputs_check(outputs[BEFORE], outputs[AFTER], NULL); i++) {
		if (!run_once(contest, BEFORE, error))
			return false;
	}
	contest->failure = EDIT_BREAKS;
	return outputs_check(outputs[BEFORE], outputs[AFTER], error);
}

bool bench_has_time(const struct bench *bench)
{
	return bench->budget - bench->spent >= RUNS_FOR_A_PROOF * bench->run_time;
}

/* Enough for the shortest trial, if that is left. */
static double budget_of_trial(const struct bench *bench)
{
	double share =
		MAX(MOST_FOR_A_TRIAL * bench->budget, 3 * SPEEDUP_MIN_PAIRS * bench->run_time);

	return MAX(MIN(share, bench->budget - bench->spent), bench->run_time);
}

static void say_why_no_gain(const struct trial *trial, GError **error)
{
	struct speedup_text speedup = speedup_text(trial->speedups[trial->decider]);

	if (trial->change == SPEED_SLOWER)
		fail(error, "it is slower, %s", speedup.text);
	else if (trial->change == SPEED_UNCLEAR && trial->speedups[trial->decider].estimate <
							   1 / (1 + trial->options.tolerance / 100))
		fail(error, "it seems slower, %s in %zu pairs of runs", speedup.text,
		     trial->nr_pairs);
	else if (trial->nr_pairs < SPEEDUP_MIN_PAIRS && !trial->gave_up)
		fail(error, "a proof takes %d pairs of runs, and the budget allowed %zu",
		     SPEEDUP_MIN_PAIRS, trial->nr_pairs);
	else
		fail(error, "no gain beyond the noise: %s in %zu pairs of runs%s", speedup.text,
		     trial->nr_pairs,
		     trial->change == SPEED_UNCLEAR && !trial->gave_up
			     ? "; a larger --budget may tell"
			     : "");
}

static enum edit_effect compare(struct bench *bench, struct copy *known, struct copy *edited,
				struct trial *trial, GError **error)
{
	AUTO(outputs_free) struct outputs *seen = outputs_new(bench->setup.ignored);
	struct contest contest = { bench, { known, edited }, .outputs = { bench->expected, seen } };
	struct trial_options options = bench->setup.trial;
	const struct contestants contestants = { run_side, &contest, .are_warm = true,
						 bench->setup.show_trial };

	/* The first run is the warm-up, and spares an edit that changes the output its trial. */
	if (!run_once(&contest, AFTER, error) || !check_output(&contest, error))
		return contest.failure;
	options.budget = budget_of_trial(bench);
	if (!trial_run(trial, &options, &contestants, error) || !check_output(&contest, error))
		return contest.failure;
	bench->run_time =
		trial->medians[trial->change == SPEED_FASTER ? AFTER : BEFORE][MEASURE_WALL];
	if (trial->change == SPEED_FASTER)
		return EDIT_GAINS;
	say_why_no_gain(trial, error);
	return EDIT_IS_HARMLESS;
}

enum edit_effect bench_judge(struct bench *bench, struct copy *known, struct copy *edited,
			     struct trial *trial, GError **error)
{
	enum edit_effect effect = EDIT_UNJUDGED;

	if (!copy_stage(edited, error) || !run_step(bench, &bench->build, &effect, error) ||
	    (bench->setup.test && !run_step(bench, &bench->test, &effect, error)))
		return effect;
	return compare(bench, known, edited, trial, error);
}
