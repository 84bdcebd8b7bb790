/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds where records begin and end. Private to util/data. */
#pragma once

#include "util/data/block.h"

/* The whole records at the start of some bytes, and why there are no more. */
struct frame {
	size_t size;
	u32 nr_samples, nr_others;
	bool has_compressed;
	bool damaged; /* the next record has an impossible size */
	u64 wanted;   /* else, the bytes that it needs at least */
};

struct frame frame_records(struct cursor bytes);
