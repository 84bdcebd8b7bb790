/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns judged lines into a finding. The other files here each fill some of its members. */
#pragma once

#include "util/explain/judge/sets.h"

struct describer {
	struct findings *owner; /* of all that is made */
	const struct c2c_lines *lines;
	struct naming *naming;
	struct functions *functions;
	struct cost total;
};

/* With an empty owner, and a total of 0. */
void describer_init(struct describer *describer, const struct c2c_lines *lines);
/* Leaves the owner to the caller. */
void describer_clear(struct describer *describer);

/* Fills all of @finding. */
void describe_finding(const struct describer *describer, const struct line_set *set,
		      struct finding *finding);
