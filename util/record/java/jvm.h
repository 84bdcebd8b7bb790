/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A running HotSpot JVM, read through the tables that it exports for debuggers: gHotSpotVMStructs
 * and its siblings. They give the place and size of each field of its C++ classes, so no offset
 * is written here. A field is named as in those tables: "Klass::_name".
 *
 * What cannot be read counts as 0, which leads nowhere, so a chain of reads needs one check.
 */
#pragma once

#include "util/record/java/memory.h"

struct jvm {
	struct jvm_memory *memory;
	unsigned int version; /* 17, 21... */
	/* The first name that was asked for and is in no table. Trust nothing read after it. */
	const char *missing;

	GHashTable *fields, *types, *constants; /* private */
};

/* Reads the tables of the libjvm.so at @base. It fails until the JVM has started up. */
struct jvm *jvm_open(struct jvm_memory *memory, u64 base, GError **error);
void jvm_free(struct jvm *jvm);
DEFINE_AUTO(struct jvm, jvm_free)

/* Whether the tables have a field or a constant of this name. */
bool jvm_has(const struct jvm *jvm, const char *name);

/* @name if the tables have it, else its name in other versions. */
static inline const char *jvm_either(const struct jvm *jvm, const char *name, const char *other)
{
	return jvm_has(jvm, name) ? name : other;
}

/* The address of @field in the C++ object at @object, which is 0 for a static field. */
u64 jvm_address(struct jvm *jvm, u64 object, const char *field);

/* What that field holds, without a sign. */
u64 jvm_get(struct jvm *jvm, u64 object, const char *field);

u64 jvm_offset(struct jvm *jvm, const char *field);
u64 jvm_field_size(struct jvm *jvm, const char *field);
u64 jvm_type_size(struct jvm *jvm, const char *type);
u64 jvm_constant(struct jvm *jvm, const char *name);

/* The value of the option -XX:@name, which has @size bytes; 0 if this JVM has no such option. */
u64 jvm_option(struct jvm *jvm, const char *name, size_t size);

/* The length of the Array<T> at @array. */
u32 jvm_array_length(struct jvm *jvm, u64 array);

/* Element @index of an Array<T *>; 0 if it has none. */
u64 jvm_array_pointer(struct jvm *jvm, u64 array, u32 index);

/* A copy of the text of the Symbol at @symbol, or NULL. */
char *jvm_symbol(struct jvm *jvm, u64 symbol);

/* Entry @index of the ConstantPool at @pool; 0 if it has none. */
u64 jvm_pool_entry(struct jvm *jvm, u64 pool, u32 index);

static inline char *jvm_pool_text(struct jvm *jvm, u64 pool, u32 index)
{
	return jvm_symbol(jvm, jvm_pool_entry(jvm, pool, index));
}
