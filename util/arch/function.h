/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The instructions of a function, and the paths between them. They are decoded forward from its
 * start, since not every CPU's code can be read backward. All addresses are link addresses: those
 * that the ELF file uses, wherever it was loaded.
 */
#pragma once

#include "util/arch/arch.h"

/* Where functions are unknown, an excerpt reaches this far to each side of an instruction. */
#define CODE_MARGIN UINT64_C(256)

struct decoded_function {
	const struct arch *arch;
	u64 start, end;
	struct instruction *instructions; /* by address, without gaps; at least one */
	size_t nr_instructions;
	bool is_excerpt; /* its bounds are unknown: this is the code around one instruction */
	bool is_kernel;	 /* it is the kernel's as it ran, with thread-local meaning per-CPU */
	u32 *previous;	 /* private: see instruction_previous() */
};

/* Decodes all of @code, which has at least one byte and starts with an instruction. */
struct decoded_function *decoded_function_of(const struct arch *arch,
					     const struct code_bytes *code);
/* The same for a function of @size @bytes at @address, without a look at what it calls. */
struct decoded_function *decoded_function_new(const struct arch *arch, const u8 *bytes, size_t size,
					      u64 address);
/* The function that @code is, or else its part around the instruction that starts at @address. */
struct decoded_function *decoded_function_around(const struct arch *arch,
						 const struct code_bytes *code, u64 address);
/*
 * A string routine such as strlen() loads whole vectors, of which most may lie past the string and
 * belong to other threads. If @function looks like one, each such load keeps only its first byte.
 */
void decoded_function_narrow_scans(struct decoded_function *function);
void decoded_function_free(struct decoded_function *function);
DEFINE_AUTO(struct decoded_function, decoded_function_free)

/* The instruction that starts at @address, or NULL. */
const struct instruction *instruction_at(const struct decoded_function *function, u64 address);

/*
 * The instruction that must have run just before @instruction. NULL at the function's start, and
 * where several paths join. Indirect jumps, as to the cases of a switch, are not seen as paths.
 */
const struct instruction *instruction_previous(const struct decoded_function *function,
					       const struct instruction *instruction);

/* The instruction that must run just after @instruction; NULL after a branch, call or return. */
const struct instruction *instruction_next(const struct decoded_function *function,
					   const struct instruction *instruction);

/* The instruction of @function that @jump, a jump or a branch, goes to; else NULL. */
const struct instruction *instruction_target(const struct decoded_function *function,
					     const struct instruction *jump);

/* Whether the instruction below may run next, taking any call to return. */
static inline bool instruction_falls_through(const struct instruction *instruction)
{
	return instruction->flow != FLOW_JUMP && instruction->flow != FLOW_END;
}

/* Whether @instruction only fills a gap, given whether the one above it @falls_through. */
static inline bool instruction_is_padding(const struct instruction *instruction, bool falls_through)
{
	return instruction->operation == OP_NOP && !falls_through && !instruction->is_target;
}
