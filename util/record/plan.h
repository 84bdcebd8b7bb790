/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chooses between hardware and timer samples, and writes the `perf record` command for them. */
#pragma once

#include "util/notes.h"
#include "util/record/perf.h"
#include "util/record/request.h"
#include "util/record/sampler.h"

/* Samples a second for each thread. It is prime, so as not to keep step with periodic work. */
#define TIMER_RATE "2999"
/* What -e calls timer samples. */
#define TIMER_EVENT "timer"
#define TIMER_SELECTOR "cpu-clock:u"

struct record_host {
	const char *machine; /* as `uname -m` prints it */
	const struct sampler *sampler;
	const char *perf;
	const char *buildid_dir; /* perf's build-id cache, or NULL for the usual one */
	bool (*may_sample)(const char *perf, enum perf_scope scope, GError **error);
};

/* Whether we can read the timer samples of @host. */
bool record_timer_works(const struct record_host *host);

/* The command's words (char *), from the path of perf to a last NULL. */
GPtrArray *record_plan(const struct record_request *request, const struct record_host *host,
		       struct notes *notes, GError **error);
