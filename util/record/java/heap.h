/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The objects in a JVM's heap, and whether the collector has moved them. */
#pragma once

#include "util/record/java/classes.h"

/* These move objects only while the program stands still, and count each time that they do. */
enum java_collector {
	JAVA_SERIAL,
	JAVA_PARALLEL,
	JAVA_G1,
	NR_JAVA_COLLECTORS
};

struct java_range {
	u64 start, size;
};

struct java_heap {
	struct jvm *jvm;
	struct java_classes *classes;
	enum java_collector collector;
	u64 address; /* of the CollectedHeap */
	struct java_range reserved, card_table;
	u32 alignment;
	bool has_monitor_table;

	/* An object starts with a mark word, which also holds its class if headers are compact. */
	bool compact_headers;
	u32 mark_size;
	u32 header_size; /* with the class; an array's length comes next */

	/* A compressed pointer stands for base + (pointer << shift). */
	struct java_compression {
		bool used;
		u64 base;
		u32 shift;
	} references, class_pointers;
};

struct java_object {
	u64 address, size;
	const struct java_class *class;
	const struct java_class *statics; /* of a java.lang.Class: the class that it stands for */
	bool is_locked;
	u64 monitor; /* what its mark word gives for its ObjectMonitor, or 0 */
};

/* Fails for a collector that moves objects while the program runs. */
struct java_heap *java_heap_open(struct jvm *jvm, GError **error);
void java_heap_free(struct java_heap *heap);

/* Counts the collections so far, from fresh memory. False during one, or if the JVM is gone. */
bool java_heap_at_rest(struct java_heap *heap, u64 *nr_collections);

/* Whether @address is where objects that have survived many collections lie. They seldom move. */
bool java_heap_is_old(struct java_heap *heap, u64 address);

static inline bool java_range_holds(struct java_range range, u64 address)
{
	return address - range.start < range.size;
}

/* Reads the object that starts at @address. False if what lies there has no sound header. */
bool java_heap_read_object(struct java_heap *heap, u64 address, struct java_object *object);

/* The address of the object that the field at @address refers to, or 0. */
u64 java_heap_read_reference(struct java_heap *heap, u64 address);

/* Whether an access of @size bytes keeps to the header, to one field or to whole elements. */
bool java_heap_expects(const struct java_heap *heap, const struct java_object *object, u64 offset,
		       u32 size);

/*
 * The object that an access of @size bytes at @address is meant for. One of the @pointers, which
 * may be compressed or anything else, must lead to its start, and it must expect the access.
 * False if there is no such object, or if there seem to be two.
 */
bool java_heap_find_object(struct java_heap *heap, u64 address, u32 size, const u64 *pointers,
			   size_t nr_pointers, struct java_object *object);

/* The field at @offset, which is a static one in a java.lang.Class; or NULL. */
const struct java_field *java_object_field_at(const struct java_object *object, u64 offset);
