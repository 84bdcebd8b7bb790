/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A kernel's image in the attachments of a recording, both ways. attachments.h has their data. */
#include "util/program/symbols/kernel/image.h"

/* As they are stored. */
enum saved_flags {
	SAVED_DATA = 1,
	SAVED_PER_CPU = 2,
};

void put_kernel_symbol(struct bytes *out, const struct kernel_image *image,
		       const struct range *symbol)
{
	put_u64(out, symbol->start);
	put_u32(out, symbol->end - symbol->start);
	put_u16(out, (symbol->flags & SYMBOL_DATA ? SAVED_DATA : 0) |
			     (symbol->flags & SYMBOL_PER_CPU ? SAVED_PER_CPU : 0));
	put_name(out, kernel_part_of(image, symbol)->name);
	put_name(out, symbol->what);
}

void put_kernel_code(struct bytes *out, u64 address, GBytes *code)
{
	put_u64(out, address);
	if (code)
		put_data(out, g_bytes_get_data(code, NULL), g_bytes_get_size(code));
}

void put_kernel_types(struct bytes *out, const struct kernel_part *part, const u8 *piece, u32 size)
{
	put_name(out, part->name);
	put_data(out, piece, size);
}

static void take_symbol(struct kernel_image *image, struct cursor *data)
{
	u64 start = cursor_u64(data), end = start + cursor_u32(data);
	u16 flags = cursor_u16(data);
	g_autofree char *part = take_name(data);
	g_autofree char *name = take_name(data);

	if (!data->overrun && start < end)
		ranges_add(image->symtab, start, end, g_string_chunk_insert(image->names, name),
			   SYMBOL_SIZED | (flags & SAVED_DATA ? SYMBOL_DATA : 0) |
				   (flags & SAVED_PER_CPU ? SYMBOL_DATA | SYMBOL_PER_CPU : 0) |
				   kernel_image_part(image, part) << KERNEL_PART_SHIFT);
}

static void take_types(struct kernel_image *image, struct cursor data)
{
	g_autofree char *name = take_name(&data);
	u32 index = kernel_image_part(image, name);
	struct kernel_part *part = image->parts->pdata[index];

	if (data.left)
		g_byte_array_append(part->saved_types, data.at, data.left);
}

bool kernel_image_takes(enum attachment_kind kind)
{
	return kind >= ATTACHMENT_KERNEL_SYMBOLS && kind <= ATTACHMENT_KERNEL_CPUS;
}

void kernel_image_take(struct kernel_image *image, enum attachment_kind kind, struct cursor data)
{
	if (kind == ATTACHMENT_KERNEL_SYMBOLS) {
		while (data.left && !data.overrun)
			take_symbol(image, &data);
	} else if (kind == ATTACHMENT_KERNEL_CODE) {
		void *address = GSIZE_TO_POINTER(cursor_u64(&data));

		g_hash_table_insert(image->code, address, g_bytes_new(data.at, data.left));
	} else if (kind == ATTACHMENT_KERNEL_TYPES) {
		take_types(image, data);
	} else {
		while (data.left >= sizeof(u64) && image->cpu_offsets->len < UINT16_MAX)
			g_array_append_vals(image->cpu_offsets, &(u64){ cursor_u64(&data) }, 1);
	}
}
