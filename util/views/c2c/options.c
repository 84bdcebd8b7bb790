/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/views/c2c/options.h"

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

static const char *const field_names[NR_COALESCE_FIELDS] = {
	[COALESCE_OFFSET] = "offset", [COALESCE_PID] = "pid", [COALESCE_TID] = "tid",
	[COALESCE_IADDR] = "iaddr",   [COALESCE_DSO] = "dso",
};

bool c2c_coalesce_has(const struct c2c_coalesce *coalesce, enum coalesce_field field)
{
	for (unsigned int i = 0; i < coalesce->nr_fields; i++) {
		if (coalesce->fields[i] == field)
			return true;
	}
	return false;
}

bool c2c_coalesce_parse(struct c2c_coalesce *coalesce, const char *text, GError **error)
{
	g_auto(GStrv) words = g_strsplit_set(text, ", ", -1);

	*coalesce = (struct c2c_coalesce){ { COALESCE_OFFSET }, 1, text };
	for (char **word = words; *word; word++) {
		enum coalesce_field field = 0;

		if (!**word)
			continue;
		while (field < NR_COALESCE_FIELDS && strcmp(*word, field_names[field]) != 0)
			field++;
		if (field == NR_COALESCE_FIELDS)
			return fail_usage(error, "'%s' is none of pid, tid, iaddr and dso", *word);
		if (!c2c_coalesce_has(coalesce, field))
			coalesce->fields[coalesce->nr_fields++] = field;
	}
	return true;
}
