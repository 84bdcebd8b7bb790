/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of this folder share. Others use arch_x86_64. */
#pragma once

#include <Zydis/Zydis.h>

#include "util/arch/arch.h"

/* By their DWARF numbers. eax, ax and al are all X86_RAX. */
enum x86_register {
	X86_RAX,
	X86_RDX,
	X86_RCX,
	X86_RBX,
	X86_RSI,
	X86_RDI,
	X86_RBP,
	X86_RSP,
	X86_R8,
	X86_R9,
	X86_R10,
	X86_R11,
	X86_R12,
	X86_R13,
	X86_R14,
	X86_R15,
	X86_NR_REGISTERS,
};

/* As in struct arch. */
bool x86_decode(const u8 *bytes, size_t size, u64 address, struct instruction *instruction);
bool x86_condition_holds(u8 condition, u64 flags);

/* NO_REGISTER for any other kind. */
u8 x86_general_register(ZydisRegister reg);

struct lane_move x86_lane_move(const ZydisDecodedInstruction *decoded,
			       const ZydisDecodedOperand *operands);
