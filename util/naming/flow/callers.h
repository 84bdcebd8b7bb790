/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What those who call or start a function know of its arguments. Addresses are link addresses. */
#pragma once

#include "util/naming/flow/cache.h"
#include "util/naming/flow/pointee.h"

/* What the threads that start at @function are passed, by pthread_create(). */
struct value callers_thread_argument(struct flow_cache *flows, struct dso *dso,
				     const struct decoded_function *function);

/*
 * The one call that allocates what is then kept in a pointer to @wanted, among the functions of the
 * unit that describes it. 0 if there is none, or if there are several.
 */
u64 callers_find_allocation(struct flow_cache *flows, const struct pointee *wanted);

/* Where @pointer comes from an argument of @function, adds what all its callers agree on. */
void callers_ask_all(struct flow_cache *flows, struct dso *dso,
		     const struct decoded_function *function, struct value *pointer);

/* The same from the one chain of calls that led to @callee. */
void callers_ask_chain(struct flow_cache *flows, const struct code *callee, struct stacks *stacks,
		       const struct stack *stack, struct value *pointer);
