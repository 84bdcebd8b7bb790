/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records come in blocks, so that several threads can each work through their own. */
#pragma once

#include "util/perfdata/recording.h"

struct record {
	u32 type;
	u16 misc;
	struct cursor body;    /* what follows the 8-byte header */
	struct cursor payload; /* the trace data after an AUXTRACE record */
	u64 position;	       /* grows in file order, and is the same in every scan */
};

/* Whole records in file order, decompressed. The memory lasts until the worker's next block. */
struct block {
	const struct recording *recording;
	struct cursor records; /* those not read yet */
	size_t size;
	u32 index;	/* counts from 0 in file order, and is the same in every scan */
	u32 nr_samples; /* of its records, how many are samples */
	u32 nr_others;
	u32 nr_damaged; /* samples that block_next_sample() has passed over */
};

/* Takes the next record off @block; false at its end. */
bool block_next_record(struct block *block, struct record *record);

/* The same for the next that is not a sample. It counts block->nr_others down. */
bool block_next_other(struct block *block, struct record *record);
