/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What turns one kind of evidence into accesses. Only util/evidence calls these. */
#pragma once

#include "util/evidence/source.h"

struct access_reader {
	enum evidence evidence;
	bool (*is_present)(const struct recording *recording);

	/* Returns the state that the others take; NULL on failure. @stacks may be NULL. */
	void *(*open)(struct session *session, struct stacks *stacks, GError **error);
	void (*close)(void *state);

	/* As access_source_scan(). */
	bool (*scan)(void *state, enum access_filter filter, access_visitor *visit, void *context,
		     GError **error);

	/* As access_source_assess(). */
	void (*assess)(void *state, const struct access_totals *totals, struct coverage *coverage);
};

/* The CPU's own memory samples, Arm SPE traces included. */
extern const struct access_reader hardware_reader;

/* Accesses inferred from timer samples with registers. */
extern const struct access_reader timer_reader;
