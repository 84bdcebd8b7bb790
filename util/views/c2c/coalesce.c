/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/views/c2c/coalesce.h"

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
