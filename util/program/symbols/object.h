/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The private side of a dso and of their set. What is optional here is filled in on first use. */
#pragma once

#include "util/program/symbols/dsos.h"
#include "util/program/symbols/formats/elf-file.h"
#include "util/program/symbols/formats/symbol-list.h"

/* Where symbols came from. The values are the letters of `perf report -v`. */
enum symbol_source {
	FROM_NOWHERE = '!',
	FROM_KALLSYMS = 'k',
	FROM_VMLINUX = 'v',
	FROM_JIT_MAP = 'j',
	FROM_DEBUGLINK = 'l',
	FROM_CACHE = 'B',
	FROM_CACHED_DEBUG_FILE = 'D',
	FROM_FEDORA_PATH = 'f',
	FROM_UBUNTU_PATH = 'u',
	FROM_UBUNTU_UNMERGED_PATH = 'x',
	FROM_OPENEMBEDDED_PATH = 'o',
	FROM_BUILD_ID_PATH = 'b',
	FROM_MINI_DEBUG_INFO = 'n',
	FROM_OBJECT = 'd',
	FROM_MODULE = 'K',
	FROM_PACKED_MODULE = 'm',
};

/* In order of preference. */
enum kallsyms_place {
	KALLSYMS_OPTION,
	KALLSYMS_IN_RECORDING,
	KALLSYMS_CACHED,
	KALLSYMS_RUNNING,
	NR_KALLSYMS_PLACES,
};

struct dsos {
	const struct recording *recording;
	struct symbol_options options;
	GHashTable *by_origin;
	GPtrArray *objects;	  /* in order of creation */
	GHashTable *recorded_ids; /* path, or name of a module -> its place in the table, from 1 */
	guint nr_recorded_ids;
	GHashTable *ended_processes; /* the pids of those that exited during the recording */
	GStringChunk *strings;
	GPtrArray *caches; /* the build-id cache directories */
	struct build_id kernel_id;

	struct symbol_list *kallsyms[NR_KALLSYMS_PLACES];
	bool kallsyms_tried[NR_KALLSYMS_PLACES];
	struct debuginfod *debuginfod;
	struct saved_code *saved_code; /* NULL if the recording has none */
	struct kernel_image *kernel;   /* see kernel/objects.c; or NULL */
	bool kernel_tried, has_saved_kernel;
};

/* @size offsets from @offset on are at the link addresses from @address on. */
struct segment {
	u64 offset, address, size;
	const u8 *bytes;
	u64 nr_bytes; /* those in the file: fewer than @size if it ends in .bss */
	bool is_data; /* known not to be executable */
};

/* Why the file at an object's own path is not in use. */
enum refusal {
	REFUSED_NOTHING,
	REFUSED_FORBIDDEN, /* the user may not read it */
	REFUSED_CHANGED,   /* these two: as in enum identity */
	REFUSED_FOREIGN,
	REFUSED_EARLIER_PROCESS, /* these two: a JIT map of another process with its pid */
	REFUSED_LATER_PROCESS,
};

/* Why a file that is in use may yet be the wrong one. */
enum suspicion {
	SUSPECT_NOTHING,
	SUSPECT_UNCHECKED, /* the recording has no build id, and nothing else settles it */
	SUSPECT_LATE_ID,   /* see may_have_replaced_mapped() */
};

struct object {
	struct dso dso;
	struct dsos *dsos;
	GArray *mappers;	 /* s32: the first processes that mapped it; or NULL */
	u64 process_start;	 /* see dso_add_mapper() */
	bool kernel_saw_mapping; /* perf did not make all its records up from /proc */

	/* saved-code.c */
	struct piece *piece;   /* the generated code that it stands for; or NULL */
	bool runtime_was_read; /* the recorder gave names to pieces of this DSO_JIT */

	/* search/ */
	GPtrArray *candidates;
	struct build_id wanted_id;
	const char *other_build; /* the escaped path of a file that was refused for its build id */
	const char *unmapped;	 /* the same of one that could not be mapped */
	enum refusal refusal;
	enum suspicion suspicion;
	const char *package; /* see dso_package(); empty if there is none, NULL until asked for */
	char *live_root;     /* "/proc/PID/root" if its file was found only there */

	/* load.c */
	bool loaded, stripped;
	enum symbol_source source;
	struct elf_file *code;	     /* NULL if not found */
	const struct elf_file *full; /* has the .symtab in use, or is NULL; never a module */
	struct elf_file *mini;	     /* unpacked MiniDebugInfo */
	struct symbol_list *jit;     /* a DSO_JIT's map */
	GArray *symtab, *stubs;	     /* by link address; never NULL once loaded */
	GArray *segments;

	/* dso.c */
	bool asked, missed;  /* for the name of some place; and had none */
	GHashTable *symbols; /* struct range -> struct symbol */
	GHashTable *decoded; /* link address -> struct decoded_function */
	GArray *unwind_ranges, *got;

	/* problems.c */
	bool lack_noted, suspicion_noted;

	/* debug-info.c */
	struct debug_info *debug_info;
	GArray *function_files;
	const char *debug_problem; /* why some of its DWARF is not read, and the remedy */
};

static inline struct object *object_of(struct dso *dso)
{
	return (struct object *)dso;
}

static inline const char *path_last_part(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static inline enum symbol_source source_of_module(const char *path)
{
	return strstr(path_last_part(path), ".ko.") ? FROM_PACKED_MODULE : FROM_MODULE;
}

/* A path of the recorded machine, joined from the parts. Free it. */
#define ROOTED(dsos, ...) \
	g_strconcat((dsos)->options.symfs ? (dsos)->options.symfs : "", __VA_ARGS__, NULL)

/* The same in the file system that the object's own file was found in. */
#define OBJECT_PATH(object, ...) \
	g_strconcat((object)->live_root ?: (object)->dsos->options.symfs ?: "", __VA_ARGS__, NULL)

/* Sets object->debug_problem, unless it has one. */
void object_set_debug_problem(struct object *object, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* An escaped copy of @raw that lasts as long as @dsos. */
const char *dsos_escape(struct dsos *dsos, const char *raw);

/* Finds the object's symbols and segments, once. */
struct object *object_load(struct dso *dso);
void object_unload(struct object *object);
