/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which units of DWARF mention an address. Nothing indexes variables by theirs, and reading every
 * unit of a large program takes seconds. But a variable's location spells its address out, so a
 * search of the raw bytes finds the units that are worth reading.
 */
#pragma once

#include <elfutils/libdw.h>

#include "util/base/base.h"

struct mentions *mentions_new(Dwarf *dwarf);
void mentions_free(struct mentions *mentions);

/* Of the units that could be searched, in bytes. */
size_t mentions_size(const struct mentions *mentions);

/*
 * The units (const Dwarf_Die *) that may have a variable at an address from @first to @last, the
 * likeliest first. Some may be listed twice. The first call makes the search.
 */
GPtrArray *mentions_find(struct mentions *mentions, u64 first, u64 last);
