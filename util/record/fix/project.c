/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/fix/project.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/base/regular-file.h"
#include "util/program/languages/language.h"
#include "util/record/recorder/proc.h"
#include "util/record/trial/tree.h"

#define MAX_BUILD_FILE (16 << 20)
/* Each takes a mount. A folder with more, as of a package manager, has them for reading. */
#define MAX_OUTSIDE 256
/* Above it, only a capability lets a user record, and none reaches into a user namespace. */
#define MAX_PARANOIA 2

static const char *const build_files[] = { "Makefile", "makefile",   "GNUmakefile", "Makefile.*",
					   "Make.*",   "*.mk",	     "*.mak",	    "*.ninja",
					   "*.cmake",  "CMake*.txt", "CMake*.json", "go.mod",
					   "go.work",  "Cargo.toml", "config.toml", "meson.build",
					   NULL };

struct survey {
	struct project *project;
	struct notes *notes;
	GError **error;
};

static void add_spelling(GString *pattern, const char *start, const char *path)
{
	g_autofree char *escaped = g_regex_escape_string(path, -1);

	g_string_append_printf(pattern, "|%s%s", start, escaped);
}

/* It must start a path, or the folder /app would be found in build/app. */
static GRegex *mention_of(const char *folder)
{
	g_autoptr(GString) pattern = g_string_new("(?<=^|[\\s\"'=:,;(<>]|-[A-Za-z])(?:(?!)");
	g_autofree char *as_typed = g_get_current_dir(); /* $PWD, which may have links */
	g_autofree char *home = path_resolve(g_get_home_dir());
	const char *from_home = path_within(folder, home);

	add_spelling(pattern, "", folder);
	add_spelling(pattern, "", as_typed);
	if (from_home && *from_home)
		add_spelling(pattern, "(?:~|\\$[({]?HOME[)}]?)", from_home);
	g_string_append(pattern, ")(?![\\w.+-])");
	return g_regex_new(pattern->str, G_REGEX_RAW, 0, NULL);
}

static const char *relative(const struct project *project, const char *path)
{
	const char *rest = path_within(path, project->folder);

	return *rest ? rest + 1 : ".";
}

static bool check_file(const struct project *project, const char *path, GError **error)
{
	g_autofree char *text = file_read_text(file_open_regular(path), MAX_BUILD_FILE, ' ');
	unsigned int number = 0;

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		number++;
		if (*g_strchug(line) != '#' && g_regex_match(project->mention, line, 0, NULL))
			return fail(
				error,
				"%s:%u names this folder by its absolute path, so a build would escape the copy; make the path relative, or if the file is generated, remove it and let --build make it",
				relative(project, path), number);
	}
	return true;
}

/* Also the scripts in the folder that @text names. */
static bool check_words(const struct project *project, const char *text, GError **error)
{
	g_auto(GStrv) words = g_strsplit_set(text, " \t\n;&|()'\"", -1);

	if (g_regex_match(project->mention, text, 0, NULL))
		return fail_usage(
			error,
			"'%s' names this folder by its absolute path, and so would escape the copy; make the path relative",
			text);
	for (char **word = words; *word; word++) {
		g_autofree char *path = path_resolve(*word);
		char mark[2];
		int fd = path_within(path, project->folder) ? file_open_regular(path) : -1;
		bool is_script = fd >= 0 && ((read(fd, mark, 2) == 2 && !memcmp(mark, "#!", 2)) ||
					     g_str_has_suffix(path, ".sh"));

		if (fd >= 0)
			close(fd);
		if (is_script && !check_file(project, path, error))
			return false;
	}
	return true;
}

static bool check_program(const struct project *project, const char *program, GError **error)
{
	g_autofree char *path = path_resolve(program);

	if (*program == '/')
		return fail_usage(
			error,
			"%s is an absolute path, so it is not what the copy builds; give the program's path from this folder, and a wrapper's name alone",
			program);
	/* ../build/app is beside the copy too. */
	if (strchr(program, '/') && !g_str_has_prefix(program, "../") &&
	    !path_within(path, project->folder))
		return fail(
			error,
			"a link leads %s to %s, so its build would escape the copy; build into a folder that is no link",
			program, path);
	return true;
}

static bool holds(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);

	return !access(path, F_OK);
}

/* CMake and Meson write the source's absolute path all over a build folder. */
static enum walk_step survey_folder(const struct survey *survey, const char *path)
{
	const char *name = relative(survey->project, path);

	if (!holds(path, "CMakeCache.txt") && !holds(path, "meson-private"))
		return WALK_ON;
	if (!strcmp(name, ".") || holds(path, "CMakeLists.txt")) {
		fail(survey->error,
		     "the cache of CMake or Meson in '%s' has absolute paths, so a build would escape the copy; run this in the source's folder, with no cache among the sources",
		     name);
		return WALK_STOP;
	}
	notes_add(
		survey->notes,
		"%s is not copied, as its cache of CMake or Meson has absolute paths; --build must configure anew, with the same options",
		name);
	g_hash_table_add(survey->project->left_out, g_strdup(path));
	return WALK_PAST;
}

/* In a worktree, .git is a file or a link that leads to the repository, where git would write. */
static bool leads_to_repository(const struct project *project, const FTSENT *entry)
{
	g_autofree char *text = NULL, *folder = NULL, *target = NULL;

	if (strcmp(entry->fts_name, ".git") != 0 || entry->fts_info == FTS_D ||
	    entry->fts_info == FTS_DP)
		return false;
	text = proc_read("%s", entry->fts_path);
	if (!text || !g_str_has_prefix(text, "gitdir: ."))
		return true;
	folder = g_path_get_dirname(entry->fts_path);
	target = g_canonicalize_filename(text + strlen("gitdir: "), folder);
	return !path_within(target, project->folder); /* a submodule's lies inside */
}

static void survey_link(struct project *project, const char *link)
{
	g_autofree char *target = realpath(link, NULL);

	if (target && !path_within(target, project->folder) &&
	    g_hash_table_size(project->outside) < MAX_OUTSIDE &&
	    g_file_test(target, G_FILE_TEST_IS_DIR | G_FILE_TEST_IS_REGULAR))
		g_hash_table_add(project->outside, g_steal_pointer(&target));
}

static enum walk_step survey_entry(void *context, const FTSENT *entry)
{
	const struct survey *survey = context;
	struct project *project = survey->project;

	if (leads_to_repository(project, entry)) {
		g_hash_table_add(project->left_out, g_strdup(entry->fts_path));
	} else if (entry->fts_info == FTS_D) {
		return survey_folder(survey, entry->fts_path);
	} else if (entry->fts_info == FTS_SL) {
		survey_link(project, entry->fts_path);
	} else if (entry->fts_info == FTS_F) {
		project->size += (u64)entry->fts_statp->st_size;
		if (matches_any(build_files, entry->fts_name) &&
		    !check_file(project, entry->fts_path, survey->error))
			return WALK_STOP;
	}
	return WALK_ON;
}

struct project *project_survey(const char *const *commands, const char *const *program,
			       struct notes *notes, GError **error)
{
	AUTO(project_free) struct project *project = g_new0(struct project, 1);
	const char *const *const lists[] = { commands, program };

	project->left_out = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	project->outside = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	project->folder = realpath(".", NULL);
	if (!project->folder || !strcmp(project->folder, "/")) {
		fail(error, "run this in the project's folder, which it copies");
		return NULL;
	}
	project->mention = mention_of(project->folder);
	if (!check_program(project, program[0], error))
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
		for (const char *const *text = lists[i]; *text; text++) {
			if (!check_words(project, *text, error))
				return NULL;
		}
	}
	return tree_walk(project->folder, survey_entry, &(struct survey){ project, notes, error })
		       ? g_steal_pointer(&project)
		       : NULL;
}

void project_free(struct project *project)
{
	g_clear_pointer(&project->mention, g_regex_unref);
	g_hash_table_unref(project->left_out);
	g_hash_table_unref(project->outside);
	free(project->folder);
	g_free(project);
}

static bool sets_target_folder(const struct project *project)
{
	g_autofree char *config = proc_read("%s/.cargo/config.toml", project->folder)
					  ?: proc_read("%s/.cargo/config", project->folder);

	return config && strstr(config, "target-dir");
}

/* Cargo may be set to build all projects in one folder elsewhere, and without field names. */
static char **settle_cargo(const struct project *project, const char *copy, char **environment)
{
	const char *chosen = g_environ_getenv(environment, "CARGO_TARGET_DIR")
				     ?: g_environ_getenv(environment, "CARGO_BUILD_TARGET_DIR");
	g_autofree char *own = g_build_filename(copy, "target", NULL);

	if (chosen ? *chosen == '/' && !path_within(chosen, copy)
		   : holds(project->folder, "Cargo.toml") && !sets_target_folder(project))
		environment = g_environ_setenv(environment, "CARGO_TARGET_DIR", own, true);
	environment = g_environ_setenv(environment, "CARGO_PROFILE_RELEASE_DEBUG", "true", false);
	return g_environ_setenv(environment, "CARGO_PROFILE_RELEASE_STRIP", "false", false);
}

char **project_environment(const struct project *project, const char *copy)
{
	static const char *const git_places[] = { "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE" };
	char **environment = g_get_environ();

	for (char **entry = environment; *entry; entry++) {
		g_autofree char *old = *entry;

		*entry = g_regex_replace_literal(project->mention, old, -1, 0, copy, 0, NULL)
				 ?: g_strdup(old);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(git_places); i++)
		environment = g_environ_unsetenv(environment, git_places[i]);
	return settle_cargo(project, copy, g_environ_setenv(environment, "PWD", copy, true));
}

static bool write_setting(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	bool done = fd >= 0 && write(fd, text, strlen(text)) > 0;

	if (fd >= 0)
		close(fd);
	return done;
}

static bool would_lose_privilege(void)
{
	g_autofree char *status = proc_read("/proc/self/status");

	return !status || !strstr(status, "CapEff:\t0000000000000000") ||
	       proc_number("/proc/sys/kernel/perf_event_paranoid", 0) > MAX_PARANOIA;
}

/* Without privilege it takes a user namespace, in which we keep our ids. */
static bool get_own_mounts(void)
{
	g_autofree char *users = g_strdup_printf("%u %u 1", geteuid(), geteuid());
	g_autofree char *groups = g_strdup_printf("%u %u 1", getegid(), getegid());

	if (unshare(CLONE_NEWNS) &&
	    (would_lose_privilege() || unshare(CLONE_NEWUSER | CLONE_NEWNS) ||
	     !write_setting("/proc/self/setgroups", "deny") ||
	     !write_setting("/proc/self/uid_map", users) ||
	     !write_setting("/proc/self/gid_map", groups)))
		return false;
	return !mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL);
}

/* A security module may refuse halfway, from where there is no way back. So a child tries first. */
static bool can_get_own_mounts(void)
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(!get_own_mounts());
	return child > 0 && waitpid(child, &status, 0) == child && !status;
}

static void make_read_only(const char *path)
{
	struct statvfs old;

	/* A user may not drop these flags. Each has the same value for both calls. */
	if (!statvfs(path, &old) && !mount(path, path, NULL, MS_BIND | MS_REC, NULL))
		mount(NULL, path, NULL,
		      MS_REMOUNT | MS_BIND | MS_RDONLY |
			      (old.f_flag & (ST_NOSUID | ST_NODEV | ST_NOEXEC)),
		      NULL);
}

void project_protect(const struct project *project, const char *kept)
{
	g_autoptr(GList) outside = g_hash_table_get_keys(project->outside);

	if (!can_get_own_mounts() || !get_own_mounts())
		return;
	for (const GList *at = outside; at; at = at->next) {
		if (!path_within(kept, at->data))
			make_read_only(at->data);
	}
	make_read_only(project->folder);
}
