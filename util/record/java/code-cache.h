/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The code that a JVM has generated: compiled methods, the interpreter and stubs. */
#pragma once

#include "util/record/java/heap.h"
#include "util/record/java/methods.h"

enum java_code_kind {
	JAVA_COMPILED,
	JAVA_INTERPRETER, /* the part of it for one bytecode */
	JAVA_STUB,
};

struct java_code {
	enum java_code_kind kind;
	u64 blob; /* the address of its CodeBlob */
	struct java_range instructions;
	u64 method; /* the address of the Method that was compiled, or 0 */
	/* It differs from that of other code at the same address, be it of the same method. */
	u64 identity;
};

/* The calls that lead to an instruction in a compiled method, the innermost first. */
struct java_scope {
	struct java_position positions[RUNTIME_MAX_FRAMES];
	size_t depth;
};

struct java_code_cache *java_code_cache_open(struct jvm *jvm);
void java_code_cache_free(struct java_code_cache *cache);

bool java_code_cache_holds(const struct java_code_cache *cache, u64 address);

/* The code that is at @address now. */
bool java_code_cache_find(struct java_code_cache *cache, u64 address, struct java_code *code);

/* What the JVM calls a stub, or NULL. */
char *java_code_stub_name(struct jvm *jvm, const struct java_code *code);

/*
 * Where the instruction that ends at @end came from. By default the JVM notes that only for
 * calls. With @is_complete it has noted every place where the answer changes.
 */
bool java_code_scope(struct jvm *jvm, struct java_methods *methods, const struct java_code *code,
		     u64 end, bool is_complete, struct java_scope *scope);

/* The addresses (u64) of what a compiled method refers to: Methods that it inlines, and others. */
GArray *java_code_metadata(struct jvm *jvm, const struct java_code *code);
