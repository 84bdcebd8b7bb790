/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Unwinds a thread's stack while the program runs, so that a recording holds the addresses of its
 * calls and none of its data. It reads only .eh_frame: symbols and debug files would take too long.
 */
#pragma once

#include "util/perfdata/looks.h"
#include "util/program/callchain/cfi.h"
#include "util/record/recorder/tasks.h"

/* So much of a stack is read. With a sample's other fields, it fits into a ring of four pages. */
#define STACK_COPY_SIZE (15 << 10)

struct live_unwinder *live_unwinder_new(void);
void live_unwinder_free(struct live_unwinder *unwinder);

/*
 * Fills the frames of @stack, as far as the code lies in files. Of @frame it needs the pc, the
 * stack pointer and the memory; it leaves it at the last of them.
 */
void live_unwind(struct live_unwinder *unwinder, const struct live_thread *thread,
		 struct cfi_frame *frame, struct attached_stack *stack);
