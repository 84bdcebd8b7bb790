/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives looks their stacks, and stores each different stack once. */
#pragma once

#include "util/record/recorder/observer.h"
#include "util/record/waits/peek.h"
#include "util/record/waits/unwind.h"

struct look_stacks *look_stacks_new(struct recorder *recorder);
void look_stacks_free(struct look_stacks *stacks);

/*
 * For a thread that sleeps in @call. Where a runtime knows the lock better than the kernel does, it
 * also sets the word and the owner of @look.
 */
void look_stacks_add_sleeping(struct look_stacks *stacks, struct live_thread *thread,
			      const struct thread_call *call, struct look *look);

/* For a thread that a probe caught at @frame. */
void look_stacks_add_running(struct look_stacks *stacks, struct live_thread *thread,
			     struct cfi_frame *frame, struct look *look);
