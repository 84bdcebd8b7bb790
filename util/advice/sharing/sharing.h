/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What truly shared data is for, which decides how threads can share it less. */
#pragma once

#include "util/verdict/study.h"

/* What code does with some data. */
enum handling {
	/* How it makes the new value. */
	HANDLING_ADDS,
	HANDLING_SUBTRACTS,
	HANDLING_SCRAMBLES, /* it multiplies or xors, with nothing but constants */
	HANDLING_UNLINKS,   /* it takes a word that the old value points to */
	HANDLING_MARKS,	    /* it stores a constant */
	HANDLING_SETS,	    /* in any other way */

	/* What else it does with the value that it has read. */
	HANDLING_TESTS,
	HANDLING_FREES,	  /* something, after such a test */
	HANDLING_USES,	  /* as an address or an index, or by storing it elsewhere */
	HANDLING_MAY_USE, /* it is there for a callee or the caller to take */
	NR_HANDLINGS
};

#define HANDLING_UPDATES (BIT(HANDLING_TESTS) - 1)

/* One instruction that was sampled on the data. */
struct handler {
	const struct spot *spot;
	u32 handlings; /* BIT() of each; 0 if its code cannot be read */
	s64 constant;  /* with HANDLING_MARKS */
};

/* Fills the handlings of all the @count instructions that were sampled on one piece of data. */
void handlers_trace(struct handler *handlers, size_t count);

/* PURPOSE_DATA unless the type, the code or the name of what @top touches leave little doubt. */
enum purpose purpose_of(const struct study *study, const struct spot *top);

/* Whether @field is a part of a library's object, which the user can only call on. */
bool is_in_library_object(const struct data_field *field);
