/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command that is recorded, and the signals that end a recording. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "util/base/base.h"

struct command {
	int signal_fd; /* readable when command_take_signals() has work */
	int interrupt; /* the signal that asked us to stop, or 0 */

	s32 pid;      /* 0 if there is none */
	bool not_run; /* its exec failed */
	bool ended;
	struct rusage usage;

	/* Private. */
	bool terminated; /* by command_end() */
	int wait_status;
	const char *name;
	bool was_started;
	int socket;
	s32 witness; /* see was_sent_to_group() */
	int witness_socket;
	sigset_t old_mask;
};

/*
 * Takes over the signals, and unless @argv is NULL forks a child that waits for command_exec() to
 * run @program. With @divert_output, its standard output goes to standard error. Always call
 * command_clear().
 */
bool command_fork(struct command *command, const char *program, char **argv, char **environment,
		  bool divert_output, GError **error);

/* Lets the child exec, and fails if it could not. */
bool command_exec(struct command *command, GError **error);

/* Sets ->interrupt and ->ended. */
void command_take_signals(struct command *command);

bool command_is_running(struct command *command);

/* Waits for its end, or for an interrupt that comes from now on. */
void command_wait(struct command *command);

/*
 * The same, but first sends it SIGTERM, unless it got the interrupt too, as from Ctrl-C: then its
 * own handler decides how it ends.
 */
void command_end(struct command *command);

/* Its exit status; 0 if it has none. */
int command_status(const struct command *command);
/* The signal that ended it, unless we sent that; else the one that interrupted us, or 0. */
int command_signal(const struct command *command);
void command_clear(struct command *command);
