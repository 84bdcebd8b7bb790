/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the code of an access says of its data, worked out once for each instruction. */
#pragma once

#include "util/evidence/access.h"
#include "util/naming/flow/cache.h"
#include "util/naming/flow/pointee.h"

struct site {
	const struct code *code;
	u64 address;				 /* link address; 0 if unknown */
	const struct decoded_function *function; /* NULL without the binary, or a decoder for it */
	const struct instruction *instruction;	 /* or NULL */

	/* Private. */
	bool is_studied;
	struct value pointer;
	struct pointee pointee;
	const char *name;     /* of the pointee; NULL if it is unknown */
	const char *own_name; /* the same, before its callers were asked */
};

/* @stacks may be NULL. */
struct sites *sites_new(struct session *session, struct stacks *stacks, struct flow_cache *flows);
void sites_free(struct sites *sites);

/* The site of the instruction that made @access. It lasts as long as @sites. */
struct site *sites_find(struct sites *sites, const struct access *access);

/* The operand of @site that made @access. NULL if none can have: samples may skid. */
const struct memory_operand *site_operand(const struct site *site, const struct access *access);

/* What @access, which @site made, points at, and the name of that. False if it is not certain. */
bool sites_find_pointee(struct sites *sites, struct site *site, const struct access *access,
			struct pointee *pointee, const char **name);
