/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A place where a timer interrupted a thread: the accesses that must have run just before it or
 * will run just after it, and how the registers give their addresses.
 */
#pragma once

#include "util/arch/x86/function.h"
#include "util/arch/x86/solver.h"

/*
 * A sample where paths join does not say which path led there. Whether it followed the access just
 * above is a guess, which the samples that are certain of that access must bear out.
 */
enum x86_join {
	X86_NO_JOIN,
	X86_BEFORE_JOIN,
	X86_BEFORE_LOOP_ENTRY, /* every round but the first comes this way */
};

struct x86_access {
	const struct x86_instruction *instruction;
	const struct x86_memory *memory;
	u32 recalls; /* its address is lost if one of these fails: see x86_solution_apply() */
	u16 address; /* a value */
	u8 join;     /* enum x86_join */
	bool guessed;
	/*
	 * If guessed: what the flags must say for its path to have been taken; or X86_NO_CONDITION.
	 */
	u8 condition;
	bool blamed; /* the thread was most likely waiting for it */
};

/* A pointer or an index in memory that the registers reveal, so that other sites can recall it. */
struct x86_sighting {
	u16 address, content; /* values */
};

struct x86_site {
	const struct x86_function *function;
	struct x86_solution solution;
	struct x86_access *accesses; /* the blamed one first, if any; then the nearest */
	struct x86_sighting *sightings;
	u8 nr_accesses, nr_sightings;
	bool follows_access; /* there is one to blame, whether or not its address can be known */

	/* The instruction just above in memory, which a watchpoint's trap follows; or NULL. */
	const struct x86_instruction *above;
};

/* The site before the instruction at @address; NULL if none starts there. */
struct x86_site *x86_site_new(const struct x86_function *function, u64 address);
void x86_site_free(struct x86_site *site);
DEFINE_AUTO(struct x86_site, x86_site_free)
