/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/counts.h"

void access_counts_add_tally(struct access_counts *sum, const struct access_tally *tally)
{
	for (size_t i = 0; i < NR_COUNTERS; i++)
		sum->of[i] += tally->counts.of[i];
	for (size_t i = 0; i < G_N_ELEMENTS(tally->slots); i++)
		access_counts_add(sum, tally->slots[i].counters, tally->slots[i].times);
}
