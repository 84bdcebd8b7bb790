/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/c2c/findings/numbering.h"

#define FIRST_SLOTS 64
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

struct numbering_slot {
	u64 high, low;
	u32 successor; /* the number plus 1; 0 in a free slot */
};

static struct numbering_slot *find_slot(const struct numbering *numbering, u64 high, u64 low)
{
	u64 mixed = high * GOLDEN_RATIO;
	u32 at = (u32)(((mixed ^ (mixed >> 32) ^ low) * GOLDEN_RATIO) >> 32);

	for (;; at++) {
		struct numbering_slot *slot = &numbering->slots[at & numbering->mask];

		if (!slot->successor || (slot->high == high && slot->low == low))
			return slot;
	}
}

static void grow(struct numbering *numbering)
{
	g_autofree struct numbering_slot *old = numbering->slots;
	size_t nr_old = old ? (size_t)numbering->mask + 1 : 0;
	size_t nr_new = MAX(nr_old * 4, FIRST_SLOTS);

	numbering->slots = g_new0(struct numbering_slot, nr_new);
	numbering->mask = (u32)(nr_new - 1);
	for (size_t i = 0; i < nr_old; i++) {
		if (old[i].successor)
			*find_slot(numbering, old[i].high, old[i].low) = old[i];
	}
}

u32 number_of(struct numbering *numbering, u64 high, u64 low)
{
	struct numbering_slot *slot;

	if (numbering->count >= numbering->mask / 2)
		grow(numbering);
	slot = find_slot(numbering, high, low);
	if (!slot->successor)
		*slot = (struct numbering_slot){ high, low, ++numbering->count };
	return slot->successor - 1;
}

void numbering_clear(struct numbering *numbering)
{
	g_free(numbering->slots);
	*numbering = (struct numbering){ 0 };
}
