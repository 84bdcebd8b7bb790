/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where an object's ELF files may be, in perf's order. */
#include "util/program/symbols/search/search.h"

#include <errno.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "util/program/symbols/search/debuginfod.h"

#define DEBUG_ROOT "/usr/lib/debug"
#define DELETED " (deleted)"

struct candidate {
	enum symbol_source source;
	char *path; /* NULL: ask the servers for @remote */
	enum debuginfod_file remote;
	bool tried;
	struct elf_file *file; /* once tried: NULL if it is missing or another build */
};

static void free_candidate(void *data)
{
	struct candidate *candidate = data;

	if (candidate->file)
		elf_file_close(candidate->file);
	g_free(candidate->path);
	g_free(candidate);
}

/* Takes over @path. */
static struct candidate *add(struct object *object, enum symbol_source source, char *path)
{
	struct candidate *candidate = g_new0(struct candidate, 1);

	candidate->source = source;
	candidate->path = path;
	g_ptr_array_add(object->candidates, candidate);
	return candidate;
}

static struct elf_file *open_file(struct object *object, const char *path)
{
	struct elf_file *file = elf_file_open(path, object->dso.origin.kind == DSO_MODULE);

	if (!file && errno == ENOMEM)
		object->unmapped = dsos_escape(object->dsos, path);
	return file;
}

/* Takes over @file, and returns it if it is the object's build. */
static struct elf_file *verify(struct object *object, struct elf_file *file)
{
	if (!file || !object->wanted_id.size ||
	    build_id_matches(&object->wanted_id, &file->build_id))
		return file;
	if (!object->other_build)
		object->other_build = dsos_escape(object->dsos, file->path);
	elf_file_close(file);
	return NULL;
}

static void add_opened(struct object *object, enum symbol_source source, struct elf_file *file)
{
	struct candidate *candidate;

	if (!file)
		return;
	candidate = add(object, source, g_strdup(file->path));
	candidate->tried = true;
	candidate->file = file;
}

static char *build_id_path(const char *root, const struct build_id *id, const char *suffix)
{
	g_autofree char *hex = build_id_text(id);

	return g_strdup_printf("%s/.build-id/%.2s/%s%s", root, hex, hex + 2, suffix);
}

static char *installed_debug_path(const struct object *object, const struct build_id *id)
{
	g_autofree char *root = OBJECT_PATH(object, DEBUG_ROOT);

	return build_id_path(root, id, ".debug");
}

static void add_cached(struct object *object)
{
	const struct build_id *id = &object->wanted_id;
	const char *name = object->dso.origin.kind == DSO_VDSO ? "/vdso" : "/elf";

	for (guint i = 0; id->size && i < object->dsos->caches->len; i++) {
		const char *cache = object->dsos->caches->pdata[i];

		add(object, FROM_CACHE, build_id_path(cache, id, name));
		/* Before perf 4.8, the entry was the file itself. */
		add(object, FROM_CACHE, build_id_path(cache, id, ""));
		add(object, FROM_CACHED_DEBUG_FILE, build_id_path(cache, id, "/debug"));
	}
}

static void add_by_build_id(struct object *object, const struct build_id *id)
{
	if (id->size)
		add(object, FROM_BUILD_ID_PATH, installed_debug_path(object, id));
}

static bool has_checksum(const struct elf_file *file, u32 checksum)
{
	size_t size = 0;
	const char *bytes = elf_rawfile(file->elf, &size);

	return libdeflate_crc32(0, bytes, size) == checksum;
}

static void add_debuglink(struct object *object, const struct elf_file *own, const char *directory)
{
	const char *const places[][2] = { { "", "/" }, { "", "/.debug/" }, { DEBUG_ROOT, "/" } };
	u32 checksum;
	g_autofree char *name = elf_file_debuglink(own, &checksum);

	for (size_t i = 0; name && i < G_N_ELEMENTS(places); i++) {
		g_autofree char *path =
			OBJECT_PATH(object, places[i][0], directory, places[i][1], name);
		AUTO(elf_file_close)
		struct elf_file *file = verify(object, open_file(object, path));

		if (file && (object->wanted_id.size || has_checksum(file, checksum)))
			add_opened(object, FROM_DEBUGLINK, g_steal_pointer(&file));
	}
}

/* A debug file that only its path ties to the object: a build id must prove it, or the user. */
static void add_by_path(struct object *object, enum symbol_source source, char *path)
{
	if (object->wanted_id.size || object->dsos->options.symfs)
		add(object, source, path);
	else
		g_free(path);
}

/* Takes over @file, and returns it if it was mapped. Its build id is then the one to go by. */
static struct elf_file *verify_without_id(struct object *object, struct elf_file *file)
{
	enum identity identity = identity_of(object, &file->stamp);

	/* With --symfs the user vouches for the files, which are copies. */
	if (identity >= IDENTITY_CHANGED && !object->dsos->options.symfs) {
		object->refusal = identity == IDENTITY_CHANGED ? REFUSED_CHANGED : REFUSED_FOREIGN;
		elf_file_close(file);
		return NULL;
	}
	object->wanted_id = file->build_id;
	object->suspicion = identity == IDENTITY_SAME ? SUSPECT_NOTHING : SUSPECT_UNCHECKED;
	return file;
}

static struct elf_file *open_at_recorded_path(struct object *object, const char *recorded_path)
{
	g_autofree char *path = ROOTED(object->dsos, recorded_path);
	struct elf_file *file = open_file(object, path);

	if (!file && errno == EACCES)
		object->refusal = REFUSED_FORBIDDEN;
	if (file && !object->wanted_id.size)
		return verify_without_id(object, file);
	return verify(object, file);
}

/* NULL unless there is proof that the file at @path is the object's. */
static struct elf_file *open_proven(struct object *object, const char *path)
{
	AUTO(elf_file_close) struct elf_file *file = elf_file_open(path, false);

	if (!file ||
	    (object->wanted_id.size ? !build_id_matches(&object->wanted_id, &file->build_id)
				    : !object->dso.origin.inode))
		return NULL;
	if (!object->wanted_id.size && identity_of(object, &file->stamp) >= IDENTITY_CHANGED)
		return NULL;
	object->wanted_id = file->build_id;
	return g_steal_pointer(&file);
}

/* A running process has the files of its container, and keeps its program after a rebuild. */
static struct elf_file *open_through_process(struct object *object, const char *recorded_path)
{
	g_autoptr(GPtrArray) processes = live_mappers(object);

	for (guint i = 0; i < processes->len; i++) {
		g_autofree char *root = g_build_filename(processes->pdata[i], "root", NULL);
		g_autofree char *inside = g_strconcat(root, recorded_path, NULL);
		g_autofree char *program = g_build_filename(processes->pdata[i], "exe", NULL);
		struct elf_file *file = open_proven(object, inside) ?: open_proven(object, program);

		if (file) {
			object->live_root = g_steal_pointer(&root);
			return file;
		}
	}
	return NULL;
}

static struct elf_file *open_own(struct object *object, const char *recorded_path)
{
	struct elf_file *file = open_at_recorded_path(object, recorded_path)
					?: open_through_process(object, recorded_path);

	if (file && object->dso.build_id.size && !object->dsos->options.symfs &&
	    may_have_replaced_mapped(object, &file->stamp))
		object->suspicion = SUSPECT_LATE_ID;
	return file;
}

static void list_user_files(struct object *object)
{
	g_autofree char *path = g_strdup(object->dso.origin.path);
	g_autofree char *directory = g_path_get_dirname(path);
	struct elf_file *own;

	/* What took a deleted file's place is of use only if its build id can be checked. */
	if (g_str_has_suffix(path, DELETED) && object->wanted_id.size)
		path[strlen(path) - strlen(DELETED)] = '\0';
	own = open_own(object, path);
	if (own)
		add_debuglink(object, own, directory);
	add_cached(object);
	add_by_path(object, FROM_FEDORA_PATH, OBJECT_PATH(object, DEBUG_ROOT, path, ".debug"));
	add_by_path(object, FROM_UBUNTU_PATH, OBJECT_PATH(object, DEBUG_ROOT, path));
	add_by_build_id(object, own ? &own->build_id : &object->wanted_id);
	add_opened(object, FROM_OBJECT, own);
	add_by_path(object, FROM_OPENEMBEDDED_PATH,
		    OBJECT_PATH(object, directory, "/.debug", strrchr(path, '/')));
	if (g_str_has_prefix(path, "/usr/lib/"))
		add_by_path(object, FROM_UBUNTU_UNMERGED_PATH,
			    OBJECT_PATH(object, DEBUG_ROOT, path + strlen("/usr")));
	/* The debug package of a container's library may be installed outside it. */
	if (object->live_root && object->wanted_id.size)
		add(object, FROM_BUILD_ID_PATH,
		    build_id_path(DEBUG_ROOT, &object->wanted_id, ".debug"));
}

static void list_module_files(struct object *object)
{
	const char *path = object->dso.origin.path, *extension = g_strrstr(path, ".ko");
	struct elf_file *own = path[0] == '/' ? open_at_recorded_path(object, path) : NULL;

	add_cached(object);
	add_opened(object, source_of_module(path), own);
	if (path[0] == '/' && extension) {
		g_autofree char *stem = g_strndup(path, extension - path);

		add_by_path(object, FROM_FEDORA_PATH,
			    OBJECT_PATH(object, DEBUG_ROOT, stem, ".ko.debug"));
		add_by_path(object, FROM_UBUNTU_PATH, OBJECT_PATH(object, DEBUG_ROOT, stem, ".ko"));
	}
	add_by_build_id(object, &object->wanted_id);
}

static void list_kernel_files(struct object *object)
{
	static const char *const around_release[][2] = {
		{ "/boot/vmlinux-", "" },
		{ DEBUG_ROOT "/boot/vmlinux-", "" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ DEBUG_ROOT "/lib/modules/", "/vmlinux" },
		{ DEBUG_ROOT "/boot/vmlinux-", ".debug" },
	};
	const struct dsos *dsos = object->dsos;
	const char *release = dsos->recording->machine.os_release;

	if (dsos->options.vmlinux) {
		add(object, FROM_VMLINUX, g_strdup(dsos->options.vmlinux));
		return;
	}
	if (!object->wanted_id.size)
		return;
	add_cached(object);
	add(object, FROM_VMLINUX,
	    dsos->options.symfs ? ROOTED(dsos, "/vmlinux") : g_strdup("vmlinux"));
	add(object, FROM_VMLINUX, ROOTED(dsos, "/boot/vmlinux"));
	for (size_t i = 0; release && i < G_N_ELEMENTS(around_release); i++)
		add(object, FROM_VMLINUX,
		    ROOTED(dsos, around_release[i][0], release, around_release[i][1]));
	if (object->dso.long_name[0] == '/')
		add(object, FROM_VMLINUX, ROOTED(dsos, object->dso.long_name));
	add_by_build_id(object, &object->wanted_id);
}

static bool was_recorded_here(const struct recorded_machine *machine)
{
	struct utsname here;

	return !uname(&here) && !g_strcmp0(machine->hostname, here.nodename) &&
	       !g_strcmp0(machine->os_release, here.release);
}

static void list_vdso_files(struct object *object)
{
	add_cached(object);
	add_by_build_id(object, &object->wanted_id);
	if (object->wanted_id.size || was_recorded_here(&object->dsos->recording->machine))
		add_opened(object, FROM_OBJECT, verify(object, elf_file_of_vdso()));
}

static void list_files(struct object *object)
{
	enum dso_kind kind = object->dso.origin.kind;

	object->candidates = g_ptr_array_new_with_free_func(free_candidate);
	object->wanted_id = object->dso.build_id;
	if (kind == DSO_KERNEL)
		list_kernel_files(object);
	else if (kind == DSO_MODULE)
		list_module_files(object);
	else if (kind == DSO_VDSO)
		list_vdso_files(object);
	else if (dso_is_file(&object->dso))
		list_user_files(object);
	if (kind == DSO_KERNEL && object->dsos->options.vmlinux)
		return;
	add(object, FROM_BUILD_ID_PATH, NULL)->remote = DEBUGINFOD_DEBUG_FILE;
	add(object, FROM_CACHE, NULL)->remote = DEBUGINFOD_EXECUTABLE;
}

static void try_candidate(struct object *object, struct candidate *candidate)
{
	g_autofree char *fetched = NULL;
	const char *path = candidate->path;

	candidate->tried = true;
	if (!path)
		path = fetched = debuginfod_fetch(object->dsos->debuginfod, candidate->remote,
						  &object->wanted_id);
	if (path)
		candidate->file = verify(object, open_file(object, path));
}

struct elf_file *object_find_file(struct object *object, elf_test *test, bool remote,
				  enum symbol_source *source)
{
	if (!object->candidates)
		list_files(object);
	for (guint i = 0; i < object->candidates->len; i++) {
		struct candidate *candidate = object->candidates->pdata[i];

		if (remote != !candidate->path)
			continue;
		if (!candidate->tried)
			try_candidate(object, candidate);
		if (!candidate->file || !test(candidate->file))
			continue;
		if (source)
			*source = candidate->source;
		return candidate->file;
	}
	return NULL;
}

struct elf_file *object_find_anywhere(struct object *object, elf_test *test,
				      enum symbol_source *source)
{
	struct elf_file *file = object_find_file(object, test, false, source);

	return file ? file : object_find_file(object, test, true, source);
}

const char *object_rewritten_file(const struct object *object)
{
	for (guint i = 0; object->candidates && i < object->candidates->len; i++) {
		const struct candidate *candidate = object->candidates->pdata[i];
		const struct elf_file *file = candidate->file;

		if (file && file_was_rewritten(file->path, &file->stamp))
			return file->path;
	}
	return NULL;
}

/* Takes over @path, which may be NULL. */
static struct elf_file *open_build(char *path, const struct build_id *id)
{
	AUTO(elf_file_close) struct elf_file *file = path ? elf_file_open(path, false) : NULL;

	g_free(path);
	return file && build_id_matches(id, &file->build_id) ? g_steal_pointer(&file) : NULL;
}

/* A relative name starts from where the file really is, not from a link in .build-id. */
static char *path_beside(const struct elf_file *file, const char *name)
{
	g_autofree char *real = realpath(file->path, NULL);
	g_autofree char *directory = g_path_get_dirname(real ? real : file->path);

	return g_build_filename(directory, name, NULL);
}

/* .gnu_debugaltlink holds a path and a build id. */
struct elf_file *find_shared_debug_file(struct object *object, const struct elf_file *file)
{
	struct cursor link = elf_file_contents(file, ".gnu_debugaltlink");
	g_autofree char *name = cursor_text(&link, strnlen((const char *)link.at, link.left) + 1);
	struct build_id id = build_id_from_bytes(link.at, link.left);
	g_autofree char *path = NULL;
	struct elf_file *shared;

	if (!id.size)
		return NULL;
	path = name[0] == '/' ? OBJECT_PATH(object, name) : path_beside(file, name);
	shared = open_build(g_strdup(path), &id);
	if (!shared)
		shared = open_build(installed_debug_path(object, &id), &id);
	if (!shared)
		shared = open_build(
			debuginfod_fetch(object->dsos->debuginfod, DEBUGINFOD_DEBUG_FILE, &id),
			&id);
	if (!shared)
		object_set_debug_problem(
			object,
			"dwz moved part of it to %s, which is missing or of another build; put that file back",
			path);
	return shared;
}
