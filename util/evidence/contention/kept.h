/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Holds the accesses that the second scan keeps, and then deals them out to their lines. */
#pragma once

#include "util/evidence/contention/contention.h"

struct kept *kept_new(unsigned int nr_workers, struct contended_line *lines, size_t nr_lines);
void kept_free(struct kept *kept);
DEFINE_AUTO(struct kept, kept_free)

/* Room for an access to the line with index @line. Workers may call it side by side. */
struct access *kept_add(struct kept *kept, unsigned int worker, u32 run, u32 line);

/*
 * Gives each of the lines its accesses, in time order and then in file order. Returns the array
 * that they point into, for free().
 */
struct access *kept_deal(struct kept *kept);
