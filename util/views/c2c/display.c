/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/views/c2c/display.h"

#include "util/evidence/access.h"

#define HITM_TITLES "HITM", "Node{cpus %hitms %stores}"

static const struct c2c_display_kind displays[] = {
	[DISPLAY_TOTAL_HITM] = { ANY_HITM, "tot", "Total HITMs", HITM_TITLES },
	[DISPLAY_LOCAL_HITM] = { COUNTS_AS(COUNT_LOCAL_HITM), "lcl", "Local HITMs", HITM_TITLES },
	[DISPLAY_REMOTE_HITM] = { COUNTS_AS(COUNT_REMOTE_HITM), "rmt", "Remote HITMs",
				  HITM_TITLES },
	[DISPLAY_PEER] = { ANY_PEER, "peer", "Peer Snoop", "Peer", "Node{cpus %peers %stores}" },
	[DISPLAY_CONFLICTS] = { COUNTS_AS(COUNT_CONFLICTS), "conflicts", "Inferred Conflicts",
				"Conflicts", "Node{cpus %conflicts %stores}" },
};

const struct c2c_display_kind *c2c_display_kind(enum c2c_display display)
{
	return &displays[display];
}

bool c2c_display_parse(enum c2c_display *display, const char *word, GError **error)
{
	for (enum c2c_display choice = DISPLAY_TOTAL_HITM; choice <= DISPLAY_PEER; choice++) {
		if (!strcmp(word, displays[choice].word)) {
			*display = choice;
			return true;
		}
	}
	return fail_usage(error, "'%s' is none of tot, lcl, rmt and peer", word);
}
