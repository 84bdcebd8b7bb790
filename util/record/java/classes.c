/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/java/classes.h"

#include "util/record/java/names.h"
#include "util/record/java/packed.h"

#define ACC_STATIC 0x8 /* of the class file format */
#define MAX_DEPTH 64   /* of inheritance */
#define MAX_FIELD_TABLE (1 << 20)
#define MAX_KEPT_BYTES (64 << 20)

struct java_classes {
	struct jvm *jvm;
	u32 reference_size;
	GHashTable *by_address;
	GPtrArray *all;
	size_t kept_bytes; /* roughly */
	u64 generation;
};

/* A field as the JVM's table has it. Names are indexes in the constant pool. */
struct field_entry {
	u32 name, descriptor, offset, access;
};

static void clear_field(void *item)
{
	struct java_field *field = item;

	g_free(field->name);
	g_free(field->descriptor);
}

static void free_class(void *item)
{
	struct java_class *class = item;

	g_array_unref(class->fields);
	g_free(class->name);
	g_free(class);
}

struct java_classes *java_classes_new(struct jvm *jvm, u32 reference_size)
{
	struct java_classes *classes = g_new(struct java_classes, 1);

	*classes =
		(struct java_classes){ .jvm = jvm,
				       .reference_size = reference_size,
				       .by_address = g_hash_table_new(g_int64_hash, g_int64_equal),
				       .all = g_ptr_array_new_with_free_func(free_class) };
	return classes;
}

void java_classes_free(struct java_classes *classes)
{
	g_hash_table_unref(classes->by_address);
	g_ptr_array_unref(classes->all);
	g_free(classes);
}

void java_classes_doubt(struct java_classes *classes)
{
	classes->generation++;
}

static u32 size_of_field(const struct java_classes *classes, char letter)
{
	switch (letter) {
	case 'B':
	case 'Z':
		return 1;
	case 'C':
	case 'S':
		return 2;
	case 'F':
	case 'I':
		return 4;
	case 'D':
	case 'J':
		return 8;
	case 'L':
	case '[':
		return classes->reference_size;
	default:
		return 0;
	}
}

static void count_bytes(struct java_classes *classes, struct java_class *class, size_t count)
{
	class->kept_bytes += count;
	classes->kept_bytes += count;
}

static bool add_field(struct java_classes *classes, struct java_class *class, u64 pool,
		      const struct field_entry *entry)
{
	struct java_field field = {
		.name = jvm_pool_text(classes->jvm, pool, entry->name),
		.descriptor = jvm_pool_text(classes->jvm, pool, entry->descriptor),
		.offset = entry->offset,
		.is_static = entry->access & ACC_STATIC,
		.holder = class,
	};

	field.size = field.descriptor ? size_of_field(classes, *field.descriptor) : 0;
	g_array_append_val(class->fields, field);
	if (!field.name || !field.size)
		return false;
	count_bytes(classes, class, sizeof(field) + strlen(field.name) + strlen(field.descriptor));
	return classes->kept_bytes < MAX_KEPT_BYTES &&
	       (field.is_static || (u64)field.offset + field.size <= class->size);
}

static u32 read_slot(struct jvm *jvm, u64 row, const char *slot)
{
	return jvm_memory_number(jvm->memory, row + jvm_constant(jvm, slot) * sizeof(u16),
				 sizeof(u16));
}

/* JDK 17 has a row of 16-bit slots for each field. */
static bool read_field_rows(struct java_classes *classes, struct java_class *class, u64 pool)
{
	struct jvm *jvm = classes->jvm;
	u64 row = jvm_address(jvm, jvm_get(jvm, class->address, "InstanceKlass::_fields"),
			      "Array<u2>::_data");

	for (u16 left = jvm_get(jvm, class->address, "InstanceKlass::_java_fields_count"); left;
	     left--) {
		u32 tagged = read_slot(jvm, row, "FieldInfo::high_packed_offset") << 16 |
			     read_slot(jvm, row, "FieldInfo::low_packed_offset");
		struct field_entry entry = {
			.name = read_slot(jvm, row, "FieldInfo::name_index_offset"),
			.descriptor = read_slot(jvm, row, "FieldInfo::signature_index_offset"),
			.offset = tagged >> jvm_constant(jvm, "FIELDINFO_TAG_SIZE") % 32,
			.access = read_slot(jvm, row, "FieldInfo::access_flags_offset"),
		};

		if (!add_field(classes, class, pool, &entry))
			return false;
		row += jvm_constant(jvm, "FieldInfo::field_slots") * sizeof(u16);
	}
	return true;
}

static struct field_entry unpack_field(struct jvm *jvm, struct cursor *stream)
{
	static const char *const flags_with_a_number[] = {
		"FieldInfo::FieldFlags::_ff_initialized",
		"FieldInfo::FieldFlags::_ff_generic",
		"FieldInfo::FieldFlags::_ff_contended",
	};
	struct field_entry entry;
	u32 flags;

	entry.name = jvm_unpack(jvm, stream);
	entry.descriptor = jvm_unpack(jvm, stream);
	entry.offset = jvm_unpack(jvm, stream);
	entry.access = jvm_unpack(jvm, stream);
	flags = jvm_unpack(jvm, stream);
	for (size_t i = 0; i < G_N_ELEMENTS(flags_with_a_number); i++) {
		if (flags & BIT(jvm_constant(jvm, flags_with_a_number[i]) % 32))
			jvm_unpack(jvm, stream);
	}
	return entry;
}

/* Later versions pack them into a stream. */
static bool read_field_stream(struct java_classes *classes, struct java_class *class, u64 pool)
{
	struct jvm *jvm = classes->jvm;
	u64 array = jvm_get(jvm, class->address, "InstanceKlass::_fieldinfo_stream");
	u32 size = jvm_array_length(jvm, array);
	g_autofree u8 *bytes = jvm_memory_copy(
		jvm->memory, jvm_address(jvm, array, "Array<u1>::_data"), size, MAX_FIELD_TABLE);
	struct cursor stream = cursor_over(bytes, bytes ? size : 0, false);
	u32 count = jvm_unpack(jvm, &stream);

	jvm_unpack(jvm, &stream); /* how many of the JVM's own fields follow the program's */
	while (count--) {
		struct field_entry entry = unpack_field(jvm, &stream);

		if (stream.overrun || !add_field(classes, class, pool, &entry))
			return false;
	}
	return !stream.overrun;
}

static bool read_instance(struct java_classes *classes, struct java_class *class)
{
	struct jvm *jvm = classes->jvm;
	u64 pool = jvm_get(jvm, class->address, "InstanceKlass::_constants");

	class->size = class->layout & ~jvm_constant(jvm, "Klass::_lh_instance_slow_path_bit");
	return jvm_has(jvm, "InstanceKlass::_fieldinfo_stream")
		       ? read_field_stream(classes, class, pool)
		       : read_field_rows(classes, class, pool);
}

static u64 layout_part(struct jvm *jvm, u64 layout, const char *shift, const char *mask)
{
	return layout >> jvm_constant(jvm, shift) % 32 & jvm_constant(jvm, mask);
}

static bool read_array(struct java_classes *classes, struct java_class *class)
{
	u64 log_size =
		layout_part(classes->jvm, class->layout, "Klass::_lh_log2_element_size_shift",
			    "Klass::_lh_log2_element_size_mask");

	class->size = layout_part(classes->jvm, class->layout, "Klass::_lh_header_size_shift",
				  "Klass::_lh_header_size_mask");
	class->element_size = size_of_field(classes, class->name[1]);
	return class->element_size == BIT(log_size % 64);
}

u64 java_mirrored_klass(struct jvm *jvm, u64 mirror)
{
	return jvm_memory_word(jvm->memory,
			       mirror + jvm_get(jvm, 0, "java_lang_Class::_klass_offset"));
}

/* A Klass and its java.lang.Class point at each other, which other bytes do not do by chance. */
static bool is_klass(struct jvm *jvm, u64 address)
{
	u64 mirror = jvm_memory_word(jvm->memory, jvm_get(jvm, address, "Klass::_java_mirror"));

	return mirror && java_mirrored_klass(jvm, mirror) == address;
}

static const struct java_class *find_class(struct java_classes *classes, u64 address, int depth);

static bool read_class(struct java_classes *classes, struct java_class *class, int depth)
{
	u64 super = jvm_get(classes->jvm, class->address, "Klass::_super");
	bool is_array = (s32) class->layout < 0;

	class->name = jvm_symbol(classes->jvm, class->symbol);
	if (!class->name || is_array != (*class->name == '['))
		return false;
	count_bytes(classes, class, sizeof(*class) + 2 * strlen(class->name));
	if (is_array)
		return read_array(classes, class);
	class->super = find_class(classes, super, depth + 1);
	return (class->super || !super) && read_instance(classes, class);
}

static bool is_same_class(const struct java_class *a, const struct java_class *b)
{
	bool is_same = !strcmp(a->name, b->name) && a->layout == b->layout &&
		       a->super == b->super && a->fields->len == b->fields->len;

	for (guint i = 0; is_same && i < a->fields->len; i++) {
		const struct java_field *x = &g_array_index(a->fields, struct java_field, i);
		const struct java_field *y = &g_array_index(b->fields, struct java_field, i);

		is_same = !strcmp(x->name, y->name) && !strcmp(x->descriptor, y->descriptor) &&
			  x->offset == y->offset && x->is_static == y->is_static;
	}
	return is_same;
}

static const struct java_class *find_class(struct java_classes *classes, u64 address, int depth)
{
	struct jvm *jvm = classes->jvm;
	struct java_class *known = g_hash_table_lookup(classes->by_address, &address), *class;
	u64 symbol = jvm_get(jvm, address, "Klass::_name");
	u64 layout = jvm_get(jvm, address, "Klass::_layout_helper");
	bool is_read;

	if (known && (known->symbol != symbol || known->layout != layout))
		known = NULL;
	/* The JDK's own classes have one version. */
	if (known && (known->generation == classes->generation || java_is_library(known->name)))
		return known;
	if (depth > MAX_DEPTH || classes->kept_bytes >= MAX_KEPT_BYTES || !is_klass(jvm, address))
		return NULL;
	class = g_new(struct java_class, 1);
	*class = (struct java_class){ .address = address,
				      .symbol = symbol,
				      .layout = layout,
				      .generation = classes->generation,
				      .fields = g_array_new(false, false,
							    sizeof(struct java_field)) };
	g_array_set_clear_func(class->fields, clear_field);
	is_read = read_class(classes, class, depth);
	if (!is_read || (known && is_same_class(known, class))) {
		classes->kept_bytes -= class->kept_bytes;
		free_class(class);
		if (is_read)
			known->generation = classes->generation;
		return is_read ? known : NULL;
	}
	g_ptr_array_add(classes->all, class);
	g_hash_table_replace(classes->by_address, &class->address, class);
	return class;
}

const struct java_class *java_classes_find(struct java_classes *classes, u64 address)
{
	return find_class(classes, address, 0);
}

const struct java_field *java_class_field_at(const struct java_class *class, bool is_static,
					     u64 offset)
{
	for (; class; class = is_static ? NULL : class->super) {
		for (guint i = 0; i < class->fields->len; i++) {
			const struct java_field *field =
				&g_array_index(class->fields, struct java_field, i);

			if (field->is_static == is_static && offset - field->offset < field->size)
				return field;
		}
	}
	return NULL;
}

const struct java_field *java_class_field_named(const struct java_class *class, const char *name)
{
	for (; class; class = class->super) {
		for (guint i = 0; i < class->fields->len; i++) {
			const struct java_field *field =
				&g_array_index(class->fields, struct java_field, i);

			if (!strcmp(field->name, name))
				return field;
		}
	}
	return NULL;
}
