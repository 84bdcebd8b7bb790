/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What those who call or start a function know of its arguments. Addresses are link addresses. */
#pragma once

#include "util/naming/flow/cache.h"
#include "util/naming/flow/pointee.h"

/* A function with more callers than this serves more than one field. */
#define MAX_CALLS 64

/* An instruction that holds an address. */
struct reference {
	struct dso *dso;
	const struct decoded_function *function;
	const struct instruction *instruction;
};

struct callers {
	/*
	 * The code that calls a function or takes its address; some twice. It ends past MAX_CALLS.
	 */
	GArray *references;
	bool has_others; /* data has its address, or other objects may call it */
};

/* The first call for a function searches all of its object. The result lasts as long as @flows. */
const struct callers *callers_find(struct flow_cache *flows, struct dso *dso,
				   const struct decoded_function *function);

/* The instruction that ends at or just after @address: chains have either. */
const struct instruction *instruction_before(const struct decoded_function *function, u64 address);

/* What the threads that start at @function are passed, by pthread_create(). */
struct value callers_thread_argument(struct flow_cache *flows, struct dso *dso,
				     const struct decoded_function *function);

/*
 * The one call that allocates what is then kept in a pointer to @wanted, among the functions of the
 * unit that describes it. 0 if there is none, or if there are several.
 */
u64 callers_find_allocation(struct flow_cache *flows, const struct pointee *wanted);

/*
 * Where @pointer, which the instruction at @code uses, came from an argument: makes it point into
 * what the callers know it as. Those are the ones in @stack, or without that all, who must agree.
 */
void callers_find_owner(struct flow_cache *flows, const struct code *code, struct stacks *stacks,
			const struct stack *stack, struct value *pointer);
