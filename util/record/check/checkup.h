/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Records a known false sharing in each way that this machine offers, with the very recorder and
 * analysis that a user's program would get.
 */
#pragma once

#include "util/record/check/sheet.h"
#include "util/record/trial/runner.h"

struct checkup_setup {
	const struct record_host *host;
	struct runner *runner;
	/* char *: a command that runs probe_contend() for the seconds in one more word. */
	const GPtrArray *contender;
	unsigned int rate; /* of timer samples; 0 for the usual one */
};

/* What does not work is in the sheet. NULL only after an interrupt. */
struct sheet *checkup_run(const struct checkup_setup *setup, GError **error);
