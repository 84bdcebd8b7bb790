/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An object that a recording maps, and the names of places in it. Files are opened on first
 * use. Nothing here is thread-safe, but the public fields of a dso never change.
 *
 * A place in an object is an offset, as map_offset() gives it: the file offset in a user object,
 * the distance from its start in a module or a kernel-made function, and the run-time address in
 * the kernel and in JIT code. A link address is one that the object's ELF file and DWARF use.
 */
#pragma once

#include <libelf.h>

#include "util/arch/function.h"
#include "util/perfdata/recording.h"

#define KERNEL_NAME "[kernel.kallsyms]"

enum dso_kind {
	DSO_USER, /* any mapped file, and memory such as //anon, [heap] and [stack] */
	DSO_VDSO,
	DSO_JIT, /* executable anonymous memory; its path is /tmp/perf-PID.map */
	DSO_KERNEL,
	DSO_MODULE,
	DSO_KERNEL_SYMBOL, /* a function that the kernel made (BPF, ftrace), named by its path */
};

/* What the record of a mapping says of its object. */
struct dso_origin {
	enum dso_kind kind;
	const char *path; /* not escaped; KERNEL_NAME for the kernel */
	struct build_id build_id;
	u32 major, minor;
	u64 inode, generation;

	/* DSO_KERNEL: the symbol ("_text") that was at @address. The two undo KASLR. */
	const char *anchor;
	/* That, or where a DSO_MODULE was loaded; 0 if unknown. */
	u64 address;
};

struct dso {
	struct dso_origin origin;
	const char *name;	  /* as perf shows it: "libc.so.6", "[ext4]", "[JIT] tid 7" */
	const char *long_name;	  /* the path; both are escaped */
	struct build_id build_id; /* the origin's, or else from the recording's table */
	void *held; /* for the recorder, which holds on to files while they are mapped */
};

struct symbol {
	const struct dso *dso;
	const char *name;  /* demangled and escaped, as perf shows it: "queue::push(int)" */
	const char *brief; /* the same without parameters or version: "queue::push" */
	u64 start, end;	   /* offsets */
	bool is_data;	   /* STT_OBJECT */
};

/* Whether it stands for a user's file, and not for memory such as [heap] or //anon. */
static inline bool dso_is_file(const struct dso *dso)
{
	const char *path = dso->origin.path;

	return dso->origin.kind == DSO_USER && path[0] == '/' && path[1] != '/';
}

/* Whether it is the kernel itself, or a module. */
static inline bool dso_is_kernel(const struct dso *dso)
{
	return dso->origin.kind == DSO_KERNEL || dso->origin.kind == DSO_MODULE;
}

/* The symbol that holds @offset, or NULL. One symbol is always the same pointer. */
const struct symbol *dso_find_symbol(struct dso *dso, u64 offset);

/*
 * The variable (.bss included) that holds the link address @address, or NULL. Sets @start to its
 * link address; its size is end - start. Of kallsyms, which has no sizes, the nearest one before.
 */
const struct symbol *dso_find_variable(struct dso *dso, u64 address, u64 *start);

/* The link addresses (u64) of the functions whose raw names start with @prefix. */
GArray *dso_functions_with_prefix(struct dso *dso, const char *prefix);

/* The raw name of the variable whose address is put at the link address @slot; or NULL. */
const char *dso_imported_variable(struct dso *dso, u64 slot);
/* The same for a function. */
const char *dso_imported_function(struct dso *dso, u64 slot);

/* The same for a variable of its own, whose link address goes to @address. */
bool dso_own_address_at(struct dso *dso, u64 slot, u64 *address);

/* The link addresses of the function that holds @address, from a sized symbol or .eh_frame. */
bool dso_function_bounds(struct dso *dso, u64 address, u64 *start, u64 *end);

/* Whether the code that starts at the link address @address serves as several functions. */
bool dso_is_folded(struct dso *dso, u64 address);

/* The offsets from the object's first function to the end of its last symbol; false if none. */
bool dso_symbol_range(struct dso *dso, u64 *start, u64 *end);

/* The letter by which `perf report -v` says where the symbols came from. */
char dso_symbol_source(struct dso *dso);

/* The object's name under -v: long_name, but the path of the vmlinux if one is in use. */
const char *dso_verbose_name(struct dso *dso);

/* Between offsets and link addresses. False if unknown. */
bool dso_link_address(struct dso *dso, u64 offset, u64 *address);
bool dso_offset(struct dso *dso, u64 address, u64 *offset);

/*
 * The link address of the first byte of a map of the object's code, which is at @offset. That byte
 * may belong to the segment before: lld and mold do not start segments on pages of their own.
 */
bool dso_code_map_address(struct dso *dso, u64 offset, u64 *address);

/* The file with the object's code, and its path; NULL if not found. */
Elf *dso_elf(struct dso *dso);
const char *dso_elf_path(struct dso *dso);

/* When that file was written, as nanoseconds_of() gives it; 0 if unknown. */
s64 dso_build_time(struct dso *dso);

/* The file with its .symtab, which may be a debug file; or NULL. */
Elf *dso_symtab_elf(struct dso *dso);

/* The Debian package on this machine that its file belongs to, escaped; or NULL. */
const char *dso_package(struct dso *dso);

/* Code without known functions is saved in blocks, each with a CODE_MARGIN on both sides. */
#define CODE_BLOCK UINT64_C(1024)

/*
 * The function that holds the link address @address, by the object's symbols or its unwind table;
 * or else an excerpt. The code is the file's, or as the recording saved it. NULL if it is missing,
 * or for a CPU without a decoder. The result lasts as long as @dso.
 */
const struct decoded_function *dso_decode(struct dso *dso, u64 address);

/* The object's bytes from the link address @address to the end of its segment, or NULL. */
const u8 *dso_bytes(struct dso *dso, u64 address, size_t *size);

/* Whether a constant in the code that dso_decode() gives may be a link address. */
bool dso_code_is_absolute(struct dso *dso);
