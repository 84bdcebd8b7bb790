/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of the observer that saves what the analysis needs of the running kernel. */
#pragma once

#include "util/program/symbols/kernel/image.h"
#include "util/record/recorder/observer.h"

/* ---- slabs.c: which slab cache the memory that threads share belongs to ---- */

/* Without an @image it finds nothing. */
struct slab_finder *slab_finder_new(struct recorder *recorder, struct kernel_image *image);
void slab_finder_free(struct slab_finder *finder);

/* Takes an @address that @sample used, and stores what it finds. */
void slab_finder_see(struct slab_finder *finder, const struct sample *sample, u64 address);

/* The names of the structs that the stored caches may hold, as a set. */
GHashTable *slab_finder_structs(const struct slab_finder *finder);

/* ---- types.c ---- */

/*
 * BTF that stands alone, with the functions and variables of @whole that are in the set @names, its
 * @structs (a set, or NULL), and the types that those lead to. NULL if there are none.
 */
struct btf *btf_excerpt(const struct btf *whole, GHashTable *names, GHashTable *structs);
