/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/naming/fields.h"

#include "util/base/table.h"
#include "util/naming/runtimes.h"
#include "util/program/symbols/die.h"
#include "util/program/types/type.h"

/* In a key: the size is that of a whole field, not of an access, which may find a smaller one. */
#define KEY_WHOLE BIT(31)

struct kept_object {
	struct data_object object;
	const char *folded_name;
	u32 number;
};

struct fields {
	GHashTable *objects;
	struct table by_bytes; /* address and (object, size) -> an index in found */
	GPtrArray *found;      /* several accesses may find one field */
	GPtrArray *owned;
	GHashTable *spellings; /* by type */
	GStringChunk *names;
	GString *text; /* scratch */
};

static guint hash_object(const void *key)
{
	const struct data_object *object = key;

	return g_int64_hash(&object->address) ^ g_direct_hash(object->name);
}

static gboolean same_object(const void *a, const void *b)
{
	const struct data_object *first = a, *second = b;

	return first->name == second->name && first->address == second->address &&
	       first->size == second->size && first->kind == second->kind &&
	       first->allocated_at == second->allocated_at && first->layout == second->layout &&
	       (!first->type || type_equal(first->type, second->type));
}

struct fields *fields_new(void)
{
	struct fields *fields = g_new0(struct fields, 1);

	fields->objects = g_hash_table_new_full(hash_object, same_object, g_free, NULL);
	fields->found = g_ptr_array_new();
	fields->owned = g_ptr_array_new_with_free_func(g_free);
	fields->spellings = g_hash_table_new(NULL, NULL);
	fields->names = g_string_chunk_new(1 << 16);
	fields->text = g_string_new(NULL);
	return fields;
}

void fields_free(struct fields *fields)
{
	g_string_free(fields->text, true);
	g_string_chunk_free(fields->names);
	g_hash_table_unref(fields->spellings);
	g_ptr_array_unref(fields->owned);
	g_ptr_array_unref(fields->found);
	table_clear(&fields->by_bytes);
	g_hash_table_unref(fields->objects);
	g_free(fields);
}

static const char *spell(struct fields *fields, const struct type *type)
{
	const char *spelling = g_hash_table_lookup(fields->spellings, type);

	if (!spelling) {
		spelling = type_spelling(type);
		g_hash_table_insert(fields->spellings, (void *)type, (void *)spelling);
	}
	return spelling;
}

const struct data_object *fields_object(struct fields *fields, const struct object_key *key)
{
	struct data_object wanted = {
		.kind = key->kind,
		.name = key->name,
		.address = key->address,
		.size = key->size,
		.allocated_at = key->allocated_at,
		.allocation = key->allocation,
		.type = key->pointee.type,
		.origin = key->pointee.origin,
		.layout = key->layout,
		.dso = key->dso,
		.is_shared = key->is_shared,
	};
	struct kept_object *kept = g_hash_table_lookup(fields->objects, &wanted);
	const struct type *type = wanted.type;

	if (!kept) {
		if (type) {
			bool by_type = key->kind == DATA_TYPED && type_is_record(type);

			wanted.type_name = spell(fields, type);
			if (by_type || wanted.origin)
				wanted.declared = die_declared(by_type ? &type->definition
								       : &wanted.origin->die);
		}
		kept = g_new(struct kept_object, 1);
		*kept = (struct kept_object){ wanted, key->folded_name ?: key->name,
					      g_hash_table_size(fields->objects) };
		g_hash_table_add(fields->objects, kept);
	}
	kept->object.is_element |= key->pointee.is_element;
	kept->object.allocating_call = kept->object.allocating_call ?: key->pointee.allocated_at;
	return &kept->object;
}

struct pointee object_pointee(const struct data_object *object, u64 address)
{
	return (struct pointee){ .type = object->type,
				 .offset = address - object->address,
				 .origin = object->origin,
				 .is_element = object->is_element };
}

void object_path(struct type_path *path, const struct data_object *object, u64 address, u64 size)
{
	const struct type *type = object->type;

	path_find(path, type, address - object->address, size);
	/* A block that the library allocated for itself has no other names than its own. */
	path_hide_internals(path, type->role == ROLE_LIBRARY && (object->name == type->name ||
								 type_counts_references(type)));
}

/* The entry lasts until the next one is made. */
static const struct data_field **entry_for(struct fields *fields, const struct data_object *object,
					   u64 address, u64 size)
{
	u64 number = ((const struct kept_object *)object)->number;
	u32 index =
		table_add(&fields->by_bytes, (struct table_key){ address, number << 32 | size });

	if (index == fields->found->len)
		g_ptr_array_add(fields->found, NULL);
	return (const struct data_field **)&fields->found->pdata[index];
}

/* Its name is in fields->text. */
static struct data_field *add_field(struct fields *fields, const struct data_object *object,
				    u64 address, u64 size)
{
	struct data_field *field = g_new(struct data_field, 1);

	*field = (struct data_field){
		.object = object,
		.name = g_string_chunk_insert(fields->names, fields->text->str),
		.folded_name = ((const struct kept_object *)object)->folded_name,
		.address = address,
		.size = MIN(size, KEY_WHOLE - 1),
		.declared = object->declared,
	};
	g_ptr_array_add(fields->owned, field);
	return field;
}

static struct data_field *add_untyped(struct fields *fields, const struct data_object *object,
				      u64 address, u32 size)
{
	if (object->kind == DATA_UNMAPPED)
		g_string_printf(fields->text, "0x%" PRIx64, address);
	else if (object->kind == DATA_SYMBOL && address == object->address && size == object->size)
		g_string_assign(fields->text, object->name);
	else
		g_string_printf(fields->text, "%s+0x%" PRIx64, object->name,
				address - object->address);
	return add_field(fields, object, address, size);
}

static const struct data_field *
field_at_path(struct fields *fields, const struct data_object *object, const struct type_path *path)
{
	u64 address = object->address + path->offset;
	const struct data_field **entry =
		entry_for(fields, object, address, KEY_WHOLE | (path->size % KEY_WHOLE));
	const struct member *member = path_last_member(path);
	struct data_field *field;

	if (*entry)
		return *entry;
	g_string_assign(fields->text, object->name);
	path_append(fields->text, path, false);
	field = add_field(fields, object, address, path->size);
	g_string_assign(fields->text, field->folded_name);
	path_append(fields->text, path, true);
	field->folded_name = intern_string(fields->text->str);
	field->type_name = spell(fields, path->first ? path->first->type : path_end(path)->type);
	field->purpose = path_purpose(path);
	field->is_lock = path_end(path)->type->role == ROLE_LOCK ||
			 path_end(path)->type->purpose == PURPOSE_LOCK ||
			 path_end(path)->type->purpose == PURPOSE_READ_WRITE_LOCK;
	if (member)
		field->declared = die_declared(&member->die);
	return *entry = field;
}

/* The field of a runtime's object at @address, or NULL. */
static const struct data_field *field_of_layout(struct fields *fields,
						const struct data_object *object, u64 address)
{
	u64 offset = address - object->address, index;
	const struct runtime_member *member = layout_member_at(object->layout, offset);
	const struct data_field **entry;
	struct data_field *field;
	const char *brackets;

	if (!member)
		return NULL;
	index = (offset - member->offset) / member->size;
	address = object->address + member->offset + index * member->size;
	entry = entry_for(fields, object, address, KEY_WHOLE | (member->size % KEY_WHOLE));
	if (*entry)
		return *entry;
	g_string_assign(fields->text, member->name);
	brackets = strstr(member->name, "[]");
	/* An array of unknown size is known only by its element, and not by its start. */
	if (member->role == RUNTIME_ELEMENT && brackets && object->size)
		g_string_printf(fields->text, "%.*s[%" PRIu64 "%s", (int)(brackets - member->name),
				member->name, index, brackets + 1);
	field = add_field(fields, object, address, member->size);
	field->member = member;
	field->folded_name = member->name;
	field->type_name = *member->type_name ? member->type_name : NULL;
	field->purpose = role_purpose(member->role);
	field->is_lock = field->purpose != PURPOSE_DATA;
	return *entry = field;
}

const struct data_field *fields_find(struct fields *fields, const struct data_object *object,
				     u64 address, u32 size)
{
	const struct data_field *field = *entry_for(fields, object, address, size);
	struct type_path path;

	if (field)
		return field;
	if (object->type)
		object_path(&path, object, address, size);
	if (object->type && !path.in_padding)
		field = field_at_path(fields, object, &path);
	else if (object->layout)
		field = field_of_layout(fields, object, address);
	field = field ?: add_untyped(fields, object, address, size);
	return *entry_for(fields, object, address, size) = field;
}

const struct data_field *fields_find_lock(struct fields *fields, const struct data_object *object,
					  const struct data_object *lock)
{
	const struct data_field **entry =
		entry_for(fields, object, lock->address, KEY_WHOLE | lock->size);

	if (!*entry) {
		struct data_field *field = add_untyped(fields, object, lock->address, lock->size);

		field->is_lock = true;
		field->purpose = lock->type->purpose;
		*entry = field;
	}
	return *entry;
}

const struct data_field *fields_next(struct fields *fields, const struct data_object *object,
				     u64 *address)
{
	struct type_path path;
	u64 end;

	if (object->layout) {
		const struct data_field *field = field_of_layout(fields, object, *address);

		*address = field ? MAX(field->address + field->size, *address + 1) : *address + 1;
		return field;
	}
	if (!object->type) {
		*address = MAX(object->address + object->size, *address + 1);
		return fields_find(fields, object, object->address,
				   MIN(object->size, KEY_WHOLE - 1));
	}
	object_path(&path, object, *address, 0);
	/* A buffer or a pad is one field, not one for each byte. */
	if (path.nr_steps > 1 && !path_end(&path)->member && path.size == 1)
		path_cut(&path, path.nr_steps - 1);
	end = path.in_padding ? 0 : object->address + path.offset + path.size;
	*address = MAX(end, *address + 1);
	return path.in_padding ? NULL : field_at_path(fields, object, &path);
}
