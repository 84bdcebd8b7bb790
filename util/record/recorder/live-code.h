/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the code that a running process has at an address, without stopping it. */
#pragma once

#include "util/record/recorder/tasks.h"

/* A block of code, with as much of its margins as its map has. */
struct live_code {
	u64 start; /* the address of the bytes */
	size_t size;
	u8 bytes[CODE_BLOCK + 2 * CODE_MARGIN];
};

static inline u64 code_block_of(u64 address)
{
	return address - address % CODE_BLOCK;
}

/* From the file of @map if that is held, and else from memory. False, with errno, if it fails. */
bool live_code_read(s32 tid, const struct map *map, u64 address, struct live_code *code);

/* The same for at most @size bytes from @address on. Returns how many @map has, or 0. */
size_t live_code_copy(s32 tid, const struct map *map, u64 address, u8 *bytes, size_t size);

/* Whether no file has the code of @map, or none that stays as it is. */
static inline bool is_generated_code(const struct map *map)
{
	return !map->object || map->shared || map->dso->origin.kind == DSO_JIT;
}

/*
 * If the anonymous code at @sample's address was copied from a file, records it as a map of that
 * file again, and so keeps its symbols and types. Returns whether it did; the process's maps have
 * then changed.
 */
bool moved_code_restore(struct tasks *tasks, struct live_thread *thread,
			const struct sample *sample);
