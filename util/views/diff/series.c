/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/views/diff/series.h"

#include "util/evidence/thresholds.h"

static bool shows_user_code(const struct findings *run)
{
	double in_user = 1 - run->unseen.kernel;

	return run->conclusive ||
	       (run->doubt == DOUBT_KERNEL && run->parallel >= MIN_PARALLEL_BESIDE_KERNEL &&
		run->detection_limit <= MAX_DETECTION_LIMIT * in_user &&
		run->unseen.unreadable_code + run->unseen.no_address <= MAX_UNSEEN_SHARE * in_user);
}

struct series series_of(const struct findings *const *runs, size_t nr_runs)
{
	struct series series = { runs, nr_runs, .detection_limit = NAN, .conclusive = true,
				 .shows_user_code = true };

	for (size_t i = 0; i < nr_runs; i++) {
		const struct findings *run = runs[i];

		series.samples += run->samples;
		series.contended += run->contended;
		series.duration += run->duration;
		series.cpu_time += run->cpu_time / (double)nr_runs;
		series.time_share += run->time_share / (double)nr_runs;
		series.kernel_share += run->unseen.kernel / (double)nr_runs;
		series.detection_limit = fmin(series.detection_limit, run->detection_limit);
		series.conclusive &= run->conclusive;
		series.shows_user_code &= shows_user_code(run);
	}
	return series;
}
