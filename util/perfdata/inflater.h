/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unpacks compressed records: one zstd stream, which they cut even inside a record. */
#pragma once

#include "util/perfdata/frame.h"

struct inflater *inflater_new(bool swap);
void inflater_free(struct inflater *inflater);

/* Takes a block with compressed records. Its memory must last until the inflater is idle. */
void inflater_feed(struct inflater *inflater, const struct block *block);
bool inflater_is_idle(const struct inflater *inflater);

/*
 * Replaces @out with whole records, about @size bytes, and sets @frame to them. Returns what is
 * wrong with what follows, or NULL.
 */
const char *inflater_read(struct inflater *inflater, GByteArray *out, size_t size,
			  struct record_frame *frame);

/* Whether it holds the start of a record whose end has not come. */
bool inflater_is_mid_record(const struct inflater *inflater);
