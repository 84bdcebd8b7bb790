/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The classes that a JVM has loaded, with their fields as it laid them out. */
#pragma once

#include "util/record/java/jvm.h"

struct java_field {
	char *name, *descriptor;
	u32 offset, size; /* a static field lies in the java.lang.Class object */
	bool is_static;
	const struct java_class *holder;
};

/* It lasts as long as the classes do, even if the JVM unloads it. */
struct java_class {
	u64 address;			/* of its Klass */
	char *name;			/* "java/util/Map$Entry", "[J" */
	const struct java_class *super; /* or NULL */
	u32 size;			/* of an instance, or of an array before its elements */
	u32 element_size;		/* 0 unless it is an array */
	GArray *fields;			/* struct java_field: those that it declares itself */

	/* Private. */
	u64 symbol, layout; /* they tell it from most later classes at its address */
	size_t kept_bytes;
	u64 generation; /* in which it was last read */
};

/* @reference_size: the bytes of a field that refers to an object. */
struct java_classes *java_classes_new(struct jvm *jvm, u32 reference_size);
void java_classes_free(struct java_classes *classes);

/*
 * Call it after each collection, which may have unloaded classes. A new version of one is likely to
 * get the same address, name and size, so each is read again when it is next asked for.
 */
void java_classes_doubt(struct java_classes *classes);

/* The class whose Klass is at @address; NULL if what lies there is none. */
const struct java_class *java_classes_find(struct java_classes *classes, u64 address);

/* The Klass that the java.lang.Class object at @mirror stands for; 0 for a primitive type. */
u64 java_mirrored_klass(struct jvm *jvm, u64 mirror);

/* The static or the instance field, inherited or not, that holds the byte at @offset; or NULL. */
const struct java_field *java_class_field_at(const struct java_class *class, bool is_static,
					     u64 offset);

/* The field that @name means in @class, or NULL. */
const struct java_field *java_class_field_named(const struct java_class *class, const char *name);
