/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/arch/arch.h"

static const struct arch *const all[] = { &arch_x86_64, &arch_arm64 };

const struct arch *arch_of_elf_machine(unsigned int elf_machine)
{
	for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
		if (all[i]->elf_machine == elf_machine)
			return all[i];
	}
	return NULL;
}

const struct arch *arch_named(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
		if (!strcmp(all[i]->name, name))
			return all[i];
	}
	return NULL;
}

const struct arch *arch_host(void)
{
#if defined(__x86_64__)
	return &arch_x86_64;
#elif defined(__aarch64__)
	return &arch_arm64;
#else
	return NULL;
#endif
}

u64 arch_read_cycles(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	return 0;
#endif
}
