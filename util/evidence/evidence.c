/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/evidence.h"

const char *const evidence_words[] = {
	[EVIDENCE_HARDWARE] = "hardware",
	[EVIDENCE_TIMER] = "timer",
	[EVIDENCE_WATCHPOINT] = NULL, /* no recording goes by it */
	[NR_EVIDENCE_KINDS] = NULL,
};

static const struct evidence_kind kinds[NR_EVIDENCE_KINDS] = {
	[EVIDENCE_HARDWARE] = {
		.samples = "hardware memory samples",
		.contended = "contended load",
		.contended_short = "sample",
		.contended_title = "Contended loads",
		.weight = "load latency",
		.weight_title = "Cycles",
		.origin = "",
		.nothing_found = "no contention: no sampled load found its line modified in another core's cache",
		.has_latency = true,
	},
	[EVIDENCE_TIMER] = {
		.samples = "timer samples",
		.contended = "conflict",
		.contended_short = "conflict",
		.contended_title = "Conflicts",
		.weight = "samples of loads",
		.weight_title = "Samples",
		.origin = ", inferred from timer samples",
		.caveat = "Conflicts are inferred from timer samples; their share is not a cost.",
		.nothing_found = "no contention: no two threads conflicted on a line",
		.samples_time = true,
		.inferred = true,
	},
	[EVIDENCE_WATCHPOINT] = { .samples = "watchpoint traps", .is_probe = true },
};

const struct evidence_kind *evidence_kind(enum evidence evidence)
{
	return &kinds[evidence];
}
