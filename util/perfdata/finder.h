/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds a recording's blocks. Each record tells where the next one starts, so only one thread at a
 * time can. Private to util/perfdata.
 */
#pragma once

#include "util/perfdata/block-list.h"
#include "util/perfdata/reader.h"

/* Where the next block will most likely end. */
struct forecast {
	int fd; /* negative: there is no telling */
	u64 end, end_of_file;
};

/* One thread's try for a block. */
struct attempt {
	GByteArray *buffer;
	struct forecast read; /* what finder_read_ahead() has put in the buffer */
	u8 *ahead;	      /* where that starts */

	/* The result. */
	struct block block;
	struct block_place place; /* has no fd if it was unpacked */
};

struct finder {
	const struct recording *recording;
	enum reader_mode mode;
	u64 done, total; /* stored bytes */
	char *damage;	 /* the first that ended a file early */
	GError *error;

	/* Private. */
	guint part;
	u64 offset; /* of the next record in that part */
	u32 nr_blocks;
	struct inflater *inflater; /* of this part, once it has had a compressed record */
	GByteArray *stored;	   /* what the inflater is working on */
};

void finder_init(struct finder *finder, const struct recording *recording, enum reader_mode mode);
void finder_clear(struct finder *finder);

/* False at the end, or after an error. */
bool finder_next(struct finder *finder, struct attempt *attempt);

struct forecast finder_forecast(const struct finder *finder);

/* Room in @buffer for the @size bytes at @offset in a file. */
u8 *room_to_read(GByteArray *buffer, u64 offset, size_t size);

/* Reads what may be the block that comes @nr_skipped after the one of @forecast. On any thread. */
void finder_read_ahead(const struct recording *recording, struct forecast forecast,
		       size_t nr_skipped, struct attempt *attempt);
