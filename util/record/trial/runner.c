/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/trial/runner.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/base/text.h"
#include "util/record/clock.h"
#include "util/record/recorder/proc.h"
#include "util/record/signals.h"
#include "util/record/trial/tree.h"

#define NOT_RUN 127 /* as from a shell */
#define EVIDENCE_LINES 20
#define EVIDENCE_BYTES 4000
/* Seconds in which a command that must stop may remove its own temporary files. */
#define GRACE 1.0

static char *make_folder(const char *avoided, GError **error)
{
	const char *const parents[] = { g_get_tmp_dir(), "/tmp", "/var/tmp" };

	for (size_t i = 0; i < G_N_ELEMENTS(parents); i++) {
		g_autofree char *parent = path_resolve(parents[i]);
		g_autofree char *folder = g_build_filename(parent, "perf-c2c-XXXXXX", NULL);

		if (avoided && path_within(parent, avoided))
			continue;
		if (g_mkdtemp(folder))
			return g_steal_pointer(&folder);
		fail(error, "cannot make a folder in %s: %s; set TMPDIR to another", parents[i],
		     g_strerror(errno));
		return NULL;
	}
	fail(error, "the temporary folders lie in %s; run this in the project's folder", avoided);
	return NULL;
}

static GArray *list_children(void)
{
	GArray *pids = proc_list("", "/proc");

	for (guint i = pids->len; i--;) {
		struct task_status status;

		if (!proc_status(g_array_index(pids, s32, i), 0, &status) ||
		    status.parent != getpid())
			g_array_remove_index_fast(pids, i);
	}
	return pids;
}

struct runner *runner_new(int (*record)(int argc, char **argv), const char *avoided, GError **error)
{
	AUTO(runner_free) struct runner *runner = g_new0(struct runner, 1);

	runner->record = record;
	runner->evidence = g_ptr_array_new_with_free_func(g_free);
	runner->strangers = list_children();
	signals_block(&runner->signals, &runner->old_mask);
	/* What a command leaves running, even as a daemon, then becomes our child. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	runner->folder = make_folder(avoided, error);
	return runner->folder ? g_steal_pointer(&runner) : NULL;
}

/* Returns whether a signal came within @seconds. */
static bool await_signal(struct runner *runner, double seconds)
{
	struct timespec wait = { (time_t)seconds, (long)((seconds - (time_t)seconds) * 1e9) };
	int number = sigtimedwait(&runner->signals, NULL, &wait);

	if (number > 0 && number != SIGCHLD && !runner->interrupt)
		runner->interrupt = number;
	return number > 0;
}

bool runner_may_go_on(struct runner *runner, GError **error)
{
	while (await_signal(runner, 0))
		continue;
	if (runner->interrupt)
		g_set_error_literal(error, C2C_ERROR, C2C_ERROR_CANCELLED, "interrupted");
	return !runner->interrupt;
}

void runner_free(struct runner *runner)
{
	if (runner->folder)
		tree_remove(runner->folder);
	if (!runner_may_go_on(runner, NULL))
		signals_die_of(runner->interrupt);
	sigprocmask(SIG_SETMASK, &runner->old_mask, NULL);
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	g_ptr_array_unref(runner->evidence);
	g_array_unref(runner->strangers);
	g_free(runner->folder);
	g_free(runner);
}

static double now(void)
{
	return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

/* With @function, the child calls that instead of a program. */
static G_NORETURN void run_child(const struct runner *runner, const struct job *job,
				 int (*function)(int argc, char **argv), int output)
{
	char **argv = (char **)job->argv;

	setsid();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	dup2(output, STDOUT_FILENO);
	dup2(output, STDERR_FILENO);
	if (output > STDERR_FILENO)
		close(output);
	close(STDIN_FILENO);
	open("/dev/null", O_RDONLY);
	sigprocmask(SIG_SETMASK, &runner->old_mask, NULL);
	environ = job->environment ?: environ;
	if (!job->folder || !chdir(job->folder)) {
		if (function)
			_exit(function((int)g_strv_length(argv), argv));
		execvp(argv[0], argv);
	}
	dprintf(STDERR_FILENO, "cannot run %s: %s\n", argv[0], g_strerror(errno));
	_exit(NOT_RUN);
}

static bool is_stranger(const struct runner *runner, s32 pid)
{
	for (guint i = 0; i < runner->strangers->len; i++) {
		if (g_array_index(runner->strangers, s32, i) == pid)
			return true;
	}
	return false;
}

/* A child's id is ours until we wait for it. Its own children come to us when it ends. */
static void end_children(const struct runner *runner)
{
	siginfo_t unused;
	bool ended = true;

	while (ended && !waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT)) {
		g_autoptr(GArray) children = list_children();

		ended = false;
		for (guint i = 0; i < children->len; i++) {
			s32 pid = g_array_index(children, s32, i);

			if (!is_stranger(runner, pid) && !kill(pid, SIGKILL))
				ended |= waitpid(pid, NULL, 0) == pid;
		}
	}
}

static bool has_ended(pid_t pid)
{
	siginfo_t info = { 0 };

	return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid;
}

/* Whether @pid ended by @deadline. An interrupt that is new ends the wait. */
static bool await_end(struct runner *runner, pid_t pid, double deadline)
{
	int interrupt = runner->interrupt;

	while (!has_ended(pid)) {
		double left = deadline - now();

		if (left <= 0 || runner->interrupt != interrupt)
			return false;
		await_signal(runner, left);
	}
	return true;
}

static void see_through(struct runner *runner, pid_t pid, double start, double limit,
			struct run *run)
{
	struct rusage usage = { 0 };

	run->timed_out = !await_end(runner, pid, start + (limit ?: G_MAXINT32));
	run->wall = now() - start;
	if (run->timed_out && !kill(-pid, SIGTERM))
		await_end(runner, pid, now() + GRACE);
	/* Until we wait for its leader, no other group can get this id. */
	kill(pid, SIGKILL);
	kill(-pid, SIGKILL);
	wait4(pid, &run->status, 0, &usage);
	run->cpu = (double)(timeval_to_time(usage.ru_utime) + timeval_to_time(usage.ru_stime)) /
		   SECOND;
	end_children(runner);
}

static struct run *run_job(struct runner *runner, const struct job *job,
			   int (*function)(int argc, char **argv), GError **error)
{
	g_autofree char *path = g_build_filename(runner->folder, "output", NULL);
	g_autoptr(GMappedFile) file = NULL;
	struct run run = { .name = job->name };
	double start;
	int output;
	pid_t pid;

	g_ptr_array_set_size(runner->evidence, 0);
	if (!runner_may_go_on(runner, error))
		return NULL;
	/* An earlier run may still have its output mapped. */
	unlink(path);
	output = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND, 0600);
	start = now();
	pid = output < 0 ? -1 : fork();
	if (!pid)
		run_child(runner, job, function, output);
	if (pid < 0)
		fail(error, "cannot start %s: %s", job->name, g_strerror(errno));
	else
		see_through(runner, pid, start, job->limit, &run);
	if (output >= 0)
		close(output);
	if (pid < 0 || !runner_may_go_on(runner, error) ||
	    !(file = g_mapped_file_new(path, false, error)))
		return NULL;
	run.output = g_mapped_file_get_bytes(file);
	return g_memdup2(&run, sizeof(run));
}

struct run *runner_run(struct runner *runner, const struct job *job, GError **error)
{
	return run_job(runner, job, NULL, error);
}

void run_free(struct run *run)
{
	g_bytes_unref(run->output);
	g_free(run);
}

void runner_blame(struct runner *runner, const struct run *run)
{
	size_t size;
	const char *text = g_bytes_get_data(run->output, &size);
	g_autofree char *end =
		size ? g_strndup(text + size - MIN(size, EVIDENCE_BYTES), MIN(size, EVIDENCE_BYTES))
		     : g_strdup("");
	g_auto(GStrv) lines = g_strsplit(g_strchomp(g_strdelimit(end, "\t\r", ' ')), "\n", -1);
	guint count = g_strv_length(lines);

	g_ptr_array_set_size(runner->evidence, 0);
	for (guint i = count - MIN(count, EVIDENCE_LINES); i < count; i++)
		g_ptr_array_add(runner->evidence, text_escape(lines[i]));
}

bool runner_check(struct runner *runner, const struct run *run, int expected, GError **error)
{
	if (!run->timed_out && WIFEXITED(run->status) && WEXITSTATUS(run->status) == expected)
		return true;
	runner_blame(runner, run);
	if (run->timed_out)
		return fail(error, "%s had not ended after %.0f s", run->name, run->wall);
	if (WIFSIGNALED(run->status))
		return fail(error, "%s was ended by a signal (%s)", run->name,
			    g_strsignal(WTERMSIG(run->status)));
	if (expected)
		return fail(error, "%s ended with status %d, not %d", run->name,
			    WEXITSTATUS(run->status), expected);
	return fail(error, "%s failed with status %d", run->name, WEXITSTATUS(run->status));
}

char *runner_record(struct runner *runner, const struct job *job, int expected, GError **error)
{
	g_autofree char *path = g_build_filename(runner->folder, "perf.data", NULL);
	g_autofree char *name = g_strconcat("the recording of ", job->name, NULL);
	const char *const own_words[] = { "--", "-q", "-N", "-o", path, "--" };
	g_autoptr(GArray) words = g_array_new(true, false, sizeof(char *));
	AUTO(run_free) struct run *run = NULL;
	struct job recording = *job;

	g_array_append_vals(words, (const char *[]){ "record" }, 1);
	if (job->record_options)
		g_array_append_vals(words, job->record_options,
				    g_strv_length((char **)job->record_options));
	g_array_append_vals(words, own_words, G_N_ELEMENTS(own_words));
	g_array_append_vals(words, job->argv, g_strv_length((char **)job->argv));
	recording.name = name;
	recording.argv = (const char *const *)words->data;
	unlink(path);
	run = run_job(runner, &recording, runner->record, error);
	/* A recorder that failed must not pass for a command that did as expected. */
	if (!run || !runner_check(runner, run, access(path, F_OK) ? 0 : expected, error))
		return NULL;
	return g_steal_pointer(&path);
}
