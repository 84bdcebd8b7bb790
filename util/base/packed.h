/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Holds arrays of structs in a fraction of their size: a byte that is the same in all records of an
 * array is stored once. zstd would save more, but takes ten times as long to unpack.
 */
#pragma once

#include "util/base/base.h"

/* A record's size is a multiple of 8 bytes, up to this. */
#define MAX_PACKED_RECORD 32

/* The arrays of one piece have so many bytes together at most, before they are packed. */
#define MAX_PIECE_SIZE (512 << 10)

/* For one thread at a time. It starts zeroed. */
struct packer {
	u8 *start, *next; /* in the chunk that it fills */
};

/* Starts a piece for up to eight arrays, which have @size bytes. It is for packed_release(). */
const u8 *packer_begin(struct packer *packer, size_t size);
void packer_add(struct packer *packer, const void *records, size_t count, size_t size);

/* Its pieces last until they are released. */
void packer_clear(struct packer *packer);

/* The number of records in @array, which is a piece or what packed_take() returned. */
size_t packed_count(const u8 *array);

/* Fills @records, and returns the next array of the piece. */
const u8 *packed_take(const u8 *array, void *records, size_t size);

/* On any thread. Memory goes back to the system in chunks, once all their pieces are released. */
void packed_release(const u8 *piece);
