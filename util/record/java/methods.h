/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A Java method, with its bytecodes and their source lines. */
#pragma once

#include "util/record/java/jvm.h"

struct java_method {
	u64 address;	  /* of its Method */
	u64 holder, pool; /* of its class's Klass and ConstantPool */
	char *class_name; /* "java/util/Map$Entry" */
	char *name, *descriptor;
	u64 name_symbol, descriptor_symbol; /* the addresses of their Symbols */
	bool is_synchronized;
	char *function; /* "java.util.Map$Entry.getKey" */
	char *path;	/* of its source; may be empty */

	u8 *bytecodes; /* as the JVM has rewritten them */
	u32 size;
	u32 lines_size; /* private: the bytes after them that hold the table of lines */
};

/* A place in the source: in @method, at the bytecode with this index. */
struct java_position {
	const struct java_method *method;
	u32 index;
};

/* Keeps each method that it reads. The JVM may unload them, so use it for one task only. */
struct java_methods *java_methods_new(struct jvm *jvm);
void java_methods_free(struct java_methods *methods);
DEFINE_AUTO(struct java_methods, java_methods_free)

/* The method whose Method is at @address; NULL if what lies there is none. */
const struct java_method *java_methods_find(struct java_methods *methods, u64 address);

/* The Method that @klass declares or inherits with these two Symbols, or 0. */
u64 java_methods_resolve(struct java_methods *methods, u64 klass, u64 name, u64 descriptor);

/* Whether a limit on work or memory was reached, so that searches may have failed for that. */
bool java_methods_exhausted(const struct java_methods *methods);

/* 0 if unknown. */
u32 java_position_line(const struct jvm *jvm, struct java_position position);

/* The line of a method that is all on one; else 0. */
u32 java_method_only_line(const struct jvm *jvm, const struct java_method *method);
