/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions that accesses come from, with or without symbols. Not thread-safe. */
#pragma once

#include "util/callchain/stacks.h"
#include "util/explain/findings.h"
#include "util/symbols/debug-info.h"

/* One function is one pointer. Without a symbol, a stretch of nearby code stands in for it. */
struct function {
	u32 number; /* from 0, in the order in which they were found */
	/* Its symbol, or else its object: what stays the same in another build. */
	const char *stable_name;
	bool locks; /* it is a lock's own code, in the C library or the kernel */
};

struct functions *functions_new(void);
void functions_free(struct functions *functions);

const struct function *functions_find(struct functions *functions, const struct code *code);

/*
 * For a sample in a lock's own code: the innermost call in its chain from outside locks and library
 * headers. NULL if the chain does not reach one with a symbol.
 */
const struct code *functions_find_taker(struct functions *functions, struct stacks *stacks,
					const struct stack *stack);

/* Fills the names in @site, with strings that belong to @owner. @taker may be NULL. */
void functions_name_site(struct functions *functions, struct findings *owner,
			 const struct code *code, const struct code *taker,
			 struct finding_site *site);

/* "file.c:12", or NULL if @line is unknown. */
const char *describe_source(struct findings *owner, const struct source_line *line);
