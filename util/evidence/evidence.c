/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/evidence.h"

static const struct evidence_kind *const kinds[NR_EVIDENCE_KINDS] = {
	[EVIDENCE_HARDWARE] = &hardware_evidence,
	[EVIDENCE_TIMER] = &timer_evidence,
};

const char *const evidence_words[] = {
	[EVIDENCE_HARDWARE] = "hardware",
	[EVIDENCE_TIMER] = "timer",
	[NR_EVIDENCE_KINDS] = NULL,
};

const struct evidence_kind *evidence_kind(enum evidence evidence)
{
	return kinds[evidence];
}

enum evidence evidence_of(const struct recording *recording)
{
	for (enum evidence evidence = 0; evidence < NR_EVIDENCE_KINDS; evidence++) {
		if (kinds[evidence]->is_present(recording))
			return evidence;
	}
	/* perf takes any sample for a memory sample, and so its tables count it. */
	return EVIDENCE_HARDWARE;
}
