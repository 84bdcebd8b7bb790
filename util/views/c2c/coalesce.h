/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `--coalesce`: what keeps the rows of a line apart. */
#pragma once

#include "util/base/base.h"

enum coalesce_field {
	COALESCE_OFFSET,
	COALESCE_PID,
	COALESCE_TID,
	COALESCE_IADDR,
	COALESCE_DSO,
	NR_COALESCE_FIELDS
};

/* In the order given; the offset always comes first. */
struct c2c_coalesce {
	enum coalesce_field fields[NR_COALESCE_FIELDS];
	unsigned int nr_fields;
	const char *text; /* as the user wrote it */
};

/* Parses a list such as "pid,iaddr"; @text must outlive @coalesce. */
bool c2c_coalesce_parse(struct c2c_coalesce *coalesce, const char *text, GError **error);
bool c2c_coalesce_has(const struct c2c_coalesce *coalesce, enum coalesce_field field);
