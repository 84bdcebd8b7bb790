/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where the first pass over a recording found its blocks, so that later passes can read them side
 * by side. Blocks that had to be unpacked go to a temporary file: zstd is one stream, which only
 * one thread can unpack. Private to util/perfdata.
 */
#pragma once

#include "util/base/base.h"

struct block_place {
	int fd; /* negative: it is in no file */
	u64 offset;
	size_t size;
};

struct block_list {
	GArray *places; /* struct block_place, by the index of the block */
	u64 size;	/* of all together */
	_Atomic bool has_gap;

	int unpacked; /* the temporary file, or -1 */
	u64 unpacked_size, room;
};

struct block_list *block_list_new(void);
void block_list_free(struct block_list *list);

/* A @place without a file gets one in the temporary file, if that has room. */
void block_list_add(struct block_list *list, struct block_place *place);

/* Fills such a place. On any thread. */
void block_list_store(struct block_list *list, struct block_place place, const void *data);
