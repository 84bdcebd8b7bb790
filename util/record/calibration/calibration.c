/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/calibration/calibration.h"

#include "util/evidence/thresholds.h"
#include "util/program/machine/id-list.h"
#include "util/record/calibration/probe.h"
#include "util/record/calibration/store.h"
#include "util/record/recorder/targets.h"

/* With the first, each of the probe's threads takes 40 ms of CPU time. */
#define SHORTEST_PERIOD (MILLISECOND / 4)
#define LONGEST_PERIOD MILLISECOND

/* A slow emulator would do little but take interrupts, and its user gives a low -F. */
static u64 choose_period(const struct recorder_options *options)
{
	u64 recorded = options->period ?: 1000 * MILLISECOND / options->rate;

	return CLAMP(recorded / 4, SHORTEST_PERIOD, LONGEST_PERIOD);
}

/* The CPUs that what we are to record is using already; or NULL. */
static GArray *list_taken_cpus(const struct recorder_options *options)
{
	AUTO(notes_free) struct notes *unshown = notes_new();
	g_autoptr(GArray) threads = NULL;
	GArray *cpus;

	if (!recorder_attaches(options))
		return recorder_takes_cpus(options) ? targets_list_cpus(options, NULL) : NULL;
	threads = targets_list_threads(options, unshown);
	cpus = targets_list_cpus(options, NULL);
	if (cpus)
		targets_narrow_cpus(cpus, threads);
	return cpus;
}

/* Where the running program leaves two CPUs alone, it need not share its own even briefly. */
static GArray *choose_cpus(const struct recorder_options *options)
{
	g_autoptr(GArray) allowed = probe_allowed_cpus(), taken = list_taken_cpus(options);
	g_autoptr(GArray) spare = g_array_new(false, false, sizeof(s32));

	for (guint i = 0; taken && i < allowed->len; i++) {
		if (!g_array_binary_search(taken, &g_array_index(allowed, s32, i), id_compare,
					   NULL))
			g_array_append_val(spare, g_array_index(allowed, s32, i));
	}
	return g_array_ref(spare->len >= 2 ? spare : allowed);
}

static bool is_worth_keeping(const struct attached_calibration *calibration)
{
	struct attached_calibration kept;

	return calibration->is_together || (calibration->nr_samples >= MIN_CALIBRATION_SAMPLES &&
					    !(calibration_load(&kept) && kept.is_together));
}

bool calibration_renew(const struct recorder_options *options,
		       struct attached_calibration *calibration)
{
	g_autoptr(GArray) cpus = choose_cpus(options);

	if (!probe_measure(cpus, choose_period(options), calibration))
		return false;
	if (is_worth_keeping(calibration))
		calibration_save(calibration);
	return true;
}

bool calibration_get(const struct recorder_options *options,
		     struct attached_calibration *calibration)
{
	if (*(g_getenv("PERF_C2C_NO_CALIBRATION") ?: ""))
		return false;
	return calibration_load(calibration) || calibration_renew(options, calibration);
}
