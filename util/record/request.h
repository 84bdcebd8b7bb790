/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the user asked `record` for. */
#pragma once

#include "util/base/base.h"

#define DEFAULT_LATENCY G_MAXUINT

struct record_request {
	/* The command's own options. */
	GPtrArray *events; /* const char *: the value of each -e */
	unsigned int latency;
	unsigned int verbose;
	bool all_user, all_kernel;
	bool timer, hardware;
	bool no_watch, no_waits, cost, alloc;

	/* For `perf record`: its options as the user gave them, then the workload. */
	GPtrArray *perf_words;
	guint workload; /* the index of its first word; past the end if there is none */
	bool sets_rate; /* -F or -c */
	bool quiet;
	const char *output;   /* the value of -o, or NULL */
	bool call_chains;     /* -g or --call-graph */
	bool dumps_stack;     /* --call-graph dwarf, which samples the registers too */
	bool names_registers; /* --user-regs, which perf takes only once */
	bool whole_cpus;      /* every process on some CPUs: -a, -C, or nothing to follow */

	/* The command's name and its own options, yet to be parsed. Ends with NULL. */
	GPtrArray *own_words;
};

/*
 * Sorts the words of a command line, from the command's name on, into own_words and perf_words.
 * Before "--" or the workload, -e, -l, -u, -k and -v are the command's own; after "--" they are
 * perf record's. The workload's words are never looked at.
 */
struct record_request *record_request_new(int argc, char **argv);
void record_request_free(struct record_request *request);
DEFINE_AUTO(struct record_request, record_request_free)
