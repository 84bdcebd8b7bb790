/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/java/jvm.h"

#include "util/record/java/exports.h"

/* HotSpot has about a thousand entries in its largest table, and as many options. */
#define MAX_ENTRIES 8192
#define MAX_SYMBOL 4096
#define MAX_COLUMNS 6

/* The tables tell where things are, but not how they are packed. That is tested with these. */
static const unsigned int known_versions[] = { 17, 21, 25 };

struct field {
	u64 offset; /* the address of a static field */
	u64 size;
	bool is_static;
};

/* gHotSpotVM<name>s; the symbols gHotSpotVM<name>Entry<column>Offset describe its rows. */
struct table_format {
	const char *name;
	const char *columns[MAX_COLUMNS]; /* the first is a name, which is null in the last row */
	void (*add)(struct jvm *jvm, const char *name, const u64 *cells);
};

static char *string_in(struct jvm *jvm, u64 cell)
{
	return jvm_memory_string(jvm->memory, jvm_memory_word(jvm->memory, cell));
}

static void add_number(GHashTable *numbers, const char *name, u64 value)
{
	g_hash_table_insert(numbers, g_strdup(name), g_memdup2(&value, sizeof(value)));
}

static void add_type(struct jvm *jvm, const char *name, const u64 *cells)
{
	add_number(jvm->types, name, jvm_memory_word(jvm->memory, cells[1]));
}

static void add_int(struct jvm *jvm, const char *name, const u64 *cells)
{
	add_number(jvm->constants, name,
		   (s32)jvm_memory_number(jvm->memory, cells[1], sizeof(s32)));
}

static void add_long(struct jvm *jvm, const char *name, const u64 *cells)
{
	add_number(jvm->constants, name, jvm_memory_word(jvm->memory, cells[1]));
}

/* A type without a name or an entry is a pointer, or a handle that wraps one. */
static u64 size_of_spelling(struct jvm *jvm, const char *spelling)
{
	const u64 *size = spelling ? g_hash_table_lookup(jvm->types, spelling) : NULL;

	return size ? *size : sizeof(u64);
}

static void add_field(struct jvm *jvm, const char *type, const u64 *cells)
{
	g_autofree char *name = string_in(jvm, cells[1]);
	g_autofree char *spelling = string_in(jvm, cells[2]);
	bool is_static = jvm_memory_number(jvm->memory, cells[3], sizeof(s32));
	struct field field = { jvm_memory_word(jvm->memory, cells[is_static ? 5 : 4]),
			       size_of_spelling(jvm, spelling), is_static };

	if (name)
		g_hash_table_insert(jvm->fields, g_strconcat(type, "::", name, NULL),
				    g_memdup2(&field, sizeof(field)));
}

static const struct table_format formats[] = {
	{ "Type", { "TypeName", "Size" }, add_type },
	{ "Struct",
	  { "TypeName", "FieldName", "TypeString", "IsStatic", "Offset", "Address" },
	  add_field },
	{ "IntConstant", { "Name", "Value" }, add_int },
	{ "LongConstant", { "Name", "Value" }, add_long },
};

static bool read_export(const struct jvm_exports *exports, u64 *value, const char *table,
			const char *part, const char *end)
{
	g_autofree char *name = g_strconcat("gHotSpotVM", table, part, end, NULL);

	return jvm_memory_read(exports->memory, jvm_exports_find(exports, name), value,
			       sizeof(*value));
}

static bool read_table(struct jvm *jvm, const struct jvm_exports *exports,
		       const struct table_format *format)
{
	g_autofree char *entry = g_strconcat(format->name, "Entry", NULL);
	u64 first, stride, cells[MAX_COLUMNS] = { 0 };

	if (!read_export(exports, &first, format->name, "s", "") ||
	    !read_export(exports, &stride, entry, "ArrayStride", ""))
		return false;
	for (size_t i = 0; i < MAX_COLUMNS && format->columns[i]; i++) {
		if (!read_export(exports, &cells[i], entry, format->columns[i], "Offset"))
			return false;
		cells[i] += first;
	}
	for (size_t row = 0; row < MAX_ENTRIES; row++) {
		g_autofree char *name = string_in(jvm, cells[0]);

		if (!name)
			return true;
		format->add(jvm, name, cells);
		for (size_t i = 0; i < MAX_COLUMNS; i++)
			cells[i] += stride;
	}
	return false;
}

static bool read_tables(struct jvm *jvm, u64 base, GError **error)
{
	struct jvm_exports exports;
	bool found = jvm_exports_open(&exports, jvm->memory, base);

	for (size_t i = 0; found && i < G_N_ELEMENTS(formats); i++)
		found = read_table(jvm, &exports, &formats[i]);
	return found || fail(error, "it does not export the tables of a 64-bit HotSpot");
}

static bool check_version(struct jvm *jvm, GError **error)
{
	jvm->version = jvm_get(jvm, 0, "Abstract_VM_Version::_vm_major_version");
	/* Until JDK 9, HotSpot had numbers of its own: that of JDK 8u472 is 25.472. */
	if (jvm_get(jvm, 0, "Abstract_VM_Version::_vm_minor_version"))
		return fail(error, "it is JDK 8 or older, and only 17, 21 and 25 are known");
	for (size_t i = 0; i < G_N_ELEMENTS(known_versions); i++) {
		if (jvm->version == known_versions[i])
			return true;
	}
	if (!jvm->version)
		return fail(error, "it has not started, or is older than JDK 17");
	return fail(error, "it is JDK %u, and only 17, 21 and 25 are known", jvm->version);
}

/* The JVM sets up its heap and code cache before these two. */
static bool check_started(struct jvm *jvm, GError **error)
{
	return (jvm_get(jvm, 0, "AbstractInterpreter::_code") &&
		jvm_get(jvm, 0, "java_lang_Class::_klass_offset")) ||
	       fail(error, "it has not started");
}

static GHashTable *new_dictionary(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

struct jvm *jvm_open(struct jvm_memory *memory, u64 base, GError **error)
{
	AUTO(jvm_free) struct jvm *jvm = g_new(struct jvm, 1);

	*jvm = (struct jvm){ .memory = memory,
			     .fields = new_dictionary(),
			     .types = new_dictionary(),
			     .constants = new_dictionary() };
	if (!read_tables(jvm, base, error) || !check_version(jvm, error) ||
	    !check_started(jvm, error))
		return NULL;
	/* The first reading may have met the library's constructors, which fill the tables. */
	jvm_memory_forget(memory);
	return read_tables(jvm, base, error) ? g_steal_pointer(&jvm) : NULL;
}

void jvm_free(struct jvm *jvm)
{
	g_hash_table_unref(jvm->fields);
	g_hash_table_unref(jvm->types);
	g_hash_table_unref(jvm->constants);
	g_free(jvm);
}

bool jvm_has(const struct jvm *jvm, const char *name)
{
	return g_hash_table_contains(jvm->fields, name) ||
	       g_hash_table_contains(jvm->constants, name);
}

static const void *require(struct jvm *jvm, GHashTable *dictionary, const char *name)
{
	static const struct field zeros;
	const void *value = g_hash_table_lookup(dictionary, name);

	if (!value && !jvm->missing)
		jvm->missing = intern_string(name);
	return value ?: &zeros;
}

static u64 address_in(u64 object, const struct field *field)
{
	return object || field->is_static ? object + field->offset : 0;
}

u64 jvm_address(struct jvm *jvm, u64 object, const char *field)
{
	return address_in(object, require(jvm, jvm->fields, field));
}

u64 jvm_get(struct jvm *jvm, u64 object, const char *field)
{
	const struct field *found = require(jvm, jvm->fields, field);

	return jvm_memory_number(jvm->memory, address_in(object, found), found->size);
}

u64 jvm_offset(struct jvm *jvm, const char *field)
{
	return ((const struct field *)require(jvm, jvm->fields, field))->offset;
}

u64 jvm_field_size(struct jvm *jvm, const char *field)
{
	return ((const struct field *)require(jvm, jvm->fields, field))->size;
}

u64 jvm_type_size(struct jvm *jvm, const char *type)
{
	return *(const u64 *)require(jvm, jvm->types, type);
}

u64 jvm_constant(struct jvm *jvm, const char *name)
{
	return *(const u64 *)require(jvm, jvm->constants, name);
}

u64 jvm_option(struct jvm *jvm, const char *name, size_t size)
{
	u64 option = jvm_get(jvm, 0, "JVMFlag::flags"), stride = jvm_type_size(jvm, "JVMFlag");
	u64 count = jvm_get(jvm, 0, "JVMFlag::numFlags");

	for (u64 i = 0; i < MIN(count, MAX_ENTRIES); i++, option += stride) {
		g_autofree char *found = string_in(jvm, jvm_address(jvm, option, "JVMFlag::_name"));

		if (!g_strcmp0(found, name))
			return jvm_memory_number(jvm->memory,
						 jvm_get(jvm, option, "JVMFlag::_addr"), size);
	}
	return 0;
}

u32 jvm_array_length(struct jvm *jvm, u64 array)
{
	return jvm_get(jvm, array, "Array<int>::_length");
}

u64 jvm_array_pointer(struct jvm *jvm, u64 array, u32 index)
{
	if (index >= jvm_array_length(jvm, array))
		return 0;
	return jvm_memory_word(jvm->memory, jvm_address(jvm, array, "Array<Klass*>::_data") +
						    index * sizeof(u64));
}

char *jvm_symbol(struct jvm *jvm, u64 symbol)
{
	u64 length = jvm_get(jvm, symbol, "Symbol::_length");
	g_autofree char *text = jvm_memory_copy(
		jvm->memory, jvm_address(jvm, symbol, "Symbol::_body"), length, MAX_SYMBOL);

	/* Java's modified UTF-8 has no null byte. */
	return text && length && strlen(text) == length ? g_steal_pointer(&text) : NULL;
}

u64 jvm_pool_entry(struct jvm *jvm, u64 pool, u32 index)
{
	if (!index || index >= jvm_get(jvm, pool, "ConstantPool::_length"))
		return 0;
	return jvm_memory_word(jvm->memory,
			       pool + jvm_type_size(jvm, "ConstantPool") + index * sizeof(u64));
}
