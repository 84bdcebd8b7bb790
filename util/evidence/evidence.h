/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The kinds of evidence that accesses come from. Each describes itself here, so that no other code
 * has to ask which kind it has. A new kind needs an entry in evidence.c, and a reader in source.c.
 */
#pragma once

#include "util/base/base.h"

enum evidence {
	EVIDENCE_HARDWARE,
	EVIDENCE_TIMER,
	EVIDENCE_WATCHPOINT, /* never leads: it shows who uses a line, but not how much */
	NR_EVIDENCE_KINDS
};

struct evidence_kind {
	const char *samples;	     /* "timer samples" */
	const char *contended;	     /* one contended sample, as a noun: "conflict" */
	const char *contended_short; /* the same where the line around it says "contended" */
	const char *contended_title; /* all of them, as a heading */
	const char *weight;	     /* what the weights of loads add up to */
	const char *weight_title;
	const char *origin;	   /* follows the title of a table: ", inferred from ...", or "" */
	const char *caveat;	   /* a sentence that goes with its findings; or NULL */
	const char *nothing_found; /* what a conclusive run without a contended line shows */

	/* An access's weight is its latency in cycles. Otherwise weights are counts of samples. */
	bool has_latency;
	/* A sample stands for a stretch of CPU time. Otherwise it stands for so many accesses. */
	bool samples_time;
	/* Contention is inferred from accesses that coincide. Otherwise the CPU reports it. */
	bool inferred;
	/* It was sought out, and each access was slowed, so its counts say nothing of cost. */
	bool is_probe;
};

const struct evidence_kind *evidence_kind(enum evidence evidence);

/* The words of the JSON: "hardware", "timer". The list ends in NULL. */
extern const char *const evidence_words[];
