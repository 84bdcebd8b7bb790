/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chooses between hardware and timer samples, and between our recorder and perf. */
#pragma once

#include "util/base/notes.h"
#include "util/record/perf.h"
#include "util/record/recorder/options.h"
#include "util/record/sampler.h"

/* What -e calls timer samples. */
#define TIMER_EVENT "timer"
#define TIMER_SELECTOR "cpu-clock:u"

struct record_host {
	const char *machine; /* as `uname -m` prints it */
	const char *cpuid;   /* see cpu_id() */
	const struct sampler *sampler;
	const char *perf;	 /* NULL if it is not installed */
	const char *buildid_dir; /* perf's build-id cache, or NULL for the usual one */
	bool (*may_sample)(const char *perf, enum perf_scope scope, GError **error);
	/* See perf_try_events(). */
	bool (*try_events)(const char *perf, const char *const *options, GError **error);
	bool (*can_skip_bpf)(const char *perf);
	bool (*lacks_sources)(const struct sampler *sampler);
};

/* This machine, unless SYSFS_PATH or PERF_CPUID stand in for parts of it. */
struct record_host *record_host_find(void);
void record_host_free(struct record_host *host);
DEFINE_AUTO(struct record_host, record_host_free)

/* Whether we can read the timer samples of @host. */
bool record_timer_works(const struct record_host *host);

/* One of the first two is set. */
struct record_plan {
	struct recorder_options *options; /* for our own recorder */
	GPtrArray *words;		  /* char *: from the path of perf to a last NULL */
	char *why_timer; /* if it falls back on that: what is wrong with the hardware; else NULL */
};

struct record_plan *record_plan_new(const struct record_request *request,
				    const struct record_host *host, struct notes *notes,
				    GError **error);
void record_plan_free(struct record_plan *plan);
DEFINE_AUTO(struct record_plan, record_plan_free)
