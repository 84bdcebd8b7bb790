/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/recorder/live-code.h"

#include <unistd.h>

#include "util/record/recorder/proc.h"

size_t live_code_copy(s32 tid, const struct map *map, u64 address, u8 *bytes, size_t size)
{
	ssize_t count;

	if (address < map->start || address >= map->end)
		return 0;
	size = MIN(size, map->end - address);
	if (!binary_of(map) || binary_of(map)->fd < 0)
		return proc_read_memory(tid, address, bytes, size) ? size : 0;
	count = pread(binary_of(map)->fd, bytes, size,
		      (off_t)(address - map->start + map->page_offset));
	return MAX(count, 0);
}

bool live_code_read(s32 tid, const struct map *map, u64 address, struct live_code *code)
{
	u64 block = code_block_of(address);

	code->start = block - MIN(block - map->start, CODE_MARGIN);
	code->size = live_code_copy(tid, map, code->start, code->bytes,
				    block + CODE_BLOCK + CODE_MARGIN - code->start);
	return address - code->start < code->size;
}
