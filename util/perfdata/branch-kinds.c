/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/perfdata/branch-kinds.h"

u64 branch_kinds(const struct branch *branch)
{
	u64 moved = branch->from ^ branch->to;
	u64 kinds;

	if (branch->type == PERF_BR_UNKNOWN || !branch->from)
		return 0;
	kinds = BIT(branch->type == BRANCH_TYPE_EXTENDED ? BRANCH_NEW_TYPES + branch->new_type
							 : BRANCH_TYPES + branch->type);
	if (branch->type == PERF_BR_COND)
		kinds |= BIT(branch->to > branch->from ? BRANCH_FORWARD : BRANCH_BACKWARD);
	if (moved >> 12)
		kinds |= BIT(moved >> 21 ? BRANCH_CROSSES_2M : BRANCH_CROSSES_4K);
	return kinds;
}

const char *branch_kind_name(enum branch_kind kind)
{
	/* clang-format off */
	static const char *const names[NR_BRANCH_KINDS] = {
		"COND_FWD", "COND_BWD", "CROSS_4K", "CROSS_2M",
		[BRANCH_TYPES] = "N/A", "COND", "UNCOND", "IND", "CALL", "IND_CALL", "RET",
		"SYSCALL", "SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ", "SERROR", "NO_TX",
		[BRANCH_NEW_TYPES] = "FAULT_ALGN", "FAULT_DATA", "FAULT_INST",
		"ARCH_1", "ARCH_2", "ARCH_3", "ARCH_4", "ARCH_5",
	};
	/* clang-format on */

	return names[kind] ?: "N/A";
}
