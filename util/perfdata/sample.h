/* SPDX-License-Identifier: GPL-2.0-or-later */
/* PERF_RECORD_SAMPLE in every layout. */
#pragma once

#include "util/arch/site.h"

#include "util/perfdata/block.h"

#define NO_CPU UINT32_MAX

/* A field that the event does not sample is 0 or empty, unless it says otherwise. */
struct sample {
	const struct event *event;
	u64 ip;
	u64 time; /* the record's position where the recording has no times */
	u64 addr;
	u64 period; /* the event's fixed period if not sampled */
	u64 weight;
	u64 data_source;
	u64 physical;
	s32 pid, tid;	  /* -1 if not sampled */
	u32 cpu;	  /* NO_CPU if not sampled */
	u8 mode;	  /* PERF_RECORD_MISC_KERNEL, _USER, ... */
	bool left_helper; /* by sample_leave_helper(): its chain and registers still have that */

	/* Slices of the record: they last as long as its block. */
	struct cursor counts;	   /* for sample_next_count() */
	struct cursor callchain;   /* u64 addresses and PERF_CONTEXT_* marks, callee first */
	struct cursor raw;	   /* a tracepoint's fields */
	struct cursor branches;	   /* for sample_next_branch(), newest first */
	struct cursor user_regs;   /* for sample_user_register() */
	struct cursor user_stack;  /* the valid bytes from the stack pointer up */
	struct cursor kernel_regs; /* of sample_regs_intr: where the sample fell, in any mode */
	u64 branch_hw_index;	   /* UINT64_MAX if not sampled */
	u64 user_regs_abi;	   /* PERF_SAMPLE_REGS_ABI_* */
};

/* Takes the next sample off @block, passing other records and damaged samples; false at its end. */
bool block_next_sample(struct block *block, struct sample *sample);

/* The user register @number, as <asm/perf_regs.h> counts them. False if it was not sampled. */
bool sample_user_register(const struct sample *sample, unsigned int number, u64 *value);

/* Sets those of the MAX_REGISTERS general @registers of @arch that were sampled. */
void sample_general_registers(const struct sample *sample, const struct arch *arch, u64 *registers);

/* Gives the site of @sample, or NULL. */
typedef const struct sample_site *sample_site_finder(void *context, const struct sample *sample);

/*
 * Moves @sample, which is at @site in a helper, to the call of that: see sample_site_caller().
 * Returns the site where it then is.
 */
const struct sample_site *sample_leave_helper(struct sample *sample, const struct sample_site *site,
					      sample_site_finder *find, void *context);

struct branch {
	u64 from, to;
	u16 cycles;
	u8 type;     /* PERF_BR_* */
	u8 new_type; /* PERF_BR_NEW_*, where type is PERF_BR_EXTEND_ABI */
	bool mispredicted, predicted, in_transaction, aborted;
};

/* Takes the next entry off sample->branches; false at their end. */
bool sample_next_branch(struct sample *sample, struct branch *branch);

/* A running total that came with the sample (`:S`). */
struct event_count {
	u64 id; /* one counter: an event on one CPU or thread */
	u64 value;
};

/* Takes the next total off sample->counts; false at their end. */
bool sample_next_count(struct sample *sample, struct event_count *count);

/* What sample_id_all adds to the kernel's other records. */
struct record_origin {
	u64 time;
	s32 pid, tid;
	u32 cpu;
};

/* Reads the trailer of a kernel record that is not a sample, and cuts it off record->body. */
struct record_origin record_take_origin(const struct recording *recording, struct record *record);
