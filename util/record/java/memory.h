/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The memory of a JVM that keeps running. It is only read, and nothing in it is trusted. Reads are
 * answered from copies of small blocks until jvm_memory_forget().
 */
#pragma once

#include "util/record/runtime/reader.h"

struct jvm_memory *jvm_memory_new(struct runtime_process *process);
void jvm_memory_free(struct jvm_memory *memory);
DEFINE_AUTO(struct jvm_memory, jvm_memory_free)

void jvm_memory_forget(struct jvm_memory *memory);

/*
 * About how many nanoseconds all reads have taken. It is counted, so a busy machine adds nothing.
 */
u64 jvm_memory_work(const struct jvm_memory *memory);

bool jvm_memory_read(struct jvm_memory *memory, u64 address, void *buffer, size_t size);

/* The unsigned number of @size bytes, at most 8, at @address; 0 if it cannot be read. */
u64 jvm_memory_number(struct jvm_memory *memory, u64 address, size_t size);

static inline u64 jvm_memory_word(struct jvm_memory *memory, u64 address)
{
	return jvm_memory_number(memory, address, sizeof(u64));
}

/* A copy of @size bytes with a NUL after them; NULL if they are unreadable or more than @limit. */
void *jvm_memory_copy(struct jvm_memory *memory, u64 address, u64 size, size_t limit);

/* A copy of the C string at @address; NULL if it is unreadable or too long for a name. */
char *jvm_memory_string(struct jvm_memory *memory, u64 address);
