/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/symbols/formats/build-id.h"

#include <elf.h>

struct build_id build_id_from_bytes(const void *bytes, size_t size)
{
	struct build_id id = { .size = MIN(size, MAX_BUILD_ID_SIZE) };

	if (size)
		memcpy(id.bytes, bytes, id.size);
	return id;
}

struct build_id build_id_from_notes(struct cursor notes)
{
	while (notes.left) {
		u64 name_size = cursor_u32(&notes), size = cursor_u32(&notes);
		u32 type = cursor_u32(&notes);
		const u8 *name = cursor_take(&notes, (name_size + 3) & ~3ULL);
		const u8 *bytes = cursor_take(&notes, (size + 3) & ~3ULL);

		if (!notes.overrun && type == NT_GNU_BUILD_ID &&
		    name_size == sizeof(ELF_NOTE_GNU) && !memcmp(name, ELF_NOTE_GNU, name_size))
			return build_id_from_bytes(bytes, size);
	}
	return (struct build_id){ 0 };
}

bool build_id_matches(const struct build_id *recorded, const struct build_id *actual)
{
	struct build_id padded = build_id_from_bytes(actual->bytes, actual->size);

	return actual->size &&
	       (recorded->size == actual->size || recorded->size == MAX_BUILD_ID_SIZE) &&
	       !memcmp(recorded->bytes, padded.bytes, recorded->size);
}

char *build_id_text(const struct build_id *id)
{
	GString *text = g_string_new(NULL);

	for (unsigned int i = 0; i < id->size; i++)
		g_string_append_printf(text, "%02x", id->bytes[i]);
	return g_string_free(text, false);
}
