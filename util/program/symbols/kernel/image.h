/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A kernel as it ran: its symbols, its patched code, its types and its per-CPU areas. The image is
 * either of the running kernel, or holds the parts of one that a recording saved. Its addresses are
 * run-time addresses. Nothing here is thread-safe.
 */
#pragma once

#include "util/arch/function.h"
#include "util/perfdata/attachments.h"
#include "util/program/symbols/symtab.h"

/* The kernel itself, or a module. */
struct kernel_part {
	const char *name; /* KERNEL_NAME, or such as "[ext4]" */

	/* Private. */
	GByteArray *saved_types;
	struct btf *types;
	bool types_tried;
};

struct kernel_image {
	/* All are sized. The flags from KERNEL_PART_SHIFT on have the index of its part. */
	GArray *symtab;
	GPtrArray *parts;    /* the kernel's is the first */
	GArray *cpu_offsets; /* u64, by CPU: what is added to the address of a per-CPU symbol */

	/* Private. */
	GHashTable *code; /* address of a function -> GBytes */
	GStringChunk *names;
	struct kernel_memory *memory; /* NULL unless it is running */
	bool is_indexed;
	u64 per_cpu_start, per_cpu_end; /* of all such symbols */
};

#define KERNEL_PART_SHIFT 16
#define NOT_PER_CPU UINT32_MAX

struct kernel_image *kernel_image_new(void);
void kernel_image_free(struct kernel_image *image);
DEFINE_AUTO(struct kernel_image, kernel_image_free)

/* The index of the part of this @name, which is added if it is new. */
u32 kernel_image_part(struct kernel_image *image, const char *name);

static inline struct kernel_part *kernel_part_of(const struct kernel_image *image,
						 const struct range *symbol)
{
	return image->parts->pdata[symbol->flags >> KERNEL_PART_SHIFT];
}

/* After this no symbol may be added. The first search does it, if nobody has. */
void kernel_image_index(struct kernel_image *image);

/* The symbol that holds @address, or NULL. */
const struct range *kernel_symbol_at(struct kernel_image *image, u64 address);

/*
 * The same for a variable, or for the copy of one that belongs to @cpu. Else that is NOT_PER_CPU.
 */
const struct range *kernel_variable_at(struct kernel_image *image, u64 address, u32 *cpu);

/* The bytes of @function, or NULL. A running kernel's are read once. */
GBytes *kernel_code(struct kernel_image *image, const struct range *function);

/* Its BTF, or NULL. */
const struct btf *kernel_types(struct kernel_image *image, struct kernel_part *part);

/* ---- saved.c: the image in a recording ---- */

/* Whether attachments of this @kind are parts of an image. */
bool kernel_image_takes(enum attachment_kind kind);
void kernel_image_take(struct kernel_image *image, enum attachment_kind kind, struct cursor data);

/* These make the data of those. Symbols and offsets can follow each other in one attachment. */
void put_kernel_symbol(struct bytes *out, const struct kernel_image *image,
		       const struct range *symbol);
/* Without @code, it takes back what was stored. */
void put_kernel_code(struct bytes *out, u64 address, GBytes *code);
/* Each piece continues the last one of its @part. */
void put_kernel_types(struct bytes *out, const struct kernel_part *part, const u8 *piece, u32 size);

/* ---- running.c ---- */

/* NULL if its memory cannot be read. The error then names the cause, and what would help. */
struct kernel_image *kernel_image_of_running(GError **error);

/* Reads the memory of a running kernel. False unless all @size bytes were read. */
bool kernel_read(const struct kernel_image *image, u64 address, void *buffer, size_t size);

/* The same for the start of its variable of this @name. */
bool kernel_read_variable(const struct kernel_image *image, const char *name, void *buffer,
			  size_t size);

void kernel_memory_close(struct kernel_memory *memory);
