/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A function's disassembly, with its source lines and the sampled accesses of each instruction. */
#pragma once

#include "util/program/symbols/debug-info.h"
#include "util/views/annotate/objdump.h"
#include "util/views/c2c/hists.h"

struct annotate_target {
	const struct c2c_hists *hists; /* the accesses on all of these are counted */
	const struct c2c_line *line;   /* the one whose offsets are wanted */
	const struct code *code;       /* a place in the function */
};

enum annotation_count {
	ANNOTATION_CONTENDED, /* what the lines are ranked by */
	ANNOTATION_LOADS,
	ANNOTATION_STORES,
	NR_ANNOTATION_COUNTS
};

/* An instruction, or the source line of the instructions that follow it. */
struct annotation_line {
	u64 address;		   /* a link address; for source, that of the next instruction */
	char *text;		   /* escaped; empty for source that cannot be read */
	struct source_line source; /* its path is NULL for an instruction */
	struct source_line inlined_at; /* the call in the function itself; or no path */

	bool has_branch;
	u64 branch;			      /* the address that it jumps to or calls */
	const struct annotation_line *target; /* the instruction there, if it is in this function */
	bool is_target;			      /* of a branch in this function */

	u64 counts[NR_ANNOTATION_COUNTS];
	bool on_line;		       /* it touched the target's line */
	u32 first_offset, last_offset; /* the lowest and highest that it did */
};

struct annotation {
	GArray *lines;	  /* struct annotation_line, by address; at least one instruction */
	u64 address, end; /* of the target's code, and of the end of the function */
	u64 contended;	  /* the sum over its instructions */
};

/* Where a function's bounds are unknown, it covers a short stretch. @progress can stop it. */
struct annotation *annotation_new(const struct annotate_target *target,
				  const struct annotate_options *options, struct progress progress,
				  GError **error);
void annotation_free(struct annotation *annotation);
DEFINE_AUTO(struct annotation, annotation_free)

/* The instruction that holds @address, or NULL. */
struct annotation_line *annotation_find(const struct annotation *annotation, u64 address);

/* Describes the link address @address in the object of @near. False if it has no symbol. */
bool annotation_code_at(const struct code *near, u64 address, struct code *code);
