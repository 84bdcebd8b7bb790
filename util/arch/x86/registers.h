/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The general registers of x86-64, and the numbers that perf and DWARF give them. */
#pragma once

#include "util/base/base.h"

/* In the order of their encoding. eax, ax and al are all X86_RAX. */
enum x86_register {
	X86_RAX,
	X86_RCX,
	X86_RDX,
	X86_RBX,
	X86_RSP,
	X86_RBP,
	X86_RSI,
	X86_RDI,
	X86_R8,
	X86_R9,
	X86_R10,
	X86_R11,
	X86_R12,
	X86_R13,
	X86_R14,
	X86_R15,
	X86_NR_REGISTERS,
	X86_NO_REGISTER = X86_NR_REGISTERS,
};

/* What a called function may change, as BIT(register), by the System V ABI. */
#define X86_CALLER_SAVED                                                                          \
	(BIT(X86_RAX) | BIT(X86_RCX) | BIT(X86_RDX) | BIT(X86_RSI) | BIT(X86_RDI) | BIT(X86_R8) | \
	 BIT(X86_R9) | BIT(X86_R10) | BIT(X86_R11))

/* The number in <asm/perf_regs.h>, for sample_user_register(). */
static inline unsigned int x86_perf_register(enum x86_register reg)
{
	static const u8 numbers[] = { 0, 2, 3, 1, 7, 6, 4, 5, 16, 17, 18, 19, 20, 21, 22, 23 };

	return numbers[reg];
}

#define X86_PERF_FLAGS 9

/* The number in DWARF expressions. */
static inline unsigned int x86_dwarf_register(enum x86_register reg)
{
	static const u8 numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };

	return numbers[reg];
}
