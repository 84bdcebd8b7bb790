/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds where records begin and end. Private to util/perfdata. */
#pragma once

#include "util/perfdata/block.h"

struct record_header {
	u32 type;
	u16 misc;
	u16 size; /* the header's own included */
};

static inline struct record_header record_peek_header(const struct cursor *records)
{
	return (struct record_header){ cursor_peek_u32(records, 0), cursor_peek_u16(records, 4),
				       cursor_peek_u16(records, 6) };
}

/* Of the block's next record. */
static inline u64 block_position(const struct block *block)
{
	return (u64)block->index << 32 | (block->size - block->records.left);
}

/* The whole records at the start of some bytes, and why there are no more. */
struct record_frame {
	const u8 *start;
	size_t size;
	u32 nr_samples, nr_others;
	bool has_compressed;
	bool damaged; /* the next record has an impossible size */
	u64 wanted;   /* else, the bytes that it needs at least */
};

struct record_frame frame_records(struct cursor bytes);

struct block block_of_frame(const struct recording *recording, u32 index,
			    const struct record_frame *frame);
