/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Call frame information: how to get a caller's registers from its callee's. */
#pragma once

#include <elfutils/libdw.h>

#include "util/perfdata/cursor.h"
#include "util/program/symbols/dso.h"

struct cfi_frame {
	u64 registers[MAX_REGISTERS];
	u32 known; /* a bit for each of them */
	u64 pc;

	/* All the memory that there is. */
	struct cursor stack;
	u64 stack_address;
};

static inline bool cfi_get(const struct cfi_frame *frame, u64 number, u64 *value)
{
	if (number >= MAX_REGISTERS || !(frame->known & BIT(number)))
		return false;
	*value = frame->registers[number];
	return true;
}

static inline void cfi_set(struct cfi_frame *frame, unsigned int number, u64 value)
{
	frame->registers[number] = value;
	frame->known |= BIT(number);
}

/* Reads the word at @address; false if it is not in the recorded stack. */
bool cfi_read(const struct cfi_frame *frame, u64 address, u64 *value);

/* What holds at one code address. It does not depend on libdw's state: any thread may apply it. */
struct cfi_rule {
	GArray *frame_address;		  /* the Dwarf_Op that give the CFA */
	GArray *registers[MAX_REGISTERS]; /* those that find each one; NULL if it stays */
	unsigned int return_register;
	bool is_outermost;
	bool is_signal_frame;
};

/* The rule at the link address @address; NULL if there is none. Not thread-safe. */
struct cfi_rule *cfi_rule_new(struct dso *dso, u64 address);
/* The same from what libdw has read, which may be NULL. */
struct cfi_rule *cfi_rule_of_frame(Dwarf_Frame *frame);
void cfi_rule_free(struct cfi_rule *rule);

/* Turns @frame into its caller's. False if there is none, or what it takes was not recorded. */
bool cfi_rule_apply(const struct cfi_rule *rule, unsigned int stack_pointer,
		    struct cfi_frame *frame);
