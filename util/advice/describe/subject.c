/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/describe/subject.h"

static u64 samples_of(const struct finding_field *field)
{
	return field->reads + field->writes;
}

bool field_is_busier(const struct finding_field *field, const struct finding_field *than)
{
	return !than || (COMPARE(field->contended, than->contended)
				 ?: COMPARE(samples_of(field), samples_of(than))) > 0;
}

struct subject subject_of(struct findings *owner, const struct finding *finding)
{
	const struct finding_field *end = finding->fields + finding_nr_first_fields(finding);
	struct subject subject = { owner, finding, .culprit = finding->fields };
	const struct finding_field *field, *busiest = NULL;

	for (field = finding->fields; field < end; field++) {
		if (field->writes > subject.culprit->writes)
			subject.culprit = field;
		if (field_is_busier(field, busiest))
			busiest = field;
		if (field->shared && (!subject.shared || field->lock > subject.shared->lock ||
				      (field->lock == subject.shared->lock &&
				       field_is_busier(field, subject.shared))))
			subject.shared = field;
	}
	for (field = finding->fields; field < end; field++) {
		if (field->group != subject.culprit->group &&
		    field_is_busier(field, subject.neighbour))
			subject.neighbour = field;
	}
	subject.shared = subject.shared ?: busiest;
	return subject;
}

/* Across many lines, one element's name would mislead. */
const char *subject_name(const struct subject *subject, const struct finding_field *field)
{
	return subject->finding->nr_lines > 1 && field->type ? field->key : field->name;
}
