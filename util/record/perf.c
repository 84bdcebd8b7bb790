/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/perf.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Above this, Debian's and Ubuntu's kernels refuse all use without CAP_SYS_ADMIN. */
#define USER_PARANOID 2

/* Linux has it since 5.8, and some older kernels by a backport. */
#define CAP_PERFMON_NUMBER 38
#define OLD_DOCKER " (SYS_ADMIN before Docker 23)"

/* This very file, or a link to another installation. */
static bool is_perf_c2c(const char *path, const struct stat *file)
{
	g_autofree char *target = realpath(path, NULL);
	struct stat self;

	if (!stat("/proc/self/exe", &self) && self.st_dev == file->st_dev &&
	    self.st_ino == file->st_ino)
		return true;
	return target && g_str_has_suffix(target, "/perf-c2c");
}

/* A copy of perf-c2c has neither our inode nor our name, but it stands in our folder. */
static bool is_shim_folder(const char *directory)
{
	g_autofree char *target = realpath(directory, NULL);

	return target && g_str_has_suffix(target, "/libexec/perf-c2c");
}

static char *find_on_path(void)
{
	g_auto(GStrv) directories = g_strsplit(getenv("PATH") ?: "/usr/bin:/bin", ":", 0);

	for (char **entry = directories; *entry; entry++) {
		const char *directory = **entry ? *entry : ".";
		g_autofree char *path = g_build_filename(directory, "perf", NULL);
		struct stat file;

		if (!stat(path, &file) && S_ISREG(file.st_mode) && !access(path, X_OK) &&
		    !is_perf_c2c(path, &file) && !is_shim_folder(directory))
			return g_steal_pointer(&path);
	}
	return NULL;
}

/* Whether @argv ran and succeeded. Its output is dropped; @messages gets its stderr, or NULL. */
static bool succeeds(const char *const *argv, char **messages)
{
	int status;

	return g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
			    messages, &status, NULL) &&
	       status == 0;
}

char *perf_version(const char *perf)
{
	const char *argv[] = { perf, "version", NULL }, *last_word;
	g_autofree char *output = NULL;
	int status;

	if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
			  &output, NULL, &status, NULL) ||
	    status)
		return NULL;
	last_word = strrchr(g_strstrip(output), ' ');
	return g_strdup(last_word ? last_word + 1 : output);
}

static bool runs(const char *perf)
{
	g_autofree char *version = perf_version(perf);

	return version;
}

static char *find_newest(const char *tools)
{
	g_autoptr(GDir) listing = g_dir_open(tools, 0, NULL);
	char *newest = NULL;

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *path = g_build_filename(tools, name, "perf", NULL);

		if ((!newest || strverscmp(path, newest) > 0) && runs(path)) {
			g_free(newest);
			newest = g_steal_pointer(&path);
		}
	}
	return newest;
}

char *perf_find(const char *tools, GError **error)
{
	g_autofree char *on_path = find_on_path();
	char *other;

	if (!on_path) {
		fail(error, "perf is not on PATH; " HOW_TO_GET_PERF);
		return NULL;
	}
	other = access(tools, F_OK) || runs(on_path) ? NULL : find_newest(tools);
	return other ?: g_steal_pointer(&on_path);
}

bool perf_can_skip_bpf(const char *perf)
{
	g_autofree char *messages = NULL;

	succeeds((const char *[]){ perf, "record", SKIP_BPF, "-h", NULL }, &messages);
	return !messages || !strstr(messages, "unknown option");
}

bool perf_try_events(const char *perf, const char *const *options, GError **error)
{
	const char *const start[] = { perf, "record", "-o", "-" };
	g_autoptr(GPtrArray) argv = g_ptr_array_new();
	g_autofree char *messages = NULL;
	g_auto(GStrv) lines = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(start); i++)
		g_ptr_array_add(argv, (char *)start[i]);
	if (perf_can_skip_bpf(perf))
		g_ptr_array_add(argv, (char *)SKIP_BPF);
	for (; *options; options++)
		g_ptr_array_add(argv, (char *)*options);
	g_ptr_array_add(argv, (char *)"/bin/true");
	g_ptr_array_add(argv, NULL);
	if (succeeds((const char **)argv->pdata, &messages))
		return true;
	/* perf's warnings come first, and the cause on the line after "Error:". */
	lines = g_strsplit(messages ? strstr(messages, "Error:\n") ?: messages : "", "\n", 0);
	for (char **line = lines; *line; line++) {
		if (*g_strstrip(*line) && strcmp(*line, "Error:") != 0)
			return fail(error, "perf says: %s", *line);
	}
	return fail(error, "perf fails");
}

bool perf_exec(const char *perf, char **argv, GError **error)
{
	static char name[] = PERF_NAME;
	char *given = argv[0];

	argv[0] = name;
	execvp(perf, argv);
	argv[0] = given;
	return fail(error, "cannot run %s: %s", perf, g_strerror(errno));
}

/* 0, or why the kernel refuses this process an event. */
static int try_event(enum perf_scope scope)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER0,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.disabled = true,
		.exclude_kernel = scope != SCOPE_KERNEL,
		.exclude_hv = true,
	};
	bool cpus = scope == SCOPE_CPUS;
	long fd = syscall(SYS_perf_event_open, &attr, cpus ? -1 : 0, cpus ? sched_getcpu() : -1, -1,
			  PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return errno;
	close((int)fd);
	return 0;
}

/* perf may have capabilities that we lack, so it has the last word. */
static bool perf_can_count(const char *perf, enum perf_scope scope)
{
	const char *argv[] = {
		perf,	"stat",
		"-e",	scope == SCOPE_KERNEL ? "cpu-clock:k" : "cpu-clock:u",
		"-x,",	scope == SCOPE_CPUS ? "--all-cpus" : "--no-inherit",
		"true", NULL,
	};
	g_autofree char *counts = NULL;

	return succeeds(argv, &counts) && !strstr(counts, "<not supported>");
}

bool perf_explain_refusal(enum perf_scope scope, int errno_value, const struct perf_limits *limits,
			  GError **error)
{
	static const char *const deeds[] = {
		[SCOPE_USER] = "recording",
		[SCOPE_KERNEL] = "sampling the kernel or physical addresses",
		[SCOPE_CPUS] = "recording whole CPUs (-a, -C, or no command)",
	};
	int needed = USER_PARANOID - (int)scope;
	bool takes_admin = limits->paranoid > USER_PARANOID || limits->lacks_perfmon;
	const char *capability = takes_admin ? "SYS_ADMIN" : "PERFMON";

	/* The paranoid setting answers EACCES; a filter mostly EPERM or ENOSYS. */
	if (errno_value == EACCES && limits->paranoid > needed)
		return fail(
			error,
			"kernel.perf_event_paranoid is %d, which forbids %s; %s%s%s, or run 'sudo sysctl kernel.perf_event_paranoid=%d'%s",
			limits->paranoid, deeds[scope],
			limits->root ? "give the container CAP_" : "use sudo",
			limits->root ? capability : "",
			limits->root && !takes_admin ? OLD_DOCKER : "", needed,
			limits->root ? " on its host" : "");
	if (limits->seccomp)
		return fail(
			error,
			"a seccomp filter, as containers have, blocks perf_event_open; start the container with '--cap-add %s'%s or '--security-opt seccomp=unconfined'",
			capability, takes_admin ? "" : OLD_DOCKER);
	if (errno_value == ENOSYS)
		return fail(
			error,
			"this kernel or sandbox has no perf events; record on a kernel with CONFIG_PERF_EVENTS");
	return fail(
		error,
		"the kernel refuses %s (perf_event_open: %s); see the audit log for an SELinux, AppArmor or lockdown rule",
		deeds[scope], g_strerror(errno_value));
}

bool perf_may_sample(const char *perf, enum perf_scope scope, GError **error)
{
	struct perf_limits limits = { .seccomp = prctl(PR_GET_SECCOMP) > 0, .root = !geteuid() };
	g_autofree char *paranoid = NULL;
	int refusal = try_event(scope);

	if (!refusal || (refusal == EACCES && perf && perf_can_count(perf, scope)))
		return true;
	limits.lacks_perfmon = prctl(PR_CAPBSET_READ, CAP_PERFMON_NUMBER) < 0 && errno == EINVAL;
	if (g_file_get_contents("/proc/sys/kernel/perf_event_paranoid", &paranoid, NULL, NULL))
		limits.paranoid = (int)g_ascii_strtoll(paranoid, NULL, 10);
	return perf_explain_refusal(scope, refusal, &limits, error);
}
