/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where an object's files may be, in perf's order, and the proof that one is the right build. */
#pragma once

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
