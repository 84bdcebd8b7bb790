/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions that were inlined at an address. Not thread-safe. */
#pragma once

#include "util/symbols/dso.h"

struct inlined_frame {
	const char *function;	 /* demangled and escaped; NULL for the one that holds the others */
	struct source_line line; /* where that function is at; path is NULL if unknown */
};

/* Remembers where the functions of each compilation unit are, and owns the strings. */
struct inlined_index *inlined_index_new(void);
void inlined_index_free(struct inlined_index *index);
DEFINE_AUTO(struct inlined_index, inlined_index_free)

/*
 * The struct inlined_frame at @offset, the innermost first; the last is the function that has a
 * symbol. NULL if nothing is inlined there, or there is no debug information.
 */
GArray *inlined_frames(struct inlined_index *index, struct dso *dso, u64 offset);
