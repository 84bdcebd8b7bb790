/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Programs and kernels in a recording, and their symbols as names for addresses. */
#pragma once

#include "tests/generator/writer.h"

#define GEN_LOAD_BASE UINT64_C(0x55d000000000)
#define GEN_KERNEL_TEXT UINT64_C(0xffffffff81000000)
/* Made-up functions are this long, and start a new source line every 16 bytes. */
#define GEN_FUNCTION_SIZE 256

struct gen_load {
	const char *path;
	const char *name;      /* the path that the recording gives; NULL: @path, made absolute */
	u64 base;	       /* of a position-independent file; 0: GEN_LOAD_BASE */
	bool cache;	       /* copy the file into the build-id cache */
	bool no_build_id;      /* leave it out of the header */
	bool build_id_in_mmap; /* as --buildid-mmap does */
};

struct gen_kernel_options {
	u64 slide;	     /* how far the kernel ran from where its symbols say (KASLR) */
	bool no_cache;	     /* leave its kallsyms out of the build-id cache */
	bool cache_vmlinux;  /* put a vmlinux there too */
	const char *vmlinux; /* or write one to this path */
};

void gen_define(struct gen *gen, const char *name, u64 address);
/* The address of a symbol, or of a source line written FILE:LINE; the last definition counts. */
bool gen_lookup(const struct gen *gen, const char *name, u64 *address);

/* Maps an ELF file's segments and .bss into @task, and defines its symbols and source lines. */
void gen_load(struct gen *gen, struct gen_origin task, const struct gen_load *load);

/*
 * Assembles an ELF file whose addresses do not depend on the compiler. Each of @symbols is a
 * function, or a variable written NAME:SIZE. Function n, from 1, starts at line 100 * n of NAME.c,
 * where NAME is the file's. The build id follows from @symbols.
 */
void gen_program(const char *path, char *const *symbols);

/* Maps a kernel with @symbols, as for gen_program(), after _text; defines them. */
void gen_kernel(struct gen *gen, char *const *symbols, const struct gen_kernel_options *options);
/* Maps a module of that kernel, from the file at @path if it is not NULL. */
void gen_module(struct gen *gen, const char *name, char *const *symbols, const char *path);
