/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How to declare data so that fields which must not share a cache line do not. */
#pragma once

#include "util/advice/patch/patch.h"
#include "util/naming/naming.h"

/* Fields of one group may stay together. Fields of different groups must be parted. */
struct layout_use {
	const struct data_field *field;
	unsigned int group;
	s32 tid; /* a thread that uses it */
};

struct layout_context {
	u32 line_size;
	struct naming *naming;
	struct sources *sources; /* NULL for no patches */
};

struct layout_change {
	char *subject;		     /* struct conf, counters */
	char *summary;		     /* one sentence: what to do, and its cost in bytes */
	char *code;		     /* C or C++ lines to paste, indented by tabs; or NULL */
	char *reminder;		     /* one sentence on allocation or on uses to change; or NULL */
	struct source_line declared; /* what the code replaces; its path is NULL if unknown */
	u64 old_size, new_size;	     /* of the subject, in bytes */

	struct patch *patch; /* or NULL */
	char *why_no_patch;  /* a clause; NULL if none was tried */
};

/*
 * The changes (struct layout_change *, freed with the array) that part the groups in @uses. It
 * finds for itself whether members, elements, heap objects or variables are to be parted. @uses may
 * span several lines and repeat fields: only fields that share a line are compared, so groups may
 * be numbered line by line. Empty if the fields have no types or symbols to go by.
 */
GPtrArray *layout_advise(const struct layout_use *uses, size_t count,
			 const struct layout_context *context);
