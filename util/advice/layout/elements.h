/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How threads divide an array of numbers or of library types, which decides how to part them. */
#pragma once

#include "util/advice/layout.h"

enum division {
	DIVIDED_BY_ELEMENT,    /* each thread has one */
	DIVIDED_INTERLEAVED,   /* each has many, with the others' in between */
	DIVIDED_BY_LAST_INDEX, /* the same, in an array of arrays */
	DIVIDED_BY_STRETCH,
	DIVIDED_BY_BLOCK, /* each has an allocation of its own, and those touch */
};

/* That of the array of @field. @uses are sorted by address. */
enum division find_division(const struct layout_use *uses, size_t count,
			    const struct data_field *field, u32 line_size);
