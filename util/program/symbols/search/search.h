/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where an object's files may be, and the proof that one is the right build. */
#pragma once

#include "util/program/symbols/formats/dwarf-file.h"
#include "util/program/symbols/object.h"

typedef bool elf_test(const struct elf_file *file);

/*
 * The first file of the object's build that passes @test, or NULL. It looks on this machine, or if
 * @remote asks the debuginfod servers. The object owns the file. @source may be NULL.
 */
struct elf_file *object_find_file(struct object *object, elf_test *test, bool remote,
				  enum symbol_source *source);

/* The same on this machine, and then on the servers. */
struct elf_file *object_find_anywhere(struct object *object, elf_test *test,
				      enum symbol_source *source);

/* The path of one of the object's files that was written to after it was opened; or NULL. */
const char *object_rewritten_file(const struct object *object);

/* The file that dwz moved part of @file's DWARF to, or NULL. The caller closes it. */
struct elf_file *find_shared_debug_file(struct object *object, const struct elf_file *file);

/* The folders "/proc/PID" (char *) of the processes that mapped @object and still run. */
GPtrArray *live_mappers(const struct object *object);

/* By the wall clock: when this machine booted, and when that @process started; 0 if it is gone. */
s64 live_boot_time(void);
s64 live_start_time(const char *process);

/* Where the process of the folder @process writes its JIT map, as we can reach it; or NULL. */
char *live_jit_map_path(const char *process);

/* The kallsyms from @place; NULL if there is none that belongs to the recorded kernel. */
const struct symbol_list *find_kallsyms(struct dsos *dsos, enum kallsyms_place place);

/* The map that the runtime of a DSO_JIT wrote, or NULL. The caller frees it. */
struct symbol_list *find_jit_map(struct object *object);

/* Leads libdw to the split units of @opened, which is the DWARF of the object's @file. */
void split_dwarf_locate(struct object *object, const struct elf_file *file,
			struct dwarf_file *opened);

/* Makes the file that @skeleton's unit should have come from the object's debug problem. */
void split_dwarf_blame(struct object *object, Dwarf_Die *skeleton);

enum identity {
	IDENTITY_SAME,
	IDENTITY_LIKELY,  /* nothing speaks against it, but too little could be compared */
	IDENTITY_CHANGED, /* it is another file, or was written to after the recording */
	IDENTITY_FOREIGN, /* the recording is from another machine */
};

enum identity identity_of(const struct object *object, const struct file_stamp *file);

/*
 * perf reads the build ids in its table when it has finished, from whatever is at each path by
 * then. Whether @file, which has that id, may have taken the mapped file's place before that.
 */
bool may_have_replaced_mapped(const struct object *object, const struct file_stamp *file);

/* False if the recording does not say: an unfinished one is most likely read where it was made. */
bool recorded_elsewhere(const struct dsos *dsos);

/* Whether this machine runs the kernel with the build @id. */
bool is_running_kernel(const struct build_id *id);
