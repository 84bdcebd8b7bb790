/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The blocks in which threads keep the thread-local variables of their program. */
#pragma once

#include "util/evidence/access.h"

struct thread_local_block {
	struct dso *program;
	u64 start;
};

struct thread_locals *thread_locals_new(const struct session *session);
void thread_locals_free(struct thread_locals *locals);

/* The block of any thread of @access's process that holds @address. Libraries' are not known. */
bool thread_locals_find(struct thread_locals *locals, const struct access *access, u64 address,
			struct thread_local_block *block);
