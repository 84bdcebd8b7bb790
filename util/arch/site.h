/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A site is a point in the code at which a thread was sampled. It has the accesses that must have
 * run just before it or will run just after it, and the steps from the sampled registers to their
 * addresses. Say that the sample is at the bar in
 *
 *	counts[i]++;  i++;  |  if (i < *limit) ...
 *
 * Then the thread most likely waited for counts[i - 1], which is the blamed access, and is about to
 * read *limit. "Values" are indexes in what solution_apply() gives.
 */
#pragma once

#include "util/arch/function.h"
#include "util/arch/skid.h"
#include "util/arch/solver.h"

/*
 * Whether other paths join the code just after an access. A sample there does not say which way it
 * came, so that it followed the access is a guess, which the caller must bear out or drop.
 */
enum join {
	NO_JOIN,
	BEFORE_JOIN,
	BEFORE_LOOP_ENTRY, /* the other path enters a loop, whose rounds all come this way */
};

struct site_access {
	const struct instruction *instruction;
	const struct memory_operand *memory;
	u32 recalls; /* its address is lost if one of these fails: see solution_apply() */
	u16 address; /* a value */
	u8 join;     /* enum join */
	bool guessed;
	/* If guessed: what the flags must say if its path was taken; or NO_CONDITION. */
	u8 condition;
	u8 other_condition; /* the same for every other path */
	bool blamed;	    /* the thread was most likely waiting for it */
};

/* Whether @access, given the @values of its site, touches the 8 bytes at @word. */
static inline bool site_access_overlaps(const struct site_access *access, const u64 *values,
					u64 word)
{
	return values[access->address] < word + sizeof(u64) &&
	       values[access->address] + access->memory->size > word;
}

#define MAX_HOPS 3

/*
 * What a word of memory held, as the registers reveal it. Other sites may need to recall that.
 * Where the word's own address is lost, as in `a->p` with `a` on the stack, hops lead to it: each
 * takes the pointer at the address so far, and adds an offset.
 */
struct sighting {
	u16 address, content; /* values */
	u8 nr_hops;
	s32 hops[MAX_HOPS];
};

struct sample_site {
	const struct decoded_function *function;
	struct solution solution;
	struct site_access *accesses; /* the blamed one first, if any; then the nearest */
	struct sighting *sightings;
	u8 nr_accesses, nr_sightings;
	bool follows_access; /* there may be one to blame, even if its address is not known */
	bool fills_memory; /* its accesses are all plain stores, and no loop's to the same words */

	bool waits_for_lock; /* that is to a lock which another thread holds */

	const struct instruction *here;	 /* the next to run */
	const struct instruction *above; /* the one just before in memory; or NULL */
	/* The one whose only access a watchpoint reports at this site; NULL if that is unknown. */
	const struct instruction *trapped;
};

/* What is assumed of a machine whose skids were not measured. */
struct skids skids_assumed(const struct arch *arch);

/*
 * The site before the instruction at @address; NULL if none starts there. With @skids NULL, the
 * assumed ones say what to blame.
 */
struct sample_site *sample_site_new(const struct decoded_function *function, u64 address,
				    const struct skids *skids);
void sample_site_free(struct sample_site *site);
DEFINE_AUTO(struct sample_site, sample_site_free)

static inline bool sample_site_is_in_helper(const struct sample_site *site)
{
	return site && site->here->in_helper;
}

/*
 * A sample in a helper belongs to the call, which is decoded as the helper's atomic. For one at
 * such a @site, with @link in its link register: the address of the call, or that after it once the
 * atomic is done. The move holds only if sample_site_has_call() of the site there.
 */
u64 sample_site_caller(const struct sample_site *site, u64 link, bool is_trap);

/* Else the helper was jumped to, or its caller's code cannot be read. */
static inline bool sample_site_has_call(const struct sample_site *site)
{
	return site && (site->here->is_outlined || (site->above && site->above->is_outlined));
}

/*
 * The registers that the analysis of a sample at @site, which may be NULL, can use: BIT() of their
 * numbers in <asm/perf_regs.h>. The others may hold the program's data, and need not be stored.
 */
u64 sample_site_registers(const struct arch *arch, const struct sample_site *site);

/*
 * Stored in place of such a register. A reader that decodes the code otherwise, and so wants it
 * after all, can tell that it is missing, where a zero would give a wrong address.
 */
#define WITHHELD_REGISTER UINT64_C(0xdeadc2c0deadc2c0)
