/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For a process that runs the user's commands, and must outlast an interrupt to clean up. */
#pragma once

#include <signal.h>
#include <sys/prctl.h>

/*
 * Blocks the signals that ask a process to end, SIGCHLD, and those of a failed write(), which then
 * returns an error. Sets @blocked to them, and @old to the mask for the commands.
 */
static inline void signals_block(sigset_t *blocked, sigset_t *old)
{
	static const int always[] = { SIGINT, SIGQUIT, SIGTERM, SIGCHLD, SIGPIPE, SIGXFSZ, 0 };
	struct sigaction hangup;

	sigemptyset(blocked);
	for (const int *number = always; *number; number++)
		sigaddset(blocked, *number);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN) /* not under nohup */
		sigaddset(blocked, SIGHUP);
	signal(SIGCHLD, SIG_DFL); /* if it is ignored, the status is thrown away */
	sigprocmask(SIG_BLOCK, blocked, old);
}

/*
 * Ends this process by the signal @number, as soon as that is not blocked, and without a core dump.
 * A shell then knows what happened, and a loop in it ends with Ctrl-C.
 */
static inline void signals_die_of(int number)
{
	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	raise(number);
}
