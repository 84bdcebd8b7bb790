/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Walks the Java part of a stack, through interpreted, compiled and inlined methods. */
#pragma once

#include "util/record/java/code-cache.h"

struct java_frames *java_frames_new(struct jvm *jvm);
void java_frames_free(struct java_frames *frames);

/* Call it after a collection, which may have freed code and methods. */
void java_frames_forget(struct java_frames *frames);

struct java_frame {
	u64 pc, sp, fp;
	/* A copy of the stack of a thread that runs. With NULL, the JVM's memory is read. */
	const struct cfi_frame *copy;
};

/* Adds the methods from @frame outward to @stack. Their names last until they are forgotten. */
void java_frames_walk(struct java_frames *frames, struct java_frame frame,
		      struct attached_stack *stack);
