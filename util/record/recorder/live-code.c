/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/recorder/live-code.h"

#include <unistd.h>

#include "util/record/recorder/proc.h"

bool live_code_read(s32 tid, const struct map *map, u64 address, struct live_code *code)
{
	u64 block = code_block_of(address);
	ssize_t size;

	code->start = block - MIN(block - map->start, CODE_MARGIN);
	code->size = MIN(block + CODE_BLOCK + CODE_MARGIN, map->end) - code->start;
	if (!binary_of(map) || binary_of(map)->fd < 0)
		return proc_read_memory(tid, code->start, code->bytes, code->size);
	size = pread(binary_of(map)->fd, code->bytes, code->size,
		     (off_t)(code->start - map->start + map->page_offset));
	code->size = MAX(size, 0);
	return address - code->start < code->size;
}
