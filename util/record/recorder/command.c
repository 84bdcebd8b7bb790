/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/recorder/command.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/record/recorder/proc.h"
#include "util/record/signals.h"

#define NOT_RUN 127

/* The parent sends a byte for "go". The socket then closes on exec, or carries an errno back. */
static G_NORETURN void run_child(const struct command *command, int socket, char **argv,
				 char **environment)
{
	char go;

	sigprocmask(SIG_SETMASK, &command->old_mask, NULL);
	if (read(socket, &go, 1) == 1) {
		execvpe(command->name, argv, environment);
		send(socket, &errno, sizeof(errno), MSG_NOSIGNAL);
	}
	_exit(NOT_RUN);
}

static bool take_over_signals(struct command *command)
{
	sigset_t signals;

	signals_block(&signals, &command->old_mask);
	command->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	return command->signal_fd >= 0;
}

/* It blocks the same signals as we do. Asked about one, it answers whether that is pending. */
static G_NORETURN void run_witness(int socket)
{
	sigset_t pending;
	char number;

	prctl(PR_SET_NAME, "signal-witness");
	if (read(socket, &number, 1) == 1 && !sigpending(&pending))
		send(socket, &(bool){ sigismember(&pending, number) }, 1, MSG_NOSIGNAL);
	_exit(0);
}

/* Returns what fork() does. Each side gets its end of a new socket in @socket. */
static pid_t fork_with_socket(int *socket)
{
	int sockets[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return -1;
	pid = fork();
	*socket = sockets[!pid];
	close(sockets[!!pid]);
	return pid;
}

bool command_fork(struct command *command, const char *program, char **argv, char **environment,
		  bool divert_output, GError **error)
{
	*command = (struct command){ .socket = -1, .witness_socket = -1, .name = program };
	if (!take_over_signals(command))
		return fail(error, "cannot wait for signals: %s", g_strerror(errno));
	if (!argv)
		return true;
	command->witness = fork_with_socket(&command->witness_socket);
	if (!command->witness)
		run_witness(command->witness_socket);
	command->pid = command->witness < 0 ? -1 : fork_with_socket(&command->socket);
	if (!command->pid) {
		close(command->witness_socket);
		if (divert_output)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		run_child(command, command->socket, argv, environment);
	}
	if (command->pid > 0)
		return true;
	command->pid = 0;
	return fail(error, "cannot start %s: %s", program, g_strerror(errno));
}

bool command_exec(struct command *command, GError **error)
{
	int cause;

	if (!command->pid)
		return true;
	if (send(command->socket, "", 1, MSG_NOSIGNAL) != 1)
		return fail(error, "%s was interrupted before it started", command->name);
	command->not_run = read(command->socket, &cause, sizeof(cause)) == sizeof(cause);
	command->was_started = !command->not_run;
	return command->was_started ||
	       fail(error, "cannot run %s: %s", command->name, g_strerror(cause));
}

/* Ctrl-\ is for the command to answer: a JVM prints its threads, and goes on. */
static bool is_interrupt(const struct command *command, u32 number)
{
	return number == SIGINT || number == SIGTERM || number == SIGHUP ||
	       (number == SIGQUIT && !command->pid);
}

void command_take_signals(struct command *command)
{
	struct signalfd_siginfo info;

	while (read(command->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (is_interrupt(command, info.ssi_signo))
			command->interrupt = (int)info.ssi_signo;
	}
	if (command->pid && !command->ended)
		command->ended = wait4(command->pid, &command->wait_status, WNOHANG,
				       &command->usage) == command->pid;
}

bool command_is_running(struct command *command)
{
	command_take_signals(command);
	return command->was_started && !command->ended;
}

void command_wait(struct command *command)
{
	int first = command->interrupt;

	shutdown(command->socket, SHUT_WR); /* one that has not started gives up */
	command->interrupt = 0;
	while (command->pid && !command->ended && !command->interrupt) {
		poll(&(struct pollfd){ command->signal_fd, POLLIN, 0 }, 1, -1);
		command_take_signals(command);
	}
	command->interrupt = first ?: command->interrupt;
}

/* A shell's background job ignores Ctrl-C without ever having chosen to. */
static bool inherited_ignoring(const struct command *command, int number)
{
	struct sigaction ours;

	return !sigaction(number, NULL, &ours) && ours.sa_handler == SIG_IGN &&
	       proc_ignores_signal(command->pid, number);
}

/*
 * A signal does not say whether it was sent to us alone or to our process group. The witness, an
 * idle child in that group, has it only in the second case.
 */
static bool was_sent_to_group(const struct command *command)
{
	bool to_group = false;

	return command->interrupt && !kill(command->witness, SIGCONT) &&
	       send(command->witness_socket, &(char){ (char)command->interrupt }, 1,
		    MSG_NOSIGNAL) == 1 &&
	       read(command->witness_socket, &to_group, 1) == 1 && to_group;
}

/* Run by a shell, the command would lead the group that gets Ctrl-C, even if it makes its own. */
static void pass_on_interrupt(struct command *command)
{
	if (!was_sent_to_group(command) || inherited_ignoring(command, command->interrupt))
		command->terminated = !kill(command->pid, SIGTERM);
	else if (getpgid(command->pid) != getpgrp())
		kill(-command->pid, command->interrupt);
}

void command_end(struct command *command)
{
	if (command_is_running(command))
		pass_on_interrupt(command);
	command_wait(command);
}

int command_status(const struct command *command)
{
	return WIFEXITED(command->wait_status) ? WEXITSTATUS(command->wait_status) : 0;
}

int command_signal(const struct command *command)
{
	return !command->terminated && WIFSIGNALED(command->wait_status)
		       ? WTERMSIG(command->wait_status)
		       : command->interrupt;
}

void command_clear(struct command *command)
{
	if (command->socket >= 0)
		close(command->socket);
	if (command->witness_socket >= 0)
		close(command->witness_socket);
	if (command->witness > 0 && !kill(command->witness, SIGKILL))
		waitpid(command->witness, NULL, 0);
	command_take_signals(command);
	close(command->signal_fd);
	sigprocmask(SIG_SETMASK, &command->old_mask, NULL);
}
