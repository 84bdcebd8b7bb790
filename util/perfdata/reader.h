/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One pass over a recording's records, shared by any number of threads. */
#pragma once

#include "util/perfdata/block.h"

enum reader_mode {
	READ_DECOMPRESSED,
	READ_AS_STORED, /* compressed records stay as they are */
};

struct reader *reader_new(const struct recording *recording, enum reader_mode mode);
void reader_free(struct reader *reader);
DEFINE_AUTO(struct reader, reader_free)

/* Reads the next block into the calling thread's @buffer. False at the end, or after an error. */
bool reader_next(struct reader *reader, GByteArray *buffer, struct block *block);

/* How many of the stored bytes have been read. */
void reader_progress(struct reader *reader, u64 *done, u64 *total);

/* Makes reader_next() return false from now on. */
void reader_stop(struct reader *reader);

/* After the last block: false if reading failed. Damage that ended a file early becomes a note. */
bool reader_finish(struct reader *reader, GError **error);
