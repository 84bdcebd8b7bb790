/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The programs that the command starts inherit LD_PRELOAD. Where one could not load this library,
 * ld.so would complain on its standard error: it may be 32-bit, or in a chroot or a sandbox. So the
 * functions that start a program take the library out of such a one's environment.
 */
#include <dlfcn.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "util/record/alloc/loadable.h"

#define EXPORTED __attribute__((visibility("default")))
#define VARIABLE "LD_PRELOAD="

#define FOR_EACH_FUNCTION(DO) \
	DO(execv)             \
	DO(execve)            \
	DO(execvp) DO(execvpe) DO(fexecve) DO(posix_spawn) DO(posix_spawnp) DO(system) DO(popen)

/* The functions that ours stand in for. */
static struct {
#define DECLARE(name) __typeof__(name) *(name);
	FOR_EACH_FUNCTION(DECLARE)
} next;

static const char *library;

/* Early, since dlsym() is not safe after fork(). Another constructor may need it earlier still. */
static __attribute__((constructor)) void look_up(void)
{
	Dl_info object;

	if (library)
		return;
#define LOOK_UP(name) next.name = dlsym(RTLD_NEXT, #name);
	FOR_EACH_FUNCTION(LOOK_UP)
	library = dladdr(&next, &object) ? object.dli_fname : "";
}

/* The entry of @environment that preloads the library, or NULL. */
static char *find_entry(char *const *environment)
{
	look_up();
	for (; *library && environment && *environment; environment++) {
		if (!strncmp(*environment, VARIABLE, strlen(VARIABLE)) &&
		    strstr(*environment, library))
			return *environment;
	}
	return NULL;
}

static bool is_out_of_reach(void)
{
	long fd = syscall(SYS_openat, AT_FDCWD, library, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		syscall(SYS_close, fd);
	return fd < 0;
}

/* ld.so passes over the empty items of a list. */
static void strike_out(char *entry)
{
	memset(strstr(entry, library), ':', strlen(library));
}

struct launch {
	const char *program;
	bool searches_path;
	char *const *arguments;
	bool passes_environment; /* the caller gave one */
	/* Of posix_spawn(). */
	bool spawns;
	pid_t *pid;
	const posix_spawn_file_actions_t *actions;
	const posix_spawnattr_t *attributes;
	/* Of fexecve(), which has no path, and execveat(). */
	const struct place_at {
		int fd;
		const char *path;
		int flags;
	} * at;
};

static int launch_with(const struct launch *launch, char *const *environment)
{
	if (launch->at && !launch->at->path)
		return next.fexecve(launch->at->fd, launch->arguments, environment);
	if (launch->at)
		return (int)syscall(SYS_execveat, launch->at->fd, launch->at->path,
				    launch->arguments, environment, launch->at->flags);
	if (launch->spawns)
		return (launch->searches_path ? next.posix_spawnp : next.posix_spawn)(
			launch->pid, launch->program, launch->actions, launch->attributes,
			launch->arguments, environment);
	if (launch->passes_environment || environment != environ)
		return (launch->searches_path ? next.execvpe : next.execve)(
			launch->program, launch->arguments, environment);
	return (launch->searches_path ? next.execvp : next.execv)(launch->program,
								  launch->arguments);
}

static size_t count_entries(char *const *environment)
{
	size_t count = 0;

	while (environment[count])
		count++;
	return count;
}

/* The copies are on the stack: after vfork(), the heap and the environment are the parent's. */
static int launch_without(const struct launch *launch, char *const *environment, const char *entry)
{
	char *copy[count_entries(environment) + 1], **end = copy;
	char others[strlen(entry) + 1];

	strike_out(memcpy(others, entry, sizeof(others)));
	for (; *environment; environment++) {
		if (*environment != entry)
			*end++ = *environment;
		else if (sizeof(others) > sizeof(VARIABLE) + strlen(library))
			*end++ = others;
	}
	*end = NULL;
	return launch_with(launch, copy);
}

static int launch_safely(struct launch launch, char *const *environment)
{
	const char *entry = find_entry(environment);

	if (entry &&
	    (is_out_of_reach() || is_foreign_program(launch.program, launch.searches_path)))
		return launch_without(&launch, environment, entry);
	return launch_with(&launch, environment);
}

EXPORTED int execv(const char *path, char *const argv[])
{
	return launch_safely((struct launch){ path, .arguments = argv }, environ);
}

EXPORTED int execvp(const char *file, char *const argv[])
{
	return launch_safely((struct launch){ file, true, .arguments = argv }, environ);
}

EXPORTED int execve(const char *path, char *const argv[], char *const envp[])
{
	return launch_safely((struct launch){ path, false, argv, .passes_environment = true },
			     envp);
}

EXPORTED int execvpe(const char *file, char *const argv[], char *const envp[])
{
	return launch_safely((struct launch){ file, true, argv, .passes_environment = true }, envp);
}

static int launch_at(struct place_at at, char *const *arguments, char *const *environment)
{
	const char *path = at.path ?: "";
	char whole[PATH_MAX];

	snprintf(whole, sizeof(whole), "/proc/self/fd/%d%s%s", at.fd, *path ? "/" : "", path);
	return launch_safely((struct launch){ at.fd == AT_FDCWD || *path == '/' ? path : whole,
					      .arguments = arguments, .at = &at },
			     environment);
}

EXPORTED int fexecve(int fd, char *const argv[], char *const envp[])
{
	return launch_at((struct place_at){ .fd = fd }, argv, envp);
}

#if __GLIBC_PREREQ(2, 34)
EXPORTED int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
	return launch_at((struct place_at){ fd, path, flags }, argv, envp);
}
#endif

/* NOLINTBEGIN(readability-non-const-parameter): the C library's prototypes */
EXPORTED int posix_spawn(pid_t *pid, const char *path,
			 const posix_spawn_file_actions_t *file_actions,
			 const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
	return launch_safely(
		(struct launch){ path, false, argv, true, true, pid, file_actions, attrp, NULL },
		envp);
}

EXPORTED int posix_spawnp(pid_t *pid, const char *file,
			  const posix_spawn_file_actions_t *file_actions,
			  const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
	return launch_safely(
		(struct launch){ file, true, argv, true, true, pid, file_actions, attrp, NULL },
		envp);
}
/* NOLINTEND(readability-non-const-parameter) */

/* @first and the @others end in NULL. An environment may follow that. */
static int launch_list(struct launch launch, const char *first, va_list others)
{
	size_t count = 1;
	va_list counted;
	char **arguments;

	va_copy(counted, others);
	for (const char *word = first; word; word = va_arg(counted, const char *))
		count++;
	va_end(counted);
	launch.arguments = arguments = __builtin_alloca(count * sizeof(*arguments));
	for (size_t i = 0; i < count; i++)
		arguments[i] = i ? va_arg(others, char *) : (char *)first;
	return launch_safely(launch, launch.passes_environment ? va_arg(others, char **) : environ);
}

#define LIST_FUNCTION(name, path, searches, passes)                                             \
	EXPORTED int name(const char *(path), const char *arg, ...)                             \
	{                                                                                       \
		va_list others;                                                                 \
		int result;                                                                     \
                                                                                                \
		va_start(others, arg);                                                          \
		result = launch_list(                                                           \
			(struct launch){ path, searches, .passes_environment = (passes) }, arg, \
			others);                                                                \
		va_end(others);                                                                 \
		return result;                                                                  \
	}

LIST_FUNCTION(execl, path, false, false)
LIST_FUNCTION(execlp, file, true, false)
LIST_FUNCTION(execle, path, false, true)

/* These two take no environment but the process's own. */
static void prepare_for_shell(void)
{
	char *entry = find_entry(environ);

	if (entry && is_out_of_reach())
		strike_out(entry);
}

EXPORTED int system(const char *command)
{
	prepare_for_shell();
	return next.system(command);
}

EXPORTED FILE *popen(const char *command, const char *modes)
{
	prepare_for_shell();
	return next.popen(command, modes);
}
