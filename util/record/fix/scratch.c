/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/fix/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "util/base/regular-file.h"
#include "util/program/languages/language.h"
#include "util/record/trial/tree.h"

/* The best so far, edits that gained together, and fewer of them on trial. */
#define MOST_COPIES 3
/* An interrupt is noticed between such pieces of a file. */
#define PIECE (64 << 20)

static const char *const compiled_files[] = { "*.c",  "*.C", "*.cc", "*.cpp", "*.cxx", "*.c++",
					      "*.cu", "*.S", "*.rs", "*.go",  NULL };

struct copy {
	struct scratch *scratch;
	char *shelf;
	GHashTable *texts; /* the path of an edited file, from the folder -> its text */
};

struct copier {
	struct copy *copy;
	const char *from, *to;
	s64 start; /* nanoseconds. The kernel's own stamps are too coarse to order by. */
	GError **error;
};

static GHashTable *texts_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static bool check_room(const char *folder, const struct project *project, GError **error)
{
	g_autofree char *size = g_format_size(project->size);
	struct statvfs disk;

	return statvfs(folder, &disk) ||
	       (u64)disk.f_bavail * disk.f_frsize / MOST_COPIES >= project->size ||
	       fail(error,
		    "%s has no room for %d copies of this folder's %s; set TMPDIR to another place",
		    g_get_tmp_dir(), MOST_COPIES, size);
}

struct scratch *scratch_new(struct runner *runner, const struct project *project, GError **error)
{
	g_autofree char *temporary = g_build_filename(runner->folder, "tmp", NULL);
	g_autofree char *differ = g_find_program_in_path("diff");
	struct scratch *scratch;

	if (!differ)
		fail(error, "the program diff is missing; install diffutils");
	else if (mkdir(temporary, 0700))
		fail(error, "cannot make %s: %s", temporary, g_strerror(errno));
	else if (check_room(runner->folder, project, error)) {
		scratch = g_new0(struct scratch, 1);
		scratch->runner = runner;
		scratch->project = project;
		scratch->originals = texts_new();
		scratch->stage = g_build_filename(runner->folder, "stage", NULL);
		scratch->folder =
			g_build_filename(scratch->stage, strrchr(project->folder, '/'), NULL);
		scratch->environment = g_environ_setenv(
			project_environment(project, scratch->folder), "TMPDIR", temporary, true);
		return scratch;
	}
	return NULL;
}

void scratch_free(struct scratch *scratch)
{
	g_hash_table_unref(scratch->originals);
	g_strfreev(scratch->environment);
	g_free(scratch->folder);
	g_free(scratch->stage);
	g_free(scratch);
}

/* Where the copy of the user's link @path must point, to mean the same. */
static char *lead_link(const struct scratch *scratch, const char *path, const char *target)
{
	const char *top = scratch->project->folder, *inside;
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *joined = g_build_filename(*target == '/' ? "/" : folder, target, NULL);
	g_autofree char *resolved = path_resolve(joined);

	inside = path_within(resolved, top);
	if (!inside)
		return g_steal_pointer(&resolved);
	/* A link to a link, as to a library's version, must follow where a build moves that. */
	if (*target != '/' && !strstr(target, ".."))
		return g_strdup(target);
	return g_strconcat(scratch->folder, inside, NULL);
}

static bool copy_link(const struct copier *copier, const char *from, const char *to)
{
	const struct scratch *scratch = copier->copy->scratch;
	g_autofree char *target = g_file_read_link(from, NULL);
	g_autofree char *led = target && copier->from == scratch->project->folder
				       ? lead_link(scratch, from, target)
				       : NULL;

	return target && !symlink(led ?: target, to);
}

static bool copy_bytes(struct runner *runner, int from, int to)
{
	ssize_t copied;

	if (!ioctl(to, FICLONE, from))
		return true;
	while ((copied = sendfile(to, from, NULL, PIECE)) > 0 && runner_may_go_on(runner, NULL))
		continue;
	return copied >= 0;
}

static struct timespec time_for(const struct copier *copier, const FTSENT *entry)
{
	s64 time = matches_any(compiled_files, entry->fts_name)
			   ? copier->start
			   : MIN(nanoseconds_of(entry->fts_statp->st_mtim),
				 copier->start - NANOSECONDS_PER_SECOND);

	return (struct timespec){ time / NANOSECONDS_PER_SECOND, time % NANOSECONDS_PER_SECOND };
}

static bool copy_file(const struct copier *copier, const FTSENT *entry, const char *path)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, time_for(copier, entry) };
	int from = open(entry->fts_path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK), to;
	bool done;

	/* What we may not read, the build could not either. */
	if (from < 0)
		return errno == EACCES || errno == ENOENT;
	to = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		  (entry->fts_statp->st_mode & 0777) | 0600);
	done = to >= 0 && copy_bytes(copier->copy->scratch->runner, from, to) &&
	       !futimens(to, times);
	close(from);
	return to >= 0 && !close(to) && done;
}

/* Pipes, sockets and devices are left out. */
static enum walk_step copy_entry(void *context, const FTSENT *entry)
{
	const struct copier *copier = context;
	const struct scratch *scratch = copier->copy->scratch;
	g_autofree char *path =
		g_strconcat(copier->to, path_within(entry->fts_path, copier->from), NULL);
	bool done = true;

	if (!runner_may_go_on(scratch->runner, copier->error))
		return WALK_STOP;
	if (g_hash_table_contains(scratch->project->left_out, entry->fts_path))
		return WALK_PAST;
	if (entry->fts_info == FTS_D)
		done = !g_mkdir_with_parents(path, 0777);
	else if (entry->fts_info == FTS_SL || entry->fts_info == FTS_SLNONE)
		done = copy_link(copier, entry->fts_path, path);
	else if (entry->fts_info == FTS_F)
		done = copy_file(copier, entry, path);
	if (!done)
		fail(copier->error, "cannot copy %s to %s: %s", entry->fts_path, path,
		     g_strerror(errno));
	return done ? WALK_ON : WALK_STOP;
}

static bool move(const char *from, const char *to, GError **error)
{
	return !rename(from, to) ||
	       fail(error, "cannot move %s to %s: %s", from, to, g_strerror(errno));
}

static bool clear_stage(struct scratch *scratch, GError **error)
{
	if (scratch->staged && !move(scratch->stage, scratch->staged->shelf, error))
		return false;
	scratch->staged = NULL;
	return true;
}

bool copy_stage(struct copy *copy, GError **error)
{
	struct scratch *scratch = copy->scratch;

	if (scratch->staged != copy &&
	    !(clear_stage(scratch, error) && move(copy->shelf, scratch->stage, error)))
		return false;
	scratch->staged = copy;
	return true;
}

static void add_text(void *name, void *text, void *texts)
{
	g_hash_table_insert(texts, g_strdup(name), g_strdup(text));
}

struct copy *scratch_copy(struct scratch *scratch, struct copy *parent, GError **error)
{
	AUTO(copy_free) struct copy *copy = g_new(struct copy, 1);
	struct copier copier = { copy, parent ? parent->shelf : scratch->project->folder,
				 parent ? scratch->stage : scratch->folder,
				 g_get_real_time() * 1000, error };

	*copy = (struct copy){
		scratch, g_strdup_printf("%s/%u", scratch->runner->folder, ++scratch->nr_copies),
		.texts = texts_new()
	};
	if (parent)
		g_hash_table_foreach(parent->texts, add_text, copy->texts);
	if (!clear_stage(scratch, error))
		return NULL;
	scratch->staged = copy;
	return tree_walk(copier.from, copy_entry, &copier) ? g_steal_pointer(&copy) : NULL;
}

void copy_free(struct copy *copy)
{
	struct scratch *scratch = copy->scratch;

	tree_remove(scratch->staged == copy ? scratch->stage : copy->shelf);
	if (scratch->staged == copy)
		scratch->staged = NULL;
	g_hash_table_unref(copy->texts);
	g_free(copy->shelf);
	g_free(copy);
}

static enum walk_step add_to_fingerprint(void *sum, const FTSENT *entry)
{
	if (entry->fts_info == FTS_F)
		*(u64 *)sum +=
			entry->fts_statp->st_ino + (u64)nanoseconds_of(entry->fts_statp->st_mtim);
	return WALK_ON;
}

u64 scratch_fingerprint(const struct scratch *scratch)
{
	u64 sum = 0;

	tree_walk(scratch->stage, add_to_fingerprint, &sum);
	return sum;
}

static bool can_edit(const struct copy *copy, const struct source *source, GError **error)
{
	const struct scratch *scratch = copy->scratch;
	const char *name = path_within(source->path, scratch->folder);
	g_autofree char *path = NULL, *text = NULL;

	if (!name)
		return fail(error, "%s lies outside this folder", source->path);
	if (g_hash_table_contains(copy->texts, name))
		return true;
	path = g_strconcat(scratch->project->folder, name, NULL);
	return (g_file_get_contents(path, &text, NULL, NULL) && !strcmp(text, source->text)) ||
	       fail(error, "%s is made by the build, or has changed since it was copied", name + 1);
}

bool copy_can_edit(const struct copy *copy, const struct patch *patch, GError **error)
{
	g_autoptr(GHashTable) results = patch_results(patch);
	g_autoptr(GList) sources = g_hash_table_get_keys(results);

	for (const GList *at = sources; at; at = at->next) {
		if (!can_edit(copy, at->data, error))
			return false;
	}
	return true;
}

/* In place, so that a file keeps its mode. */
static bool write_text(const char *path, const char *text, GError **error)
{
	return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

bool copy_edit(struct copy *copy, const struct patch *patch, GError **error)
{
	g_autoptr(GHashTable) results = patch_results(patch);
	g_autoptr(GList) sources = g_hash_table_get_keys(results);

	for (const GList *at = sources; at; at = at->next) {
		const struct source *source = at->data;
		char *name = (char *)path_within(source->path, copy->scratch->folder);
		char *text = g_hash_table_lookup(results, source);

		if (!g_hash_table_contains(copy->texts, name))
			add_text(name, source->text, copy->scratch->originals);
		add_text(name, text, copy->texts);
		if (!write_text(source->path, text, error))
			return false;
	}
	return true;
}

/* Each edit was made to the text that the one before left, so only a new comparison joins them. */
static bool append_diff(GString *diff, const struct copy *copy, const char *name, GError **error)
{
	struct runner *runner = copy->scratch->runner;
	/* patch(1) takes a name up to its first space, unless a tab ends it. */
	const char *tab = strchr(name, ' ') ? "\t" : "";
	g_autofree char *old_label = g_strconcat("a", name, tab, NULL);
	g_autofree char *new_label = g_strconcat("b", name, tab, NULL);
	g_autofree char *old = g_build_filename(runner->folder, "old", NULL);
	g_autofree char *new = g_build_filename(runner->folder, "new", NULL);
	const char *const argv[] = {
		"diff", "-au", "-L", old_label, "-L", new_label, old, new, NULL
	};
	g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", true);
	AUTO(run_free) struct run *run = NULL;

	if (!write_text(old, g_hash_table_lookup(copy->scratch->originals, name), error) ||
	    !write_text(new, g_hash_table_lookup(copy->texts, name), error))
		return false;
	run = runner_run(runner,
			 &(struct job){ "diff", argv, runner->folder, .environment = environment },
			 error);
	if (!run || !runner_check(runner, run, 1, error))
		return false;
	g_string_append_len(diff, g_bytes_get_data(run->output, NULL),
			    (gssize)g_bytes_get_size(run->output));
	return true;
}

char *copy_diff(const struct copy *copy, GError **error)
{
	g_autoptr(GList) names =
		g_list_sort(g_hash_table_get_keys(copy->texts), (GCompareFunc)strcmp);
	g_autoptr(GString) diff = g_string_new(NULL);

	for (const GList *at = names; at; at = at->next) {
		if (!append_diff(diff, copy, at->data, error))
			return NULL;
	}
	return g_strdup(diff->str);
}
