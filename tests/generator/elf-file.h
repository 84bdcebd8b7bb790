/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ELF files: reading them, making them, and caching them. */
#pragma once

#include <elf.h>

#include "tests/generator/internal.h"

struct gen_symbol {
	char *name;
	u64 address;
};

struct gen_object {
	bool is_fixed; /* not position-independent */
	struct build_id build_id;
	GArray *segments; /* Elf64_Phdr */
	GArray *symbols;  /* struct gen_symbol, source lines among them */
	u64 defined_at;	  /* the base for which gen->symbols has them, or GEN_NONE */
};

/* The file at @path, read once; it lasts as long as @gen. */
struct gen_object *object_read(struct gen *gen, const char *path);

struct build_id build_id_of_symbols(char *const *symbols);
/* The size of a variable written NAME:SIZE, or 0 for a function. The caller frees @name. */
u64 split_symbol(const char *symbol, char **name);
/* Links @symbols into a file with code from @text, and variables DATA_DISTANCE after it. */
void assemble(const char *path, const char *source_name, char *const *symbols, u64 text);
#define DATA_DISTANCE 0x1000000

/* Makes the cache's entry for an object, and returns the path of @file in it. */
char *cache_path(const struct gen *gen, const char *name, const struct build_id *id,
		 const char *file);
void write_file(const char *path, const char *content, size_t size);
