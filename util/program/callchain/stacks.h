/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The call chains of samples: captured cheaply during a scan, and named later. */
#pragma once

#include "util/program/callchain/options.h"
#include "util/program/session.h"

/* One sample's chain, which may be empty, and its period. It lasts as long as its stacks. */
struct stack;

/*
 * NULL if the recording has no chains, or @options, which are copied, turn them off. Adds a note
 * if they ask for what the recording cannot give. @session must outlive the result.
 */
struct stacks *stacks_new(struct session *session, const struct callchain_options *options);
void stacks_free(struct stacks *stacks);
DEFINE_AUTO(struct stacks, stacks_free)

const struct callchain_options *stacks_options(const struct stacks *stacks);

/*
 * Call it before the scan that captures; further calls do nothing. It scans the recording itself
 * where chains depend on other records: stitched LBRs, and user chains that the kernel deferred.
 */
bool stacks_prepare(struct stacks *stacks, GError **error);

/*
 * Never NULL. Needs session->machine. Workers may call it side by side, but no other thread may be
 * in a dso_*() function meanwhile: unwinding reads objects, under a lock of its own.
 */
const struct stack *stacks_capture(struct stacks *stacks, unsigned int worker,
				   const struct sample *sample);

/* The same for up to MAX_CAPTURES @samples, which takes less time than one by one. */
#define MAX_CAPTURES 32
void stacks_capture_all(struct stacks *stacks, unsigned int worker, const struct sample *samples,
			size_t count, const struct stack **captured);

/* After the last capture: frees what it takes to tell whether a chain is new. */
void stacks_finish(struct stacks *stacks);

/* Equal for stacks that one worker captured with the same addresses. @stack may be NULL. */
const void *stack_identity(const struct stack *stack);

/* In a loop over many stacks, for one that comes later. */
void stack_prefetch(const struct stack *stack);

/* Counts from 0 the different stacks that one worker captured. */
u32 stack_number(const struct stack *stack);

u64 stack_period(const struct stack *stack);

/*
 * Sets @hops to the numbers of the chain's addresses, in the options' order, and returns how many.
 * Each worker counts its own from 0.
 */
size_t stack_hops(const struct stack *stack, const u32 **hops);

/* Whether the innermost of those is the sampled code itself. */
bool stack_has_own_code(const struct stack *stack);

/* The frames of the hop @index of those. Not thread-safe. */
const struct named_hop *stack_name_hop(struct stacks *stacks, const struct stack *stack,
				       size_t index);

/*
 * The code @depth calls above the sampled function, whatever the options' order and without regard
 * to inlining; NULL past the chain's end. Not thread-safe.
 */
const struct code *stack_code_at(struct stacks *stacks, const struct stack *stack, size_t depth);
