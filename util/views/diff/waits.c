/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What is compared is the time asleep for each second awake. Unlike a share it has no ceiling, so a
 * busy lock can still get worse. Awake includes waiting for a CPU: on a busy machine a holder is
 * preempted, its waiters sleep longer, and both times grow in step.
 */
#include "util/views/diff/waits.h"

#include "util/advice/time-spent.h"

/* Seconds asleep for each second awake, over the runs of one side. */
struct sleep {
	double mean, least, most;
};

static double seconds_in(const struct findings *run, const GPtrArray *findings)
{
	double seconds = 0;

	for (size_t i = 0; i < run->nr_findings; i++) {
		const struct finding *finding = &run->findings[i];

		if (finding->wait && g_ptr_array_find((GPtrArray *)findings, finding, NULL))
			seconds += finding->wait->seconds;
	}
	return seconds;
}

/* Fills that @side of @row. */
static struct sleep measure(struct wait_change *row, const struct series *series, enum side side)
{
	struct sleep sleep = { .least = INFINITY };
	double count = (double)series->nr_runs;

	for (size_t i = 0; i < series->nr_runs; i++) {
		const struct findings *run = series->runs[i];
		double seconds = row->match ? seconds_in(run, row->match->findings[side])
					    : run->thread_time->on_locks;
		double total = time_spent_of(run).total;
		double ratio = seconds / fmax(total - run->thread_time->on_locks, LEAST_AWAKE);

		row->seconds[side] += seconds / count;
		row->share[side] += total > 0 ? fmin(seconds / total, 1) / count : 0;
		sleep = (struct sleep){ sleep.mean + ratio / count, fmin(sleep.least, ratio),
					fmax(sleep.most, ratio) };
	}
	return sleep;
}

/* Fills @row, and returns by how much the sleep for each second awake rose. */
static double compare(struct wait_change *row, const struct series sides[NR_SIDES],
		      const struct diff_options *options)
{
	const struct sleep sleep[] = { measure(row, &sides[BEFORE], BEFORE),
				       measure(row, &sides[AFTER], AFTER) };
	enum side higher = sleep[AFTER].mean > sleep[BEFORE].mean ? AFTER : BEFORE;
	double factor = 1 + (options->threshold < 0 ? WAIT_THRESHOLD : options->threshold) / 100;
	double high = sleep[higher].mean, low = sleep[!higher].mean;

	if (high <= low + SLEEP_MARGIN || sleep[higher].least <= sleep[!higher].most)
		row->change = CHANGE_NOISE;
	else if (high <= factor * low + SLEEP_MARGIN ||
		 100 * row->share[higher] < options->min_share)
		row->change = CHANGE_SLIGHT;
	else if (low > 0)
		row->change = higher == AFTER ? CHANGE_WORSE : CHANGE_BETTER;
	else
		row->change = higher == AFTER ? CHANGE_NEW : CHANGE_GONE;
	return sleep[AFTER].mean - sleep[BEFORE].mean;
}

const struct finding *first_with_wait(const GPtrArray *findings)
{
	for (guint i = 0; i < findings->len; i++) {
		if (((const struct finding *)findings->pdata[i])->wait)
			return findings->pdata[i];
	}
	return NULL;
}

static int compare_rows(const void *one, const void *other)
{
	const struct wait_change *a = one, *b = other;

	return COMPARE(a->change, b->change)
		       ?: COMPARE(MAX(b->share[BEFORE], b->share[AFTER]),
				  MAX(a->share[BEFORE], a->share[AFTER]));
}

struct wait_changes *wait_changes_new(const struct series sides[NR_SIDES], const GArray *matches,
				      const struct diff_options *options)
{
	struct wait_changes *changes;
	double rise;

	if (!sides[BEFORE].has_waits || !sides[AFTER].has_waits)
		return NULL;
	changes = g_new0(struct wait_changes, 1);
	changes->locks = g_array_new(false, false, sizeof(struct wait_change));
	rise = compare(&changes->total, sides, options);
	for (guint i = 0; i < matches->len; i++) {
		struct wait_change row = { .match = &g_array_index(matches, struct finding_match,
								   i) };

		if (!first_with_wait(row.match->findings[BEFORE]) &&
		    !first_with_wait(row.match->findings[AFTER]))
			continue;
		/* The queue has only moved: from a lock that was mended, or one of another name. */
		if (compare(&row, sides, options) > 2 * rise && change_is_regression(row.change))
			row.change = CHANGE_IN_STEP;
		g_array_append_val(changes->locks, row);
	}
	g_array_sort(changes->locks, compare_rows);
	return changes;
}

void wait_changes_free(struct wait_changes *changes)
{
	g_array_unref(changes->locks);
	g_free(changes);
}

size_t wait_changes_count(const struct wait_changes *changes, enum change change)
{
	size_t count = 0;

	for (guint i = 0; changes && i < changes->locks->len; i++)
		count += g_array_index(changes->locks, struct wait_change, i).change == change;
	return count;
}
