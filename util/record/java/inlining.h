/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the source of an access in a compiled method, for which the JVM by default keeps no line.
 * Once the data is known, the access must be one of the bytecodes that touch such data, in the
 * method or in those that it may have inlined. The answer is what all of those have in common.
 */
#pragma once

#include "util/record/java/code-cache.h"

struct java_access {
	enum {
		JAVA_TO_FIELD,
		JAVA_TO_ELEMENT,
		JAVA_TO_MONITOR
	} target;
	const struct java_class *class; /* the object's; of a static field, its holder */
	const struct java_field *field; /* with JAVA_TO_FIELD */
	bool writes, is_atomic;
};

/* Reads the methods that may be part of the compiled @code. */
struct java_inlining *java_inlining_read(struct java_heap *heap, const struct java_code *code);
void java_inlining_free(struct java_inlining *inlining);

/*
 * Fills up to RUNTIME_MAX_FRAMES @frames, the innermost first, and returns how many; 0 if nothing
 * is certain. Calls that are in doubt are left out, and a line that is in doubt is 0. The names
 * last as long as @inlining.
 */
u32 java_inlining_trace(struct java_inlining *inlining, const struct java_access *access,
			struct runtime_frame *frames);
