/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/c2c/counts.h"

static const struct {
	u32 counters;
	const char *title;
} displays[] = {
	[DISPLAY_TOTAL_HITM] = { ANY_HITM, "Total HITMs" },
	[DISPLAY_LOCAL_HITM] = { COUNTS_AS(COUNT_LOCAL_HITM), "Local HITMs" },
	[DISPLAY_REMOTE_HITM] = { COUNTS_AS(COUNT_REMOTE_HITM), "Remote HITMs" },
	[DISPLAY_PEER] = { ANY_PEER, "Peer Snoop" },
	[DISPLAY_CONFLICTS] = { COUNTS_AS(COUNT_CONFLICTS), "Inferred Conflicts" },
};

void c2c_tally_add_to(struct c2c_counts *sum, const struct c2c_tally *tally)
{
	for (size_t i = 0; i < NR_COUNTERS; i++)
		sum->of[i] += tally->counts.of[i];
	for (size_t i = 0; i < G_N_ELEMENTS(tally->slots); i++)
		c2c_counts_add_access(sum, tally->slots[i].counters, tally->slots[i].times);
}

u32 c2c_display_counters(enum c2c_display display)
{
	return displays[display].counters;
}

const char *c2c_display_title(enum c2c_display display)
{
	return displays[display].title;
}
