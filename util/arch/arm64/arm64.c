/* SPDX-License-Identifier: GPL-2.0-or-later */
/* arm64. Its stacks unwind; its code is not decoded. */
#include <elf.h>

#include "util/arch/arch.h"

/* perf and DWARF both count x0 to x30, sp and pc. */
static const u8 sampled_as[] = { 0,  1,	 2,  3,	 4,  5,	 6,  7,	 8,  9,	 10, 11, 12, 13, 14, 15, 16,
				 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 };

const struct arch arch_arm64 = {
	.name = "aarch64",
	.elf_machine = EM_AARCH64,
	.nr_registers = 32,
	.stack_pointer = 31,
	.frame_pointer = 29,
	.link_register = 30,
	.return_address_mask = BIT(48) - 1,
	.sampled_as = sampled_as,
};
