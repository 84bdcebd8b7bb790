/* SPDX-License-Identifier: GPL-2.0-or-later */
/* objdump cannot read a compressed module, and would find all of a module's sections at 0. */
#pragma once

#include "util/program/symbols/dso.h"

/* A file in memory that holds the module @elf, unpacked and at our link addresses. */
struct module_copy {
	int fd;
	char *path;
};

struct module_copy *module_copy_new(Elf *elf, GError **error);
void module_copy_free(struct module_copy *copy);
DEFINE_AUTO(struct module_copy, module_copy_free)
