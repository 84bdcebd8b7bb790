/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/symbols/saved-code.h"

#include "util/perfdata/facts.h"
#include "util/program/symbols/debug-info.h"
#include "util/program/symbols/object.h"

/* Generated code, as it was at one place for some time. */
struct piece {
	struct dso *parent;
	u32 id;
	struct symbol symbol; /* its name is NULL if the piece is no function */
	u64 start;	      /* of the bytes */
	GByteArray *bytes;
};

struct saved_code {
	GPtrArray *pieces;
	GHashTable *latest;  /* id -> piece */
	GHashTable *sources; /* id -> GArray of struct cursor, after the id */
	GHashTable *files;   /* file_key() -> a table from a block's number to struct code_bytes */
};

static void piece_free(void *data)
{
	g_byte_array_unref(((struct piece *)data)->bytes);
	g_free(data);
}

static struct saved_code *saved_code_of(struct dsos *dsos)
{
	if (!dsos->saved_code) {
		dsos->saved_code = g_new(struct saved_code, 1);
		dsos->saved_code->pieces = g_ptr_array_new_with_free_func(piece_free);
		dsos->saved_code->latest = g_hash_table_new(NULL, NULL);
		dsos->saved_code->sources =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
		dsos->saved_code->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
								(GDestroyNotify)g_hash_table_unref);
	}
	return dsos->saved_code;
}

void saved_code_free(struct saved_code *saved)
{
	g_ptr_array_unref(saved->pieces);
	g_hash_table_unref(saved->latest);
	g_hash_table_unref(saved->sources);
	g_hash_table_unref(saved->files);
	g_free(saved);
}

/* A map gives either the build id or the inode. */
static char *file_key(const char *path, const struct build_id *id, u64 inode)
{
	g_autofree char *encoded = g_base64_encode(id->bytes, id->size);

	return g_strdup_printf("%s %" PRIu64 " %s", encoded, id->size ? 0 : inode, path);
}

void dsos_add_file_code(struct dsos *dsos, struct cursor data)
{
	GHashTable *files = saved_code_of(dsos)->files, *blocks;
	g_autofree char *key = NULL, *path = NULL;
	struct attached_file_code code;

	if (!take_file_code(&data, &code, &path))
		return;
	key = file_key(path, &code.build_id, code.inode);
	blocks = g_hash_table_lookup(files, key);
	if (!blocks) {
		blocks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
		g_hash_table_insert(files, g_steal_pointer(&key), blocks);
	}
	g_hash_table_insert(blocks, GSIZE_TO_POINTER(code.block / CODE_BLOCK),
			    g_memdup2(&(struct code_bytes){ code.bytes.at, code.start,
							    .size = code.bytes.left },
				      sizeof(struct code_bytes)));
}

struct dso *dsos_add_generated_code(struct dsos *dsos, struct dso *parent,
				    const struct attached_code *code)
{
	struct saved_code *saved = saved_code_of(dsos);
	struct piece *piece = g_hash_table_lookup(saved->latest, GUINT_TO_POINTER(code->id));
	struct dso_origin origin = parent->origin;
	struct dso *dso;

	if (piece && code->start != piece->start) {
		if (code->start == piece->start + piece->bytes->len)
			g_byte_array_append(piece->bytes, code->bytes.at, code->bytes.left);
		return NULL;
	}
	origin.generation = saved->pieces->len + 1;
	dso = dsos_get(dsos, &origin);
	piece = g_new(struct piece, 1);
	*piece = (struct piece){ parent, code->id, .start = code->start,
				 .bytes = g_byte_array_new() };
	g_byte_array_append(piece->bytes, code->bytes.at, code->bytes.left);
	if (*code->name)
		piece->symbol = (struct symbol){ dso,
						 dsos_escape(dsos, code->name),
						 dsos_escape(dsos, code->brief),
						 code->address,
						 code->address + code->size,
						 false };
	object_of(parent)->runtime_was_read |= *code->name != '\0';
	g_ptr_array_add(saved->pieces, piece);
	g_hash_table_insert(saved->latest, GUINT_TO_POINTER(code->id), piece);
	object_of(dso)->piece = piece;
	return dso;
}

void dsos_add_code_source(struct dsos *dsos, struct cursor data)
{
	GHashTable *sources = saved_code_of(dsos)->sources;
	void *id = GUINT_TO_POINTER(cursor_u32(&data));

	if (!g_hash_table_contains(sources, id))
		g_hash_table_insert(sources, id, g_array_new(false, false, sizeof(data)));
	g_array_append_val(g_hash_table_lookup(sources, id), data);
}

bool dso_generated_place(const struct dso *dso, u64 offset, u32 *id, u32 *inner_offset)
{
	const struct piece *piece = ((const struct object *)dso)->piece;

	if (!piece || !piece->symbol.name)
		return false;
	*id = piece->id;
	*inner_offset = offset - piece->symbol.start;
	return true;
}

static void take_frames(struct cursor data, GArray *frames)
{
	for (u32 left = cursor_u32(&data); left && frames->len < RUNTIME_MAX_FRAMES; left--) {
		struct inline_frame frame = { .name = take_interned_name(&data) };
		const char *path = take_interned_name(&data);
		u32 line = cursor_u32(&data);

		if (data.overrun)
			return;
		if (*path && line)
			frame.source = (struct source_line){ path, path_last_part(path), line };
		g_array_append_val(frames, frame);
	}
}

GArray *saved_code_frames(struct object *object, u64 offset)
{
	GArray *frames = g_array_new(false, false, sizeof(struct inline_frame));
	const GArray *reports = NULL;
	u32 id, inner = 0;

	if (dso_generated_place(&object->dso, offset, &id, &inner))
		reports = g_hash_table_lookup(object->dsos->saved_code->sources,
					      GUINT_TO_POINTER(id));
	for (guint i = reports ? reports->len : 0; i-- && !frames->len;) {
		struct cursor data = g_array_index(reports, struct cursor, i);
		u32 start = cursor_u32(&data);

		if (inner - start < cursor_u32(&data))
			take_frames(data, frames);
	}
	return frames;
}

static GHashTable *blocks_of(const struct object *object)
{
	const struct saved_code *saved = object->dsos->saved_code;
	const struct dso_origin *origin = &object->dso.origin;
	g_autofree char *key =
		saved ? file_key(origin->path, &origin->build_id, origin->inode) : NULL;

	return saved ? g_hash_table_lookup(saved->files, key) : NULL;
}

bool saved_code_has_file(const struct object *object)
{
	return blocks_of(object);
}

bool saved_code_around(const struct object *object, u64 offset, struct code_bytes *code)
{
	const struct piece *piece = object->piece;
	GHashTable *blocks = piece ? NULL : blocks_of(object);
	const struct code_bytes *block =
		blocks ? g_hash_table_lookup(blocks, GSIZE_TO_POINTER(offset / CODE_BLOCK)) : NULL;

	if (piece)
		*code = (struct code_bytes){ piece->bytes->data, piece->start, piece->bytes->len,
					     .is_function = piece->symbol.name &&
							    piece->start == piece->symbol.start };
	else if (block)
		*code = *block;
	return (piece || block) && offset >= code->start && offset - code->start < code->size;
}

const struct symbol *saved_code_symbol(struct object *object, u64 offset)
{
	const struct piece *piece = object->piece;

	return piece->symbol.name ? &piece->symbol : dso_find_symbol(piece->parent, offset);
}
