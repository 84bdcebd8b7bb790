/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Instructions as GNU's or LLVM's objdump prints them. */
#pragma once

#include "util/program/session.h"
#include "util/program/symbols/dso.h"

struct annotate_options {
	const char *objdump; /* --objdump; NULL for the one in PATH */
	const char *style;   /* -M; or NULL */
};

struct objdump_range {
	const char *path;
	u64 start, end; /* link addresses */
};

/* Runs it without a shell, and returns what it printed. @progress can stop it. */
char *objdump_run(const struct annotate_options *options, const struct objdump_range *range,
		  struct progress progress, GError **error);

struct objdump_instruction {
	u64 address;
	char *text; /* escaped, and the caller's to free */
	bool has_branch;
	u64 branch; /* the address that it jumps to or calls */
};

/* False if @line, of objdump's output, holds no instruction. */
bool objdump_parse(const char *line, struct objdump_instruction *instruction);

/*
 * A file in memory that holds the module @elf, unpacked and at our link addresses. objdump cannot
 * read a compressed module, and would find all of a module's sections at 0.
 */
struct module_copy {
	int fd;
	char *path;
};

struct module_copy *module_copy_new(Elf *elf, GError **error);
void module_copy_free(struct module_copy *copy);
DEFINE_AUTO(struct module_copy, module_copy_free)
