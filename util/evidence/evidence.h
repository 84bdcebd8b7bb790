/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The kinds of evidence that accesses come from. All that sets one apart is in its table, beside
 * its reader. To add a kind, fill a table, and list it in enum evidence and in evidence.c.
 */
#pragma once

#include "util/evidence/counts.h"
#include "util/evidence/coverage.h"

struct stacks;

/* The best first: a recording is read for the first that it has. */
enum evidence {
	EVIDENCE_HARDWARE,
	EVIDENCE_TIMER,
	NR_EVIDENCE_KINDS
};

enum access_filter {
	EVERY_ACCESS,
	EVERY_ACCESS_ONCE,  /* no scan follows, so what the reader holds may go */
	CONTENDED_ACCESSES, /* and maybe others */
};

/* Sums over a scan of every access. */
struct access_totals {
	struct access_counts counts;
	u64 load_period; /* the periods of all load samples together; 0 if they have none */
	u64 first_time, last_time;
};

struct evidence_kind {
	bool (*is_present)(const struct recording *recording);
	/* Returns the reader that the next three take; NULL on failure. @stacks may be NULL. */
	void *(*open)(struct session *session, struct stacks *stacks, GError **error);
	/* Shows @visit the accesses. As with session_scan(), the first may have no machine yet. */
	bool (*scan)(void *reader, enum access_filter filter, access_visitor *visit, void *context,
		     GError **error);
	/* After the scans, fills @coverage, which knows nothing yet. */
	void (*assess)(void *reader, const struct access_totals *totals, struct coverage *coverage);
	void (*close)(void *reader);

	/*
	 * Whether @access is of the same observation as @before, the @nr_before th access of that
	 * observation. Both are of one thread, and follow each other on one line.
	 */
	bool (*continues_sample)(const struct access *before, const struct access *access,
				 size_t nr_before);
	/* How many contended samples one meeting of two threads gives. */
	unsigned int samples_a_meeting;
	/* Contention is inferred from samples that coincide. Otherwise the CPU reports it. */
	bool inferred;
	/* An access's weight is its latency in cycles. Otherwise weights are counts of samples. */
	bool has_latency;

	const char *samples;	     /* "timer samples" */
	const char *contended;	     /* one contended sample, as a noun: "conflict" */
	const char *contended_short; /* the same where the line around it says "contended" */
	const char *contended_title; /* all of them, as a heading */
	const char *weight;	     /* what the weights of loads add up to */
	const char *weight_title;
	const char *cost, *cost_unit;	  /* what access_cost() is in proportion to, for pprof */
	const char *period, *period_unit; /* the same for coverage.period */
	const char *bound;	   /* goes before a share of the CPU time: "at most ", or "" */
	const char *origin;	   /* follows the title of a table: ", inferred from ...", or "" */
	const char *caveat;	   /* a sentence that goes with its findings; or NULL */
	const char *nothing_found; /* what a conclusive run without a contended line shows */
	const char *gain_command;  /* measures what a fix gains; or NULL */
};

/* The CPU's own memory samples, Arm SPE traces included; and timer samples with registers. */
extern const struct evidence_kind hardware_evidence, timer_evidence;

const struct evidence_kind *evidence_kind(enum evidence evidence);
enum evidence evidence_of(const struct recording *recording);

/*
 * Why the memory samples of a CPU look normal, but never show contention, as a clause; NULL if
 * nothing is known against them. @cpuid is perf's, as in "AuthenticAMD,25,1,1", or NULL.
 */
const char *blind_hardware_cause(const char *cpuid);

/* The words of the JSON: "hardware", "timer". The list ends in NULL. */
extern const char *const evidence_words[];
