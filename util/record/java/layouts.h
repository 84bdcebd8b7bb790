/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Describes Java's objects as types in the log. Each is logged once; the results are their ids. */
#pragma once

#include "util/program/languages/language.h"
#include "util/record/java/heap.h"

struct java_layouts *java_layouts_new(struct java_heap *heap, struct runtime_log *log);
void java_layouts_free(struct java_layouts *layouts);

/* If @object is locked, its mark word is described as its monitor. */
u32 java_layouts_object(struct java_layouts *layouts, const struct java_object *object);

/* Something of the JVM's own, of @size bytes, that has one name as a whole. */
u32 java_layouts_internal(struct java_layouts *layouts, const char *name, u32 size,
			  enum runtime_role role);

/* "monitor of Counter", or "monitor of Counter.class". Free it. */
char *java_monitor_name(const struct java_object *object);

/* A lock of the JDK's, or something else at which threads meet. */
struct java_lock_class {
	const char *pattern, *name;
	enum runtime_role role;
};

/* The one whose state an object of @class holds, or NULL. */
const struct java_lock_class *java_find_lock_class(const struct java_class *class);
