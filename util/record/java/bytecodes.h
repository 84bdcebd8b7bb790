/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the bytecodes of a method touch and call. HotSpot has rewritten some, which is undone. */
#pragma once

#include "util/record/java/methods.h"

enum java_action {
	JAVA_OTHER,
	JAVA_GET_FIELD, /* static ones too */
	JAVA_PUT_FIELD,
	JAVA_GET_ELEMENT,
	JAVA_PUT_ELEMENT,
	JAVA_ENTER_MONITOR,
	JAVA_CALL,
	JAVA_VIRTUAL_CALL,
};

struct java_bytecode {
	enum java_action action;
	u32 index; /* where it starts in its method */
	/*
	 * Of an element: a descriptor's first letter, with L for any reference and B for boolean.
	 */
	char letter;
	/*
	 * Of a field or a callee: a Klass, which is 0 if no code has used it yet, and two Symbols.
	 */
	u64 klass, name, descriptor;
};

/* Those (struct java_bytecode) that are not JAVA_OTHER; NULL if the method makes no sense. */
GArray *java_bytecodes_read(struct jvm *jvm, const struct java_method *method);
