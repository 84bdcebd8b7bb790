/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a kernel's image adds to the objects of a recording: the kernel itself, and its modules. */
#pragma once

#include "util/perfdata/attachments.h"
#include "util/program/symbols/dsos.h"

/* Takes an attachment for which kernel_image_takes(), before any object of the kernel is used. */
void dsos_add_to_kernel(struct dsos *dsos, const struct attachment *attachment);

/* The kernel itself; NULL if the recording has no map of it. */
struct dso *dsos_kernel(const struct dsos *dsos);

/*
 * What is added to the address of a per-CPU variable on each CPU (u64); empty or NULL if unknown.
 */
const GArray *dsos_cpu_offsets(struct dsos *dsos);

/* A variable of the kernel or of a module. */
struct kernel_data {
	struct dso *dso;
	u64 link_address;
	bool is_per_cpu;
	u32 cpu;
};

/* False unless the image has a variable at the run-time @address. */
bool dsos_find_kernel_data(struct dsos *dsos, u64 address, struct kernel_data *data);

/* The rest is for util/program/symbols. */

struct object;
struct elf_file;

/* Gives @object the symbols that the recording saved for it. False if there are none. */
bool kernel_object_load(struct object *object);

/* The function at the link address @address, as it ran. False if that is not known. */
bool kernel_object_code(struct object *object, u64 address, struct code_bytes *code);

/* The per-CPU variable at a link address, of which perf's reading of kallsyms knows none. */
const struct range *kernel_object_per_cpu(struct object *object, u64 address);

/* Its BTF as DWARF, or NULL. */
struct elf_file *kernel_object_types(struct object *object);
