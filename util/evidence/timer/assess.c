/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Judges how much a run's timer samples could have shown. */
#include "util/evidence/timer/run.h"

#include "util/evidence/kernel/entries.h"
#include "util/evidence/thresholds.h"
#include "util/program/function.h"

#define NAMED_KERNEL_FUNCTIONS 3
/* Share of the CPU time. A function with less does not tell where the time goes. */
#define NAMED_KERNEL_SHARE 0.1

/* The samples that are not of a thread which ran alone. */
static double count_together(const struct timer_run *run)
{
	return (double)(run->samples->count - run->survey.nr_alone);
}

/*
 * The kernel's share of the CPU time: from samples in the kernel, else from the tasks' accounted
 * times, else from missed ticks. Those are rough, and count only if they are most of the time.
 */
static double kernel_share(const struct timer_run *run)
{
	double in_user = count_together(run), in_kernel = (double)run->samples->nr_in_kernel;
	double guess = run->survey.missed_ticks / (run->survey.missed_ticks + in_user);
	u64 user, system;

	if (!(run->event->attr.flags & ATTR_EXCLUDE_KERNEL) && in_user + in_kernel > 0)
		return in_kernel / (in_user + in_kernel);
	if (machine_cpu_time(run->session->machine, &user, &system) && user + system)
		return (double)system / ((double)user + (double)system);
	return run->survey.missed_ticks > 0 && guess > MAX_KERNEL_SHARE ? guess : NAN;
}

/* Older recorders held all threads to one CPU, and stored the time there with the rest. */
static bool cpu_time_has_holds(const struct machine *machine)
{
	const GArray *holds = machine_attachments(machine, ATTACHMENT_ALONE);

	return holds->len && g_array_index(holds, struct attachment, 0).tid == -1;
}

static void find_cpu_time(const struct timer_run *run, struct coverage *coverage,
			  double sample_time)
{
	const struct machine *machine = run->session->machine;
	u64 user, system;

	coverage->time_alone = (double)coverage->nr_alone * sample_time;
	if (machine_cpu_time(machine, &user, &system))
		coverage->cpu_time = MAX(((double)user + (double)system) / 1e9 -
						 cpu_time_has_holds(machine) * coverage->time_alone,
					 0);
	else if (coverage->nr_samples && sample_time)
		coverage->cpu_time =
			(double)coverage->nr_samples * sample_time - coverage->time_alone;
}

/* The share of the samples that are in the kernel's code. */
static double seen_in_kernel(const struct timer_samples *samples)
{
	const struct place_list *known = &samples->places->known;
	u64 count = 0;

	for (guint i = 0; i < known->all->len; i++) {
		const struct timer_place *place = place_at(known, i);

		count += place->site && place->site->function->is_kernel ? place->nr_samples : 0;
	}
	return percent_of(count, samples->count) / 100;
}

static void find_shares(const struct timer_run *run, struct coverage *coverage)
{
	const struct session *session = run->session;
	double kernel = kernel_share(run), count = (double)coverage->nr_samples;
	double lost = percent_of(session->losses.nr_samples,
				 session->nr_samples + session->losses.nr_samples) /
		      100;
	double unit = (1 - (isnan(kernel) ? 0 : kernel)) / MAX(count, 1);
	double sampled = unit * count * (1 - lost);

	coverage->time_unit = unit * count / MAX(count_together(run), 1);
	coverage->in_kernel = kernel + (1 - kernel) * seen_in_kernel(run->samples);
	coverage->kernel_limit = kernel_limit_read(session->machine);
	coverage->unseen = (struct unseen){
		.kernel = kernel * (1 - lost),
		.unreadable_code = (double)coverage->nr_undecoded * unit * (1 - lost),
		.no_address = (double)run->survey.nr_lacking * unit * (1 - lost),
		.lost = lost,
	};
	find_cpu_time(run, coverage, sampled > 0 ? (double)run->period / sampled / 1e9 : 0);
}

/* The least share of the parallel samples at which watchpoints find a line; or INFINITY. */
static double watched_limit(const struct timer_run *run)
{
	const struct recording *recording = run->session->recording;
	double count = (double)run->nr_parallel;
	bool has_watchpoints = false;

	for (unsigned int i = 0; i < recording->nr_events; i++)
		has_watchpoints |= recording->events[i]->attr.type == PERF_TYPE_BREAKPOINT;
	if (!has_watchpoints || seen_in_kernel(run->samples) > MAX_UNWATCHED_SHARE ||
	    count * (double)run->period / (run->others_running + 1) < MIN_WATCHED_TIME)
		return INFINITY;
	return (double)watched_lines_limit(run->samples) / count;
}

/*
 * If all threads spend the share p of their time on a line, each of n parallel samples meets
 * another on it with the chance p * p for each other thread that runs. If just two of them do, the
 * same share of the CPU time meets about half as often, and each meeting takes two samples.
 */
static void find_detection_limit(const struct timer_run *run, struct coverage *coverage)
{
	double count = (double)run->nr_parallel;
	double share = sqrt(4 * SURE_MEETINGS / (count * (run->others_running + 1)));

	share = MIN(share, watched_limit(run));
	if (count && share <= 1)
		coverage->detection_limit = share * count * coverage->time_unit;
}

static int compare_busy(const void *a, const void *b, void *counts)
{
	const struct function *left = a, *right = b;

	return COMPARE(GPOINTER_TO_SIZE(g_hash_table_lookup(counts, right)),
		       GPOINTER_TO_SIZE(g_hash_table_lookup(counts, left)))
		       ?: COMPARE(left->id, right->id);
}

static void doubt_kernel(const struct timer_run *run, struct coverage *coverage)
{
	GHashTable *counts = run->samples->kernel_functions;
	g_autoptr(GList) busiest =
		g_list_sort_with_data(g_hash_table_get_keys(counts), compare_busy, counts);
	double all = (double)(run->samples->nr_in_kernel + coverage->nr_samples);
	g_autoptr(GString) named = g_string_new(NULL);
	unsigned int nr_named = 0;

	for (const GList *at = busiest; at && nr_named < NAMED_KERNEL_FUNCTIONS; at = at->next) {
		const struct function *function = at->data;
		double share =
			(double)GPOINTER_TO_SIZE(g_hash_table_lookup(counts, function)) / all;

		if (function->symbol && share >= NAMED_KERNEL_SHARE)
			g_string_append_printf(named, "%s%s %.0f%%", nr_named++ ? ", " : " (",
					       function->stable_name, 100 * share);
	}
	coverage_doubt(
		coverage, DOUBT_KERNEL,
		"most of the CPU time is in the kernel%s%s, where contention does not show: %s",
		named->str, nr_named ? ")" : "",
		coverage->kernel_limit
			?: seen_in_kernel(run->samples)
			   ? "a timer sees nothing while interrupts are off"
			   : "run 'perf-c2c record' as root to see more");
}

static void doubt_unseen(const struct timer_run *run, struct coverage *coverage)
{
	double samples = (double)coverage->nr_samples, undecoded = (double)coverage->nr_undecoded;
	double lacking = (double)run->survey.nr_lacking;
	bool much = undecoded + lacking > MAX_UNSEEN_SHARE * samples ||
		    run->survey.worst_thread > MAX_UNSEEN_OF_THREAD;

	if (much && undecoded > lacking)
		coverage_doubt(
			coverage, DOUBT_UNREADABLE_CODE,
			"the code of %.0f%% of the samples could not be read; the notes on it say why, and what to do",
			100 * undecoded / samples);
	if (much)
		coverage_doubt(
			coverage, DOUBT_NO_ADDRESS,
			"%.0f%% of the samples waited for memory whose address they do not show, such as thread-local data in a recording by perf, or a load that overwrites its own pointer; only memory-sampling hardware shows them all",
			100 * lacking / samples);
}

/*
 * A store does not wait for its line. It queues up, and the thread stalls once the queue is full,
 * which is up to a hundred stores later, and so in other code than any sample shows.
 */
static void doubt_stores(const struct timer_run *run, struct coverage *coverage)
{
	double share = percent_of(run->survey.nr_filling, run->nr_parallel) / 100;

	if (share > MAX_FILLING_SHARE)
		coverage_doubt(
			coverage, DOUBT_NO_ADDRESS,
			"%.0f%% of the samples are in code that only stores, where a thread may be waiting for an earlier store to a contended line; only memory-sampling hardware shows such a line",
			100 * share);
}

/* A thread's own timer starts with a whole period, and a CPU's timer misses the other CPUs. */
static void doubt_missed_time(const struct timer_run *run, struct coverage *coverage)
{
	const struct machine *machine = run->session->machine;
	double nr_ticks = (double)(coverage->nr_samples + run->session->losses.nr_samples), nr_due;
	u64 user, system, nr_brief;

	if (!machine_cpu_time(machine, &user, &system))
		return;
	nr_due = (double)user / (double)run->period;
	if (nr_due < BUSY_THREAD_SAMPLES || nr_ticks >= MIN_SAMPLED_SHARE * nr_due)
		return;
	nr_brief = machine_count_brief_threads(machine, run->period);
	/* Each can hide one tick at most. */
	if ((double)nr_brief >= MIN_SAMPLED_SHARE * (nr_due - nr_ticks))
		coverage_doubt(
			coverage, DOUBT_FEW_SAMPLES,
			"%" PRIu64
			" threads ended before their first timer sample (%.2g ms); record as root, which samples each CPU, or raise -F",
			nr_brief, (double)run->period / 1e6);
	coverage_doubt(
		coverage, DOUBT_FEW_SAMPLES,
		"the samples cover only %.0f%% of the time in user code; the program may have moved to CPUs that were not recorded",
		100 * nr_ticks / nr_due);
}

/* No longer run would help, and no share of the time is sure to show. */
static void doubt_blind_timer(const struct timer_run *run, struct coverage *coverage)
{
	const char *blindness = run->samples->places->sight.blindness;

	if (!blindness)
		return;
	coverage->detection_limit = NAN;
	coverage_doubt(
		coverage, DOUBT_BLIND_TIMER,
		"a known contention did not show on the recorded machine: %s; record on real hardware, or try it with 'perf-c2c check'",
		blindness);
}

static void doubt_unsettled(const struct timer_run *run, struct coverage *coverage)
{
	if (!run->nr_unsettled)
		return;
	coverage->detection_limit = NAN;
	coverage_doubt(
		coverage, DOUBT_FEW_SAMPLES,
		"%" PRIu64
		" samples are on lines that threads either contend for or use in quick turns, and watchpoints saw too little to tell which; record a longer run",
		run->nr_unsettled);
}

static void find_doubt(const struct timer_run *run, struct coverage *coverage)
{
	double samples = count_together(run), parallel = (double)coverage->nr_parallel;
	bool in_kernel = coverage->unseen.kernel > MAX_KERNEL_SHARE;

	doubt_blind_timer(run, coverage);
	doubt_missed_time(run, coverage);
	if (!coverage->nr_samples && !run->samples->nr_in_kernel)
		coverage_doubt(coverage, DOUBT_NO_SAMPLES,
			       "no sample fell in user code; record a longer run");
	coverage_count_lost(coverage, coverage->unseen.lost);
	/* Where user code is the lesser part, what it hides is not the main thing to say. */
	if (in_kernel)
		doubt_kernel(run, coverage);
	doubt_unseen(run, coverage);
	doubt_unsettled(run, coverage);
	if (coverage->nr_threads == 1)
		coverage_doubt(
			coverage, DOUBT_ONE_THREAD,
			"only one thread was sampled; record a run in which several are busy");
	if (parallel < MIN_PARALLEL_SHARE * samples && coverage->nr_parallel < AMPLE_PARALLEL)
		coverage_doubt(
			coverage, DOUBT_NOT_PARALLEL,
			"the threads hardly ran at the same time (%.0f%% of the samples); give them more work, and a free CPU each",
			100 * parallel / samples);
	if (coverage->nr_parallel < MIN_PARALLEL_SAMPLES &&
	    watched_limit(run) > MAX_DETECTION_LIMIT)
		coverage_doubt(
			coverage, DOUBT_FEW_SAMPLES,
			"only %" PRIu64
			" samples were taken while threads ran at the same time; record a longer run, or raise -F",
			coverage->nr_parallel);
	doubt_stores(run, coverage);
}

void timer_assess(const struct timer_run *run, struct coverage *coverage)
{
	coverage->period = (double)run->period;
	coverage->nr_samples = run->samples->count;
	coverage->nr_alone = run->survey.nr_alone;
	coverage->nr_addressed = run->survey.nr_addressed;
	coverage->nr_undecoded = run->survey.nr_undecoded;
	coverage->nr_threads = run->survey.nr_threads;
	coverage->nr_parallel = run->nr_parallel;
	find_shares(run, coverage);
	find_detection_limit(run, coverage);
	find_doubt(run, coverage);
}
