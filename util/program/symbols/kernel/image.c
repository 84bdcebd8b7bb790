/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/symbols/kernel/image.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "util/program/symbols/dso.h"

#define BTF_FOLDER "/sys/kernel/btf/"
/* It must fit in one attachment. The kernel's few larger functions hardly ever run. */
#define MAX_CODE_SIZE (MAX_ATTACHMENT_SIZE - sizeof(u64))

static void free_part(void *data)
{
	struct kernel_part *part = data;

	btf__free(part->types);
	g_byte_array_unref(part->saved_types);
	g_free(part);
}

struct kernel_image *kernel_image_new(void)
{
	struct kernel_image *image = g_new(struct kernel_image, 1);

	*image = (struct kernel_image){
		.symtab = ranges_new(),
		.parts = g_ptr_array_new_with_free_func(free_part),
		.cpu_offsets = g_array_new(false, false, sizeof(u64)),
		.code = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref),
		.names = g_string_chunk_new(1 << 16),
	};
	kernel_image_part(image, KERNEL_NAME);
	return image;
}

void kernel_image_free(struct kernel_image *image)
{
	g_clear_pointer(&image->memory, kernel_memory_close);
	g_array_unref(image->symtab);
	g_ptr_array_unref(image->parts);
	g_array_unref(image->cpu_offsets);
	g_hash_table_unref(image->code);
	g_string_chunk_free(image->names);
	g_free(image);
}

u32 kernel_image_part(struct kernel_image *image, const char *name)
{
	struct kernel_part *part;

	/* The symbols of one module come together, so the search starts with the latest. */
	for (guint i = image->parts->len; i--;) {
		if (!strcmp(((struct kernel_part *)image->parts->pdata[i])->name, name))
			return i;
	}
	if (image->parts->len == BIT(32 - KERNEL_PART_SHIFT))
		return image->parts->len - 1;
	part = g_new(struct kernel_part, 1);
	*part = (struct kernel_part){ g_string_chunk_insert(image->names, name),
				      .saved_types = g_byte_array_new() };
	g_ptr_array_add(image->parts, part);
	return image->parts->len - 1;
}

void kernel_image_index(struct kernel_image *image)
{
	ranges_index(image->symtab);
	image->per_cpu_start = UINT64_MAX;
	for (guint i = 0; i < image->symtab->len; i++) {
		const struct range *symbol = range_at(image->symtab, i);

		if (symbol->flags & SYMBOL_PER_CPU) {
			image->per_cpu_start = MIN(image->per_cpu_start, symbol->start);
			image->per_cpu_end = MAX(image->per_cpu_end, symbol->end);
		}
	}
	image->is_indexed = true;
}

const struct range *kernel_symbol_at(struct kernel_image *image, u64 address)
{
	if (!image->is_indexed)
		kernel_image_index(image);
	return symtab_find(image->symtab, address, 0);
}

const struct range *kernel_variable_at(struct kernel_image *image, u64 address, u32 *cpu)
{
	const struct range *symbol = kernel_symbol_at(image, address);

	*cpu = NOT_PER_CPU;
	if (symbol)
		return (symbol->flags & (SYMBOL_DATA | SYMBOL_PER_CPU)) == SYMBOL_DATA ? symbol
										       : NULL;
	for (*cpu = 0; *cpu < image->cpu_offsets->len; ++*cpu) {
		u64 original = address - g_array_index(image->cpu_offsets, u64, *cpu);

		symbol = original >= image->per_cpu_start && original < image->per_cpu_end
				 ? kernel_symbol_at(image, original)
				 : NULL;
		if (symbol && (symbol->flags & SYMBOL_PER_CPU))
			return symbol;
	}
	return NULL;
}

GBytes *kernel_code(struct kernel_image *image, const struct range *function)
{
	GBytes *code = g_hash_table_lookup(image->code, GSIZE_TO_POINTER(function->start));
	u64 size = function->end - function->start;
	g_autofree u8 *bytes = NULL;

	if (function->flags & SYMBOL_DATA || size > MAX_CODE_SIZE)
		return NULL;
	if (code || !image->memory)
		return code && g_bytes_get_size(code) == size ? code : NULL;
	bytes = g_malloc(size);
	if (!kernel_read(image, function->start, bytes, size))
		return NULL;
	code = g_bytes_new_take(g_steal_pointer(&bytes), size);
	g_hash_table_insert(image->code, GSIZE_TO_POINTER(function->start), code);
	return code;
}

/* A module's BTF continues the kernel's. */
static struct btf *read_running_types(struct kernel_image *image, const struct kernel_part *part)
{
	const struct kernel_part *kernel = image->parts->pdata[0];
	g_autofree char *path = NULL;

	if (part == kernel)
		return btf__parse_raw(BTF_FOLDER "vmlinux");
	path = g_strdup_printf(BTF_FOLDER "%.*s", (int)strlen(part->name) - 2, part->name + 1);
	return kernel->types ? btf__parse_raw_split(path, kernel->types) : NULL;
}

static void read_types(struct kernel_image *image, struct kernel_part *part)
{
	if (part->types_tried)
		return;
	part->types_tried = true;
	libbpf_set_print(NULL);
	if (image->memory)
		part->types = read_running_types(image, part);
	else if (part->saved_types->len)
		part->types = btf__new(part->saved_types->data, part->saved_types->len);
	if (part->types)
		btf__set_pointer_size(part->types, sizeof(u64));
}

const struct btf *kernel_types(struct kernel_image *image, struct kernel_part *part)
{
	read_types(image, image->parts->pdata[0]);
	read_types(image, part);
	return part->types;
}
