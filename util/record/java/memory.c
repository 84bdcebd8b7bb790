/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/java/memory.h"

#include "util/base/table.h"

/* It divides the size of a page, so a block is readable as a whole or not at all. */
#define BLOCK_SIZE 512
#define BLOCK_BITS 11
#define MAX_STRING 255

/* Rough costs in nanoseconds, with the caller's search for the field that it reads. */
#define READ_COST 60
#define SYSTEM_CALL_COST 1500

struct block {
	u64 number, generation;
	bool readable;
	u8 bytes[BLOCK_SIZE];
};

struct jvm_memory {
	struct runtime_process *process;
	u64 generation, work;
	struct block blocks[BIT(BLOCK_BITS)];
};

struct jvm_memory *jvm_memory_new(struct runtime_process *process)
{
	struct jvm_memory *memory = g_new0(struct jvm_memory, 1);

	memory->process = process;
	memory->generation = 1;
	return memory;
}

void jvm_memory_free(struct jvm_memory *memory)
{
	g_free(memory);
}

void jvm_memory_forget(struct jvm_memory *memory)
{
	memory->generation++;
}

u64 jvm_memory_work(const struct jvm_memory *memory)
{
	return memory->work;
}

static bool fetch(struct jvm_memory *memory, u64 address, void *buffer, size_t size)
{
	memory->work += SYSTEM_CALL_COST;
	return memory->process->read(memory->process, address, buffer, size);
}

static const struct block *find_block(struct jvm_memory *memory, u64 number)
{
	struct block *block = &memory->blocks[hash_bits(number, BLOCK_BITS)];

	if (block->number != number || block->generation != memory->generation) {
		block->number = number;
		block->generation = memory->generation;
		block->readable = fetch(memory, number * BLOCK_SIZE, block->bytes, BLOCK_SIZE);
	}
	return block->readable ? block : NULL;
}

bool jvm_memory_read(struct jvm_memory *memory, u64 address, void *buffer, size_t size)
{
	memory->work += READ_COST;
	if (address < SMALLEST_PAGE || address + size < address)
		return false;
	if (size > BLOCK_SIZE)
		return fetch(memory, address, buffer, size);
	for (size_t done = 0, part; done < size; done += part) {
		const struct block *block = find_block(memory, (address + done) / BLOCK_SIZE);
		size_t offset = (address + done) % BLOCK_SIZE;

		if (!block)
			return false;
		part = MIN(size - done, BLOCK_SIZE - offset);
		memcpy((u8 *)buffer + done, block->bytes + offset, part);
	}
	return true;
}

u64 jvm_memory_number(struct jvm_memory *memory, u64 address, size_t size)
{
	u64 value = 0;

	if (size > sizeof(value) || !jvm_memory_read(memory, address, &value, size))
		return 0;
	return GUINT64_FROM_LE(value);
}

void *jvm_memory_copy(struct jvm_memory *memory, u64 address, u64 size, size_t limit)
{
	g_autofree u8 *copy = size <= limit ? g_malloc(size + 1) : NULL;

	if (!copy || !jvm_memory_read(memory, address, copy, size))
		return NULL;
	copy[size] = '\0';
	return g_steal_pointer(&copy);
}

char *jvm_memory_string(struct jvm_memory *memory, u64 address)
{
	char text[MAX_STRING + 1];

	for (size_t i = 0; i < sizeof(text) && jvm_memory_read(memory, address + i, &text[i], 1);
	     i++) {
		if (!text[i])
			return g_strdup(text);
	}
	return NULL;
}
