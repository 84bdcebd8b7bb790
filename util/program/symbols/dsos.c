/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/symbols/dsos.h"

#include <linux/perf_event.h>

#include "util/base/text.h"
#include "util/program/symbols/kernel/image.h"
#include "util/program/symbols/object.h"
#include "util/program/symbols/saved-code.h"
#include "util/program/symbols/search/debuginfod.h"

/* The first are the likeliest to outlive the recording: those that ran before it began. */
#define MAX_MAPPERS 64
/*
 * In dsos->recorded_ids: several builds had this path, and the table does not say which was where.
 */
#define SEVERAL_BUILDS G_MAXUINT

const char *dsos_escape(struct dsos *dsos, const char *raw)
{
	g_autofree char *escaped = text_escape(raw);

	return g_string_chunk_insert_const(dsos->strings, escaped);
}

void object_set_debug_problem(struct object *object, const char *format, ...)
{
	g_autofree char *problem = NULL;
	va_list args;

	if (object->debug_problem)
		return;
	va_start(args, format);
	problem = text_escape_vprintf(format, args);
	va_end(args);
	object->debug_problem = g_string_chunk_insert(object->dsos->strings, problem);
}

/* "[snd_hda]" for ".../snd-hda.ko.xz", as the kernel spells it. NULL if @path is no module's. */
static char *module_name(const char *path)
{
	static const char *const extensions[] = { ".ko", ".ko.gz", ".ko.xz", ".ko.zst" };
	const char *name = path_last_part(path);

	if (name[0] == '[')
		return g_str_has_prefix(name, KERNEL_NAME) ? NULL : g_strdup(name);
	for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++) {
		int length = (int)strlen(name) - (int)strlen(extensions[i]);

		if (g_str_has_suffix(name, extensions[i]))
			return g_strdelimit(g_strdup_printf("[%.*s]", length, name), "-", '_');
	}
	return NULL;
}

/* What the recording's table of build ids knows an object by. */
static char *table_key(const char *path, bool in_kernel)
{
	char *module = in_kernel ? module_name(path) : NULL;

	return module ? module : g_strdup(in_kernel ? KERNEL_NAME : path);
}

static const struct recorded_build_id *recorded_id(const struct dsos *dsos, guint number)
{
	if (!number || number == SEVERAL_BUILDS)
		return NULL;
	return &g_array_index(dsos->recording->machine.build_ids, struct recorded_build_id,
			      number - 1);
}

static void index_recorded_id(struct dsos *dsos, guint number)
{
	const struct recorded_build_id *entry = recorded_id(dsos, number);
	bool in_kernel = entry->mode == PERF_RECORD_MISC_KERNEL;
	char *key = table_key(entry->path, in_kernel);
	guint earlier = GPOINTER_TO_UINT(g_hash_table_lookup(dsos->recorded_ids, key));
	const struct recorded_build_id *other = recorded_id(dsos, earlier);

	if (earlier && !in_kernel && (!other || !build_id_matches(&other->id, &entry->id)))
		number = SEVERAL_BUILDS;
	g_hash_table_insert(dsos->recorded_ids, key, GUINT_TO_POINTER(number));
}

static const struct recorded_build_id *find_recorded_id(struct dsos *dsos,
							const struct dso_origin *origin)
{
	g_autofree char *key =
		table_key(origin->path, origin->kind == DSO_KERNEL || origin->kind == DSO_MODULE);

	/* A pipe delivers its build ids among the records, so the table may have grown. */
	while (dsos->nr_recorded_ids < dsos->recording->machine.build_ids->len) {
		if (recorded_id(dsos, ++dsos->nr_recorded_ids)->mode !=
		    PERF_RECORD_MISC_GUEST_KERNEL)
			index_recorded_id(dsos, dsos->nr_recorded_ids);
	}
	return recorded_id(dsos, GPOINTER_TO_UINT(g_hash_table_lookup(dsos->recorded_ids, key)));
}

static guint hash_origin(const void *key)
{
	const struct dso_origin *origin = key;
	guint hash = g_str_hash(origin->path) + (guint)origin->inode + (guint)origin->generation +
		     (guint)(origin->address >> 12);

	for (unsigned int i = 0; i < origin->build_id.size; i++)
		hash = hash * 31 + origin->build_id.bytes[i];
	return hash;
}

static gboolean origins_equal(const void *first, const void *second)
{
	const struct dso_origin *a = first, *b = second;

	return a->kind == b->kind && a->major == b->major && a->minor == b->minor &&
	       a->inode == b->inode && a->generation == b->generation && a->address == b->address &&
	       a->build_id.size == b->build_id.size &&
	       !memcmp(a->build_id.bytes, b->build_id.bytes, a->build_id.size) &&
	       !strcmp(a->path, b->path) && !g_strcmp0(a->anchor, b->anchor);
}

static void free_object(void *object)
{
	object_unload(object);
	g_free(object);
}

static GPtrArray *list_caches(const struct symbol_options *options)
{
	GPtrArray *caches = g_ptr_array_new_with_free_func(g_free);
	const char *chosen = g_getenv("PERF_BUILDID_DIR"), *home = g_getenv("HOME");

	if (options->symfs)
		g_ptr_array_add(caches, g_build_filename(options->symfs, ".debug", NULL));
	if (chosen && *chosen)
		g_ptr_array_add(caches, g_strdup(chosen));
	else
		g_ptr_array_add(caches, g_build_filename(home ? home : ".", ".debug", NULL));
	return caches;
}

static const char *unless_empty(const char *path)
{
	return path && *path ? path : NULL;
}

struct dsos *dsos_new(const struct recording *recording, const struct symbol_options *options)
{
	struct dsos *dsos = g_new0(struct dsos, 1);

	dsos->recording = recording;
	dsos->options = (struct symbol_options){ .vmlinux = unless_empty(options->vmlinux),
						 .kallsyms = unless_empty(options->kallsyms),
						 .symfs = unless_empty(options->symfs) };
	dsos->by_origin = g_hash_table_new(hash_origin, origins_equal);
	dsos->objects = g_ptr_array_new_with_free_func(free_object);
	dsos->recorded_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	dsos->ended_processes = g_hash_table_new(NULL, NULL);
	dsos->strings = g_string_chunk_new(4096);
	dsos->caches = list_caches(&dsos->options);
	dsos->debuginfod = debuginfod_new();
	return dsos;
}

void dsos_free(struct dsos *dsos)
{
	g_hash_table_unref(dsos->by_origin);
	g_ptr_array_unref(dsos->objects);
	g_hash_table_unref(dsos->recorded_ids);
	g_hash_table_unref(dsos->ended_processes);
	g_string_chunk_free(dsos->strings);
	g_ptr_array_unref(dsos->caches);
	for (enum kallsyms_place place = 0; place < NR_KALLSYMS_PLACES; place++)
		g_clear_pointer(&dsos->kallsyms[place], symbol_list_free);
	debuginfod_free(dsos->debuginfod);
	g_clear_pointer(&dsos->saved_code, saved_code_free);
	g_clear_pointer(&dsos->kernel, kernel_image_free);
	g_free(dsos);
}

static char *short_name(enum dso_kind kind, const char *path)
{
	const char *name = path_last_part(path);
	char *module = kind == DSO_MODULE ? module_name(path) : NULL;

	if (module)
		return module;
	if (kind == DSO_KERNEL && strstr(path, "vmlinux"))
		return g_strdup("[kernel.vmlinux]");
	if (kind == DSO_JIT && g_str_has_prefix(name, "perf-"))
		return g_strdup_printf("[JIT] tid %" PRId64,
				       (s64)g_ascii_strtoll(name + strlen("perf-"), NULL, 10));
	return g_strdup(name);
}

static struct object *new_object(struct dsos *dsos, const struct dso_origin *origin)
{
	const struct recorded_build_id *recorded = find_recorded_id(dsos, origin);
	/* The table has the path of the vmlinux, if the recorder found one. */
	const char *path = origin->kind == DSO_KERNEL && recorded ? recorded->path : origin->path;
	g_autofree char *name = short_name(origin->kind, path);
	struct object *object = g_new0(struct object, 1);
	struct dso *dso = &object->dso;

	object->dsos = dsos;
	dso->origin = *origin;
	dso->origin.path = g_string_chunk_insert_const(dsos->strings, origin->path);
	if (origin->anchor)
		dso->origin.anchor = g_string_chunk_insert_const(dsos->strings, origin->anchor);
	dso->name = dsos_escape(dsos, name);
	dso->long_name = dsos_escape(dsos, path);
	dso->build_id = origin->build_id.size || !recorded ? origin->build_id : recorded->id;
	if (origin->kind == DSO_KERNEL && dso->build_id.size)
		dsos->kernel_id = dso->build_id;
	return object;
}

struct dso *dsos_get(struct dsos *dsos, const struct dso_origin *origin)
{
	struct object *object = g_hash_table_lookup(dsos->by_origin, origin);

	if (!object) {
		object = new_object(dsos, origin);
		g_hash_table_insert(dsos->by_origin, &object->dso.origin, object);
		g_ptr_array_add(dsos->objects, object);
	}
	return &object->dso;
}

void dso_add_mapper(struct dso *dso, s32 pid, u64 time, u64 exec_time)
{
	struct object *object = object_of(dso);
	GArray *mappers = object->mappers;

	/* The records that perf makes up have no time, and in old versions a garbage generation. */
	object->kernel_saw_mapping |= time != 0;
	if (!mappers) {
		mappers = object->mappers = g_array_new(false, false, sizeof(pid));
		object->process_start = exec_time;
	}
	if (!mappers->len ||
	    (mappers->len < MAX_MAPPERS && g_array_index(mappers, s32, mappers->len - 1) != pid))
		g_array_append_val(mappers, pid);
}

void dsos_end_process(struct dsos *dsos, s32 pid)
{
	g_hash_table_add(dsos->ended_processes, GINT_TO_POINTER(pid));
}
