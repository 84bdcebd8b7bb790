/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison of two builds as text. */
#include "ui/stdio/print.h"

#include "ui/abridge.h"
#include "ui/finding-words.h"
#include "util/base/text.h"

#define MAX_UNCLEAR_ROWS 8
#define ROW_FORMAT "  %-8s %8s %8s %7s  %s\n"
#define SPEED_FORMAT "  %-9s %10s %10s  %s\n"

static const char *const meanings[NR_CHANGES] = {
	[CHANGE_IN_STEP] = "the rest of the program changed with it, as when a bottleneck goes",
	[CHANGE_SLIGHT] = "more than sampling noise, but not clearly past the threshold",
	[CHANGE_NOISE] = "the change is within sampling noise",
};

struct printer {
	FILE *out;
	const struct diff *diff;
	bool all;
	bool printed[NR_CHANGES];
};

static char *format_rate(double rate, enum rate_unit unit)
{
	const char *prefix = " kMGT";

	if (rate <= 0)
		return g_strdup("-");
	if (unit != RATE_PER_SECOND)
		return g_strdup_printf("%.2f%%", 100 * rate);
	for (; rate >= 999.5 && prefix[1]; prefix++)
		rate /= 1000;
	return g_strdup_printf("%.3g%.*s/s", rate, *prefix != ' ', prefix);
}

static char *format_ratio(const struct rate_change *rates)
{
	double ratio;

	if (!(rates->rate[BEFORE] > 0 && rates->rate[AFTER] > 0))
		return g_strdup("");
	ratio = rates->rate[AFTER] / rates->rate[BEFORE];
	return ratio < 10 ? g_strdup_printf("%+.0f%%", 100 * (ratio - 1))
			  : g_strdup_printf("x%.0f", ratio);
}

static void print_row(struct printer *printer, const struct rate_change *rates, const char *what)
{
	g_autofree char *before = format_rate(rates->rate[BEFORE], printer->diff->basis.unit);
	g_autofree char *after = format_rate(rates->rate[AFTER], printer->diff->basis.unit);
	g_autofree char *ratio = format_ratio(rates);

	fprintf(printer->out, ROW_FORMAT, change_words[rates->change], before, after, ratio, what);
	printer->printed[rates->change] = true;
}

static void print_remark(struct printer *printer, const char *remark)
{
	fprintf(printer->out, ROW_FORMAT, "", "", "", "", remark);
}

static char *describe_side(const GPtrArray *findings, size_t nr_runs)
{
	const struct finding *first = findings->pdata[0];
	g_autofree char *title = abridge_fields(first, first->title);
	guint nr_more = (findings->len - 1) / nr_runs;
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%s: %s", verdict_title(first->verdict), title);
	if (nr_more)
		g_string_append_printf(text, " (and %u more finding%s)", nr_more, plural(nr_more));
	return g_string_free(text, false);
}

static void print_finding(struct printer *printer, const struct finding_change *row)
{
	GPtrArray *const *sides = row->match->findings;
	g_autofree char *before =
		sides[BEFORE]->len
			? describe_side(sides[BEFORE], printer->diff->sides[BEFORE].nr_runs)
			: NULL;
	g_autofree char *after =
		sides[AFTER]->len ? describe_side(sides[AFTER], printer->diff->sides[AFTER].nr_runs)
				  : NULL;

	print_row(printer, &row->rates, after ?: before);
	if (before && after && strcmp(before, after) != 0) {
		g_autofree char *was = g_strconcat("was ", before, NULL);

		print_remark(printer, was);
	}
	if (row->uncovered)
		print_remark(printer, "Padding uncovered true sharing: more will not help.");
}

static void print_pair(struct printer *printer, const struct pair_change *row)
{
	g_autofree char *names =
		g_strconcat(row->reader, " <- ", row->writer ?: "(no writer sampled)", NULL);

	print_row(printer, &row->rates, names);
}

static void print_heading(struct printer *printer, const char *title, const char *last_column)
{
	fprintf(printer->out, "\n%s\n" ROW_FORMAT, title, "Change", "Before", "After", "By",
		last_column);
}

/* Counts the rows without a clear change in @nr_unclear. */
static bool is_shown(const struct printer *printer, enum change change, guint *nr_unclear)
{
	return printer->all || change_is_clear(change) || ++*nr_unclear <= MAX_UNCLEAR_ROWS;
}

static void print_left_out(struct printer *printer, guint nr_unclear)
{
	if (nr_unclear > MAX_UNCLEAR_ROWS)
		fprintf(printer->out, "  and %u more without a clear change; --all lists them\n",
			nr_unclear - MAX_UNCLEAR_ROWS);
}

/* Whether all contention together is a regression that no one finding is. */
static bool total_is_news(const struct diff *diff)
{
	return change_is_regression(diff->total.change) && !diff->nr_changes[CHANGE_NEW] &&
	       !diff->nr_changes[CHANGE_WORSE];
}

static void print_findings(struct printer *printer)
{
	const GArray *rows = printer->diff->findings;
	guint nr_unclear = 0;

	print_heading(printer, "Findings", "Data");
	for (guint i = 0; i < rows->len; i++) {
		const struct finding_change *row = &g_array_index(rows, struct finding_change, i);

		if (row->uncovered || is_shown(printer, row->rates.change, &nr_unclear))
			print_finding(printer, row);
	}
	print_left_out(printer, nr_unclear);
	if (rows->len > 1 || total_is_news(printer->diff))
		print_row(printer, &printer->diff->total, "(all contention)");
}

static void print_pairs(struct printer *printer)
{
	const GArray *rows = printer->diff->pairs;
	guint nr_unclear = 0;

	print_heading(printer, "Functions", "Reader <- writer");
	for (guint i = 0; i < rows->len; i++) {
		const struct pair_change *row = &g_array_index(rows, struct pair_change, i);

		if (is_shown(printer, row->rates.change, &nr_unclear))
			print_pair(printer, row);
	}
	print_left_out(printer, nr_unclear);
}

static void print_wait(struct printer *printer, const struct wait_change *row, const char *what)
{
	g_autofree char *before = format_rate(row->share[BEFORE], RATE_OF_SAMPLES);
	g_autofree char *after = format_rate(row->share[AFTER], RATE_OF_SAMPLES);

	fprintf(printer->out, ROW_FORMAT, change_words[row->change], before, after,
		seconds_text(row->seconds[AFTER]).text, what);
	printer->printed[row->change] = true;
}

static void print_lock(struct printer *printer, const struct wait_change *row)
{
	const struct finding *lock = first_with_wait(row->match->findings[AFTER])
					     ?: first_with_wait(row->match->findings[BEFORE]);
	const struct finding_wait_site *holder = lock->wait->holders;
	g_autofree char *title = abridge_fields(lock, lock->title);
	g_autoptr(GString) remark = g_string_new(NULL);

	print_wait(printer, row, title);
	if (!change_is_regression(row->change) || !lock->wait->nr_holders)
		return;
	g_string_printf(remark, "held by %s", holder->function);
	if (holder->source)
		g_string_append_printf(remark, " (%s)", holder->source);
	if (holder->doing)
		g_string_append_printf(remark, ", in %s", holder->doing);
	print_remark(printer, remark->str);
}

/* Whether all locks together are a regression that no one lock is. */
static bool wait_total_is_news(const struct wait_changes *waits)
{
	return waits && change_is_regression(waits->total.change) &&
	       !wait_changes_count(waits, CHANGE_NEW) && !wait_changes_count(waits, CHANGE_WORSE);
}

static bool has_locks(const struct diff *diff)
{
	return diff->waits && (diff->waits->locks->len || wait_total_is_news(diff->waits));
}

static void print_locks(struct printer *printer)
{
	const struct wait_changes *waits = printer->diff->waits;
	guint nr_unclear = 0;

	fprintf(printer->out, "\nAsleep on locks, of the threads' time\n" ROW_FORMAT, "Change",
		"Before", "After", "Now", "Lock");
	for (guint i = 0; i < waits->locks->len; i++) {
		const struct wait_change *row = &g_array_index(waits->locks, struct wait_change, i);

		if (is_shown(printer, row->change, &nr_unclear))
			print_lock(printer, row);
	}
	print_left_out(printer, nr_unclear);
	if (waits->locks->len > 1 || wait_total_is_news(waits))
		print_wait(printer, &waits->total, "(all locks)");
}

static bool has_unclear_row(const struct printer *printer)
{
	return printer->printed[CHANGE_IN_STEP] || printer->printed[CHANGE_SLIGHT] ||
	       printer->printed[CHANGE_NOISE];
}

static void print_legend(struct printer *printer)
{
	static const char *const units[NR_RATE_UNITS] = {
		[RATE_PER_SECOND] = "contended loads a second, as samples times their period",
		[RATE_OF_SAMPLES] = "the share of the samples that were contended",
		[RATE_OF_PARALLEL_SAMPLES] =
			"the share of samples with a conflict, while threads ran at the same time",
	};

	fputc('\n', printer->out);
	if (printer->diff->findings->len)
		fprintf(printer->out, "Rates: %s.\n", units[printer->diff->basis.unit]);
	for (enum change change = 0; change < NR_CHANGES; change++) {
		if (printer->printed[change] && meanings[change])
			fprintf(printer->out, "%s: %s.\n", change_words[change], meanings[change]);
	}
}

/* Prints what follows a word such as "Regression", from the colon on. */
static void print_changes(FILE *out, const struct diff *diff)
{
	const char *separator = ": ";

	if (total_is_news(diff)) {
		fprintf(out, ": all contention together is %s", change_words[diff->total.change]);
		separator = ", ";
	}
	for (enum change change = 0; change_is_clear(change); change++) {
		if (diff->nr_changes[change]) {
			fprintf(out, "%s%zu %s", separator, diff->nr_changes[change],
				change_words[change]);
			separator = ", ";
		}
	}
	if (wait_total_is_news(diff->waits)) {
		fprintf(out, "%slonger waits on all locks together", separator);
		separator = ", ";
	}
	for (enum change change = 0; change_is_clear(change); change++) {
		size_t count = wait_changes_count(diff->waits, change);

		if (count) {
			fprintf(out, "%sthe waits on %zu lock%s are %s", separator, count,
				plural(count), change_words[change]);
			separator = ", ";
		}
	}
	if (*separator == ':')
		fputs(diff->findings->len || has_locks(diff) ? ": no clear change"
							     : ": neither run shows contention",
		      out);
	fputs(".\n", out);
}

static void print_outcome(FILE *out, const struct diff *diff)
{
	static const char *const outcomes[NR_OUTCOMES] = { "No regression", "Regression",
							   "Inconclusive" };
	const struct series *before = &diff->sides[BEFORE], *after = &diff->sides[AFTER];
	bool took_longer = diff->outcome == OUTCOME_PASS && before->cpu_time > 0 &&
			   after->cpu_time >= ALARMING_CPU_TIME_FACTOR * before->cpu_time;

	if (diff->outcome == OUTCOME_PASS && !after->conclusive)
		fprintf(out, "\nOnly user code was compared: the kernel has %s of the CPU time.\n",
			share_text(after->kernel_share).text);
	fprintf(out, "\n%s", took_longer ? "Shares of contention" : outcomes[diff->outcome]);
	print_changes(out, diff);
	if (took_longer)
		fprintf(out,
			"Warning: CPU time rose %.1f-fold. For equal work that is a regression; 'diff --run' can tell.\n",
			after->cpu_time / before->cpu_time);
}

static void print_times(FILE *out, const struct series *before, const struct series *after)
{
	if (!(before->cpu_time > 0 && after->cpu_time > 0))
		return;
	fprintf(out, "CPU time went from %.2f s to %.2f s (%+.0f%%)", before->cpu_time,
		after->cpu_time, 100 * (after->cpu_time / before->cpu_time - 1));
	if (before->time_share + after->time_share > 0)
		fprintf(out, ",\nand contention's share of it from %s%s to %s",
			evidence_kind(before->runs[0]->evidence)->bound,
			before->time_share ? share_text(before->time_share).text : "none",
			after->time_share ? share_text(after->time_share).text : "none");
	fputs(".\n", out);
	if (before->runs[0]->gain || after->runs[0]->gain)
		fputs("With --cost that is an estimate, for the run without its holds.\n", out);
	fputc('\n', out);
}

static void print_side(FILE *out, const char *label, const struct series *series)
{
	fprintf(out, "%-7s %s", label, series->runs[0]->recording);
	if (series->nr_runs > 1)
		fprintf(out, " and %zu more", series->nr_runs - 1);
	fprintf(out, ": %" PRIu64 " %s sample%s", series->samples,
		evidence_words[series->runs[0]->evidence], plural(series->samples));
	if (series->duration > 0)
		fprintf(out, " in %.2f s", series->duration);
	fputs(series->conclusive ? "\n" : ", inconclusive\n", out);
}

static void print_contention(FILE *out, const struct diff *diff, bool all)
{
	struct printer printer = { .out = out, .diff = diff, .all = all };

	print_side(out, "Before", &diff->sides[BEFORE]);
	print_side(out, "After", &diff->sides[AFTER]);
	if (has_locks(diff))
		print_locks(&printer);
	if (diff->findings->len)
		print_findings(&printer);
	if (diff->pairs->len)
		print_pairs(&printer);
	if (diff->findings->len || (has_locks(diff) && has_unclear_row(&printer)))
		print_legend(&printer);
}

void diff_print(FILE *out, const struct diff *diff, bool all)
{
	print_times(out, &diff->sides[BEFORE], &diff->sides[AFTER]);
	print_contention(out, diff, all);
	print_outcome(out, diff);
}

static char *format_measure(enum measure measure, double value)
{
	if (measure == MEASURE_SCORE)
		return g_strdup_printf(value < 1e5 ? "%.5g" : "%.0f", value);
	return value < 0.1 ? g_strdup_printf("%.2f ms", 1000 * value)
			   : g_strdup_printf("%.3f s", value);
}

void trial_print_table(FILE *out, const struct trial *trial)
{
	static const char *const names[NR_MEASURES] = { "Wall time", "CPU time", "Score" };

	fprintf(out, SPEED_FORMAT, "", "Before", "After", "Speed-up");
	for (enum measure measure = 0; measure < NR_MEASURES; measure++) {
		g_autofree char *before = format_measure(measure, trial->medians[BEFORE][measure]);
		g_autofree char *after = format_measure(measure, trial->medians[AFTER][measure]);

		if (!isnan(trial->speedups[measure].estimate))
			fprintf(out, SPEED_FORMAT, names[measure], before, after,
				speedup_text(trial->speedups[measure]).text);
	}
	fprintf(out, "\nMedians of %zu pair%s of runs in random order", trial->nr_pairs,
		plural(trial->nr_pairs));
	if (trial->nr_pairs >= SPEEDUP_MIN_PAIRS)
		fprintf(out, ", with %d%% confidence intervals", SPEEDUP_CONFIDENCE);
	fputs(".\n", out);
}

static void print_trial_outcome(FILE *out, const struct trial *trial)
{
	static const char *const openings[NR_SPEED_CHANGES] = {
		[SPEED_FASTER] = "No regression: the new build is faster",
		[SPEED_SLOWER] = "Regression: the new build is slower",
		[SPEED_SAME] = "No regression: the new build is as fast",
		[SPEED_UNCLEAR] = "No clear change within the budget",
	};
	struct speedup cpu = trial->speedups[MEASURE_CPU];

	if (trial_outcome(trial) == OUTCOME_INCONCLUSIVE) {
		fprintf(out, "\nInconclusive: it takes %d pairs of runs; raise --budget.\n",
			SPEEDUP_MIN_PAIRS);
		return;
	}
	fprintf(out, "\n%s, %s.\n", openings[trial->change],
		speedup_text(trial->speedups[trial->decider]).text);
	if (trial->change != SPEED_SLOWER && cpu.high < 1 &&
	    ALARMING_CPU_TIME_FACTOR * cpu.estimate <= 1)
		fprintf(out, "Warning: CPU time rose %.1f-fold.\n", 1 / cpu.estimate);
}

void trial_print(FILE *out, const struct trial *trial, const struct diff *diff, bool all)
{
	trial_print_table(out, trial);
	fprintf(out, "The runs took %.1f s, on a budget of %g s.\n", trial->seconds,
		trial->options.budget);
	if (diff) {
		fputc('\n', out);
		print_contention(out, diff, all);
		fputs(diff->outcome == OUTCOME_INCONCLUSIVE ? "\nContention (inconclusive)"
							    : "\nContention",
		      out);
		print_changes(out, diff);
	}
	print_trial_outcome(out, trial);
}
