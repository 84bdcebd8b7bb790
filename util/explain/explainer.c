/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/explain/explainer.h"

#include "util/explain/describe/describe.h"

struct explainer {
	struct describer describer;
	GHashTable *known; /* struct c2c_line * -> struct finding * */
};

struct explainer *explainer_new(const struct c2c_lines *lines)
{
	struct explainer *explainer = g_new(struct explainer, 1);

	describer_init(&explainer->describer, lines);
	for (size_t i = 0; i < lines->nr_lines; i++)
		cost_add_line(&explainer->describer.total, lines, &lines->lines[i]);
	explainer->known = g_hash_table_new(NULL, NULL);
	return explainer;
}

void explainer_free(struct explainer *explainer)
{
	describer_clear(&explainer->describer);
	findings_free(explainer->describer.owner);
	g_hash_table_unref(explainer->known);
	g_free(explainer);
}

const struct finding *explainer_line(struct explainer *explainer, const struct c2c_line *line)
{
	const struct describer *describer = &explainer->describer;
	struct finding *finding = g_hash_table_lookup(explainer->known, line);
	struct line_set set;

	if (finding)
		return finding;
	set = line_set_of(describer->lines, line, describer->naming, describer->functions,
			  &describer->total);
	finding = findings_alloc(describer->owner, 1, sizeof(*finding));
	describe_finding(describer, &set, finding);
	line_set_clear(&set);
	g_hash_table_insert(explainer->known, (void *)line, finding);
	return finding;
}
