/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The instructions of a function. They are decoded forward from its start, since x86 code cannot be
 * read backward. All addresses are link addresses: see dso_link_address().
 */
#pragma once

#include "util/arch/x86/instruction.h"
#include "util/program/symbols/dso.h"

struct x86_function {
	u64 start, end;
	struct x86_instruction *instructions; /* by address, without gaps; at least one */
	size_t nr_instructions;
	bool is_excerpt; /* its bounds are unknown: this is the code around one instruction */
	u32 *previous;	 /* private: see x86_function_previous() */
};

/* Decodes the @size bytes (at least 1) that lie at @address. */
struct x86_function *x86_function_decode(const u8 *bytes, size_t size, u64 address);
/* The function that @code is, or else its part around the instruction that starts at @address. */
struct x86_function *x86_function_around(const struct code_bytes *code, u64 address);
void x86_function_free(struct x86_function *function);
DEFINE_AUTO(struct x86_function, x86_function_free)

/* The instruction that starts at @address, or NULL. */
const struct x86_instruction *x86_function_find(const struct x86_function *function, u64 address);

/*
 * The instruction that must have run just before @instruction. NULL at the function's start, and
 * where several paths join. Indirect jumps, as to the cases of a switch, are not seen as paths.
 */
const struct x86_instruction *x86_function_previous(const struct x86_function *function,
						    const struct x86_instruction *instruction);

/* The instruction that must run just after @instruction; NULL after a branch, call or return. */
const struct x86_instruction *x86_function_next(const struct x86_function *function,
						const struct x86_instruction *instruction);

/* The instruction of @function that @jump, a jump or a branch, goes to; else NULL. */
const struct x86_instruction *x86_function_target(const struct x86_function *function,
						  const struct x86_instruction *jump);

/* Whether the instruction below may run next, taking any call to return. */
static inline bool x86_falls_through(const struct x86_instruction *instruction)
{
	return instruction->flow != X86_FLOW_JUMP && instruction->flow != X86_FLOW_END;
}

/* Whether @instruction only fills a gap, given whether the one above it @falls_through. */
static inline bool x86_is_padding(const struct x86_instruction *instruction, bool falls_through)
{
	return instruction->operation == X86_NOP && !falls_through && !instruction->is_target;
}

/* A cache of decoded functions. Not thread-safe. */
struct x86_functions *x86_functions_new(void);
void x86_functions_free(struct x86_functions *functions);
DEFINE_AUTO(struct x86_functions, x86_functions_free)

/*
 * The function of @dso that holds @address, by its symbols or its unwind table; or else an excerpt.
 * NULL if the code is missing or not x86-64. The result lasts as long as @functions.
 */
const struct x86_function *x86_functions_find(struct x86_functions *functions, struct dso *dso,
					      u64 address);

/*
 * Given that an instruction starts at offset @known of the @size @bytes, an earlier offset at which
 * one starts too, as far back as can be told. At worst that is @known itself.
 */
size_t x86_find_boundary(const u8 *bytes, size_t size, size_t known);
