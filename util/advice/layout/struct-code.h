/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A struct's new layout as C or C++ to paste, for where its source is not at hand. */
#pragma once

#include "util/advice/layout/structs.h"

/* In bits: where the compiler puts @member, when what comes before it ends at @bit. */
u64 member_natural_place(const struct type *type, const struct member *member, u64 bit);

static inline u64 member_old_place(const struct member *member)
{
	return member->offset * 8 + member->first_bit;
}

static inline u64 member_bits(const struct member *member)
{
	return member->bits ?: member->size * 8;
}

/* Whether its data members are all that its definition holds, so that printing it loses nothing. */
bool struct_can_print_whole(const struct struct_plan *plan);

/* NULL for other languages. Free it. */
char *struct_code(const struct struct_plan *plan, const struct struct_layout *layout);
