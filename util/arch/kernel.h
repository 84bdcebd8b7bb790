/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What differs between CPUs in how Linux is called, and in its own code. */
#pragma once

#include "util/arch/site.h"

struct kernel_abi {
	u8 call_register;	/* has the number of a system call */
	const char *call_names; /* by number, each followed by a space; "-" for a gap */
	/* The variables with the addresses of all struct page and of all memory, or NULL. */
	const char *page_array, *direct_map;
	/*
	 * Redoes an @instruction of the kernel, whose @bytes these are, where that means more than
	 * in a program: per-CPU data is thread-local, and each CPU has its own pointer. False if a
	 * probe has overwritten it, given whether it @follows_on from the one above. May be NULL.
	 */
	bool (*amend)(struct instruction *instruction, const u8 *bytes, bool follows_on);
};

extern const struct kernel_abi x86_64_kernel, arm64_kernel;

/* Interned; NULL if the number is unknown. */
const char *system_call_name(const struct arch *arch, u64 number);

/* Where the value of a register comes from. */
struct register_source {
	enum {
		SOURCE_UNKNOWN,
		SOURCE_CONSTANT,
		SOURCE_CALLER, /* it is what the function was called with in @reg */
	} kind;
	u8 reg;
	u64 constant;
};

/* Of what @reg holds just before @instruction. */
struct register_source register_source(const struct decoded_function *function,
				       const struct instruction *instruction, u8 reg);

/* Decodes a whole function of the kernel, as it ran. NULL if a probe has overwritten some of it. */
struct decoded_function *kernel_function_new(const struct arch *arch,
					     const struct code_bytes *code);

/* Whether a tick just before @instruction may have been due while interrupts were off. */
bool tick_was_held_up(const struct decoded_function *function,
		      const struct instruction *instruction);

/*
 * The site before @here in a @function that waits for the lock which is its first argument. Its one
 * access is to that lock. NULL if no register is known to point there.
 */
struct sample_site *spin_site_new(const struct decoded_function *function,
				  const struct instruction *here);
