/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/java/methods.h"

#include "util/record/java/names.h"
#include "util/record/java/packed.h"

#define ACC_SYNCHRONIZED 0x20 /* of the class file format */
#define MAX_METHOD_SIZE (1 << 20)
/* For one task. More methods than these count as unreadable. */
#define MAX_KEPT_BYTES (2 << 20)
#define MAX_COMPARISONS 50000

#define LONG_LINE_ENTRY 0xff

struct java_methods {
	struct jvm *jvm;
	GHashTable *by_address;
	size_t kept_bytes, nr_comparisons;
};

/* Walks a table of lines. Each entry says which line starts at which bytecode. */
struct line_reader {
	struct cursor table;
	u32 index, line;
};

static void free_method(struct java_method *method)
{
	g_free(method->class_name);
	g_free(method->name);
	g_free(method->descriptor);
	g_free(method->function);
	g_free(method->path);
	g_free(method->bytecodes);
	g_free(method);
}
DEFINE_AUTO(struct java_method, free_method)

struct java_methods *java_methods_new(struct jvm *jvm)
{
	struct java_methods *methods = g_new0(struct java_methods, 1);

	methods->jvm = jvm;
	methods->by_address = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL,
						    (GDestroyNotify)free_method);
	return methods;
}

void java_methods_free(struct java_methods *methods)
{
	g_hash_table_unref(methods->by_address);
	g_free(methods);
}

static bool has_lines(struct jvm *jvm, u64 body)
{
	const char *flags = jvm_either(jvm, "ConstMethod::_flags._flags", "ConstMethod::_flags");
	const char *flag = jvm_either(jvm, "ConstMethodFlags::_misc_has_linenumber_table",
				      "ConstMethod::_has_linenumber_table");

	return jvm_get(jvm, body, flags) & jvm_constant(jvm, flag);
}

/* The bytecodes follow the ConstMethod at @body, and the table of lines follows them. */
static bool read_bytecodes(struct jvm *jvm, struct java_method *method, u64 body)
{
	u64 header_size = jvm_type_size(jvm, "ConstMethod");
	u64 size = jvm_get(jvm, body, "ConstMethod::_constMethod_size") * sizeof(u64) - header_size;

	method->size = jvm_get(jvm, body, "ConstMethod::_code_size");
	method->bytecodes = jvm_memory_copy(jvm->memory, body + header_size, size, MAX_METHOD_SIZE);
	if (!method->bytecodes || method->size > size)
		return false;
	method->lines_size = has_lines(jvm, body) ? size - method->size : 0;
	return true;
}

static u64 symbol_of(struct jvm *jvm, u64 method, const char *index_field)
{
	u64 body = jvm_get(jvm, method, "Method::_constMethod");

	return jvm_pool_entry(jvm, jvm_get(jvm, body, "ConstMethod::_constants"),
			      jvm_get(jvm, body, index_field));
}

static struct java_method *read_method(struct jvm *jvm, u64 address)
{
	AUTO(free_method) struct java_method *method = g_new0(struct java_method, 1);
	u64 body = jvm_get(jvm, address, "Method::_constMethod");
	u64 pool = jvm_get(jvm, body, "ConstMethod::_constants");
	g_autofree char *qualified = NULL, *file = NULL;

	method->address = address;
	method->pool = pool;
	method->holder = jvm_get(jvm, pool, "ConstantPool::_pool_holder");
	method->class_name = jvm_symbol(jvm, jvm_get(jvm, method->holder, "Klass::_name"));
	method->name_symbol = symbol_of(jvm, address, "ConstMethod::_name_index");
	method->descriptor_symbol = symbol_of(jvm, address, "ConstMethod::_signature_index");
	method->name = jvm_symbol(jvm, method->name_symbol);
	method->descriptor = jvm_symbol(jvm, method->descriptor_symbol);
	method->is_synchronized =
		jvm_memory_number(jvm->memory, jvm_address(jvm, address, "Method::_access_flags"),
				  sizeof(u16)) &
		ACC_SYNCHRONIZED;
	if (!method->class_name || !method->name || !method->descriptor ||
	    *method->descriptor != '(' || !read_bytecodes(jvm, method, body))
		return NULL;
	qualified = java_qualified_name(method->class_name);
	method->function = g_strconcat(qualified, ".", method->name, NULL);
	file = jvm_pool_text(jvm, pool,
			     jvm_get(jvm, pool, "ConstantPool::_source_file_name_index"));
	method->path = java_source_path(method->class_name, file);
	return g_steal_pointer(&method);
}

const struct java_method *java_methods_find(struct java_methods *methods, u64 address)
{
	struct java_method *method = g_hash_table_lookup(methods->by_address, &address);

	if (method || methods->kept_bytes > MAX_KEPT_BYTES)
		return method;
	method = read_method(methods->jvm, address);
	if (method) {
		g_hash_table_insert(methods->by_address, &method->address, method);
		methods->kept_bytes += sizeof(*method) + method->size + method->lines_size +
				       strlen(method->function) + strlen(method->descriptor);
	}
	return method;
}

static u64 name_at(struct java_methods *methods, u64 list, u32 index)
{
	methods->nr_comparisons++;
	return symbol_of(methods->jvm, jvm_array_pointer(methods->jvm, list, index),
			 "ConstMethod::_name_index");
}

/* A class's methods are sorted by the addresses of their names. */
static u64 find_declared(struct java_methods *methods, u64 klass, u64 name, u64 descriptor)
{
	struct jvm *jvm = methods->jvm;
	u64 list = jvm_get(jvm, klass, "InstanceKlass::_methods");
	u32 low = 0;

	for (u32 high = jvm_array_length(jvm, list); low < high;) {
		u32 middle = low + (high - low) / 2;

		if (name_at(methods, list, middle) < name)
			low = middle + 1;
		else
			high = middle;
	}
	for (; !java_methods_exhausted(methods) && name_at(methods, list, low) == name; low++) {
		u64 method = jvm_array_pointer(jvm, list, low);

		if (symbol_of(jvm, method, "ConstMethod::_signature_index") == descriptor)
			return method;
	}
	return 0;
}

u64 java_methods_resolve(struct java_methods *methods, u64 klass, u64 name, u64 descriptor)
{
	struct jvm *jvm = methods->jvm;
	u64 method = 0;

	/* An array's Klass, which has no list of methods, has a negative layout. */
	while (!method && methods->nr_comparisons++ < MAX_COMPARISONS &&
	       (s32)jvm_get(jvm, klass, "Klass::_layout_helper") > 0) {
		method = find_declared(methods, klass, name, descriptor);
		klass = jvm_get(jvm, klass, "Klass::_super");
	}
	return method;
}

bool java_methods_exhausted(const struct java_methods *methods)
{
	return methods->nr_comparisons >= MAX_COMPARISONS || methods->kept_bytes > MAX_KEPT_BYTES;
}

static struct line_reader lines_of(const struct java_method *method)
{
	return (struct line_reader){ .table = cursor_over(method->bytecodes + method->size,
							  method->lines_size, false) };
}

/* An entry adds to the one before: five bits to the index and three to the line, if they fit. */
static bool next_line(const struct jvm *jvm, struct line_reader *reader)
{
	u8 entry = cursor_u8(&reader->table);

	if (entry == LONG_LINE_ENTRY) {
		reader->index += jvm_unpack_signed(jvm, &reader->table);
		reader->line += jvm_unpack_signed(jvm, &reader->table);
	} else {
		reader->index += entry / 8;
		reader->line += entry % 8;
	}
	return entry && !reader->table.overrun;
}

u32 java_position_line(const struct jvm *jvm, struct java_position position)
{
	struct line_reader reader = lines_of(position.method), best = { 0 };

	while (next_line(jvm, &reader)) {
		if (reader.index <= position.index && reader.index >= best.index)
			best = reader;
	}
	return best.line;
}

u32 java_method_only_line(const struct jvm *jvm, const struct java_method *method)
{
	struct line_reader reader = lines_of(method);
	u32 line = 0;

	while (next_line(jvm, &reader)) {
		if (line && reader.line != line)
			return 0;
		line = reader.line;
	}
	return line;
}
