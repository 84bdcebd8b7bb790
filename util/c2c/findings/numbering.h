/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers keys from 0 in the order in which they come. It is asked several times an access. */
#pragma once

#include "util/base.h"

struct numbering {
	struct numbering_slot *slots;
	u32 mask;
	u32 count; /* of distinct keys; a zeroed numbering is empty */
};

/* The number of the key made of @high and @low. A new key gets numbering->count, which rises. */
u32 number_of(struct numbering *numbering, u64 high, u64 low);

void numbering_clear(struct numbering *numbering);
DEFINE_AUTO(struct numbering, numbering_clear)

/* An empty numbering that is cleared when it leaves scope. */
#define SCOPED_NUMBERING(name)                                             \
	AUTO(numbering_clear) struct numbering *name = &(struct numbering) \
	{                                                                  \
		0                                                          \
	}

/* Adds to a GArray that grows with a numbering, and that was made to clear new items. */
#define numbered_item(array, type, number)                    \
	({                                                    \
		u32 number_ = (number);                       \
		if (number_ >= (array)->len)                  \
			g_array_set_size(array, number_ + 1); \
		&g_array_index(array, type, number_);         \
	})

#define cleared_array_new(type) g_array_new(false, true, sizeof(type))
