/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Hints are what some timer samples tell that others lack.
 *
 * - A load such as `p = p->field` overwrites the register that held its address. But other samples
 *   may have caught that pointer just after it was read from memory.
 * - A sample where paths join may or may not follow the access just above. Other samples may show
 *   that its thread does come that way.
 */
#pragma once

#include "util/arch/site.h"
#include "util/base/memory.h"

/* One sample, and the values that follow from its registers. */
struct observation {
	const struct sample_site *site;
	struct cpu_state state; /* with the stack pointer, and the registers that the site reads */
	s32 pid, tid;

	/* Filled by hints_draw_lessons() and hints_evaluate(). */
	u32 failed_recalls;
	u64 values[MAX_SITE_VALUES];
};

struct hints *hints_new(void);
void hints_free(struct hints *hints);
DEFINE_AUTO(struct hints, hints_free)

/* Whether a sample at @site teaches more than that it was there, and so needs its `state`. */
static inline bool hints_need_state(const struct sample_site *site)
{
	bool has_join = false;

	for (unsigned int i = 0; i < site->nr_accesses; i++)
		has_join |= site->accesses[i].join;
	return has_join || site->nr_sightings;
}

/* Adds what @observation teaches to @lessons. On any thread. */
void hints_draw_lessons(struct observation *observation, struct pile *lessons);

/* The order of @lessons does not matter. Call it for all samples before the two below. */
void hints_learn(struct hints *hints, const struct pile *lessons);

/* Works out the site's values, recalling the pointers that never changed. */
void hints_evaluate(const struct hints *hints, struct observation *observation);

enum certainty {
	ACCESS_MADE,
	ACCESS_NOT_MADE,
	ACCESS_UNKNOWN,
};

/* Whether the evaluated @observation made @access, at the address that its values give. */
enum certainty hints_confirm(const struct hints *hints, const struct observation *observation,
			     const struct site_access *access);
