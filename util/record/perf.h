/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The installed perf, and what the kernel lets it record. */
#pragma once

#include "util/base/base.h"

#define HOW_TO_GET_PERF "install it (Debian: linux-perf, Ubuntu: linux-tools-generic, Fedora: perf)"

/* Ubuntu has a folder here for each kernel's perf. Its /usr/bin/perf fails on any other kernel. */
#define UBUNTU_TOOLS "/usr/lib/linux-tools"

/*
 * The first perf on PATH that is not perf-c2c under that name. If that does not run, the newest in
 * a folder of @tools that does.
 */
char *perf_find(const char *tools, GError **error);

/* What it calls its version: "6.1.0". NULL if it does not run. */
char *perf_version(const char *perf);

/* Waiting for BPF events delays perf's exit by a second. Before 5.1 it has neither. */
#define SKIP_BPF "--no-bpf-event"
bool perf_can_skip_bpf(const char *perf);

/* Whether `perf record` takes the events of @options, which end in NULL. The error is perf's. */
bool perf_try_events(const char *perf, const char *const *options, GError **error);

/*
 * What perf is to be called when it is run. Given a path, it puts its folder on the workload's
 * PATH.
 */
#define PERF_NAME "perf"

/* Becomes @perf, with the words of @argv after the first. Returns only if that fails. */
bool perf_exec(const char *perf, char **argv, GError **error);

/* Each takes more privilege than the one before. */
enum perf_scope {
	SCOPE_USER,   /* the user code of one's own processes */
	SCOPE_KERNEL, /* their kernel code too, and physical addresses */
	SCOPE_CPUS,   /* all that runs on a CPU */
};

/*
 * Whether we, or else @perf unless it is NULL, may sample @scope. The error gives the cause and the
 * remedy.
 */
bool perf_may_sample(const char *perf, enum perf_scope scope, GError **error);

struct perf_limits {
	int paranoid; /* kernel.perf_event_paranoid */
	bool seccomp; /* a filter checks this process's system calls */
	bool root;
	bool lacks_perfmon; /* the kernel has no such capability */
};

/* Why perf_event_open() gave @errno_value, for perf_may_sample(). Returns false. */
bool perf_explain_refusal(enum perf_scope scope, int errno_value, const struct perf_limits *limits,
			  GError **error);
