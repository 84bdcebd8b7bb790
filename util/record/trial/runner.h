/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Runs the user's commands, one at a time, and leaves nothing of them behind. While a runner
 * exists, Ctrl-C and the like only make its functions fail with C2C_ERROR_CANCELLED, so that the
 * caller unwinds and cleans up. Create it before any thread.
 */
#pragma once

#include <signal.h>

#include "util/base/base.h"

struct runner {
	char *folder;  /* temporary, absolute and without links; it goes with all that is in it */
	int interrupt; /* the signal that asked us to stop, or 0 */
	/* The last lines (escaped) of the run that runner_blame() was given; until the next run. */
	GPtrArray *evidence;

	/* Private. */
	int (*record)(int argc, char **argv);
	sigset_t signals, old_mask;
	GArray *strangers; /* s32: children that we had before, as from a shell's >(tee log) */
};

struct job {
	const char *name; /* in messages: "the build" */
	const char *const *argv;
	const char *folder;		   /* to run in; NULL for ours */
	char **environment;		   /* NULL for ours */
	const char *const *record_options; /* for runner_record(): ends in NULL; or NULL */
	double limit;			   /* seconds; 0 for none */
};

struct run {
	const char *name; /* its job's */
	int status;	  /* as from wait() */
	bool timed_out;
	double wall, cpu; /* seconds; the second with the children that it waited for */
	GBytes *output;	  /* stdout and stderr together */
};

#define SHELL_ARGV(command) ((const char *const[]){ "/bin/sh", "-c", (command), NULL })

/*
 * @record is the main function of that command. The temporary folder lies outside @avoided, which
 * is NULL or absolute and without links.
 */
struct runner *runner_new(int (*record)(int argc, char **argv), const char *avoided,
			  GError **error);
/* After an interrupt, this ends the process by that signal, so that a shell's loop ends too. */
void runner_free(struct runner *runner);
DEFINE_AUTO(struct runner, runner_free)

/* False after an interrupt. For long work between runs. */
bool runner_may_go_on(struct runner *runner, GError **error);

/*
 * Runs @job without input or terminal, and then ends whatever processes it left. A command that
 * fails still gives a run.
 */
struct run *runner_run(struct runner *runner, const struct job *job, GError **error);
void run_free(struct run *run);
DEFINE_AUTO(struct run, run_free)

/* Fails unless @run ended with the exit status @expected. */
bool runner_check(struct runner *runner, const struct run *run, int expected, GError **error);

/* Keeps the end of the output of @run, for an error that is about it. */
void runner_blame(struct runner *runner, const struct run *run);

/* Records @job, which must end with @expected. Returns the recording's path; free it. */
char *runner_record(struct runner *runner, const struct job *job, int expected, GError **error);
