/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The identity of a function, the same in every view. Not thread-safe. */
#pragma once

#include "util/arch/site.h"
#include "util/program/code.h"

/*
 * One function is one pointer. Copies of one object, as in containers, have their functions in
 * common. Without a symbol or an unwind table, a stretch of nearby code stands in for a function.
 */
struct function {
	u32 id;			     /* from 0, in the order in which they were found */
	const struct symbol *symbol; /* or NULL */
	/* Its symbol's name, or else its object's: what stays the same in another build. */
	const char *stable_name;
	u64 start; /* without a symbol: where it starts in its object, if has_start */
	bool has_start;
	bool locks; /* it is a lock's own code, in the C library or the kernel */
};

/* It lasts as long as the session. */
const struct function *code_function(const struct code *code);

/*
 * @function less what a compiler adds to name its copies, such as ".isra.0", which changes from
 * build to build.
 */
char *function_stem(const char *function);

/* The functions that have been found, which struct codes owns. */
struct functions *functions_new(void);
void functions_free(struct functions *functions);

/*
 * What sample_site_new() is to other code, for a @function of this @name that is as it ran. NULL
 * also where a tick tells nothing, since it waited for interrupts to come back on.
 */
struct sample_site *kernel_site_new(const struct decoded_function *function, const char *name,
				    u64 address, const struct skids *skids);
