/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Holds what the second scan keeps, and then deals it out to its lines. An item is a struct access
 * or a struct repeat, which both start with their time.
 */
#pragma once

#include "util/evidence/contention/contention.h"

struct kept *kept_new(unsigned int nr_workers, size_t nr_lines, size_t item_size);
void kept_free(struct kept *kept);

/* Room for an item of the line with index @line. Workers may call it side by side. */
void *kept_add(struct kept *kept, unsigned int worker, u32 run, u32 line);

/*
 * Gives each of the @lines the number of its items, and those as `stored` or as `repeats`: in time
 * order, and then in file order. They last as long as @kept.
 */
void kept_deal(struct kept *kept, struct contended_line *lines);
