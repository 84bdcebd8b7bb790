/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/arch/arch.h"

#include <sys/auxv.h>

#include "util/arch/skid.h"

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
#elif defined(__aarch64__)
	u64 ticks;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
#else
	return 0;
#endif
}

/* Three times the measured skids, so that a sample at a random place seldom looks stalled. */
#define STALL_NOPS 24
#define NOPS ".rept " G_STRINGIFY(STALL_NOPS) "\n nop\n .endr\n"

/*
 * In assembly, since a compiler may make a call or a loop of an atomic, and adds accesses of its
 * own. @locate puts the address of a label in an operand.
 */
#define RUN_STALL_LOOP(locate, atomic, load, repeat)                                              \
	__asm__ volatile(locate("1f", "%[start]") locate("2f", "%[after_atomic]")                 \
				 locate("3f", "%[after_load]")                                    \
					 locate("4f", "%[end]") "1:" NOPS atomic "\n2:" NOPS load \
								"\n3:" NOPS repeat "\n4:"         \
			 : [start] "=&r"(loop->start), [after_atomic] "=&r"(after[STALL_ATOMIC]), \
			   [after_load] "=&r"(after[STALL_PLAIN]), [end] "=&r"(loop->end),        \
			   [loaded] "=&r"(loaded), [rounds] "+&r"(rounds)                         \
			 : [own] "r"(own), [other] "r"(other)                                     \
			 : "cc", "memory")

#if defined(__x86_64__)
#define NOP_SIZE UINT64_C(1)
#define LOCATE(label, operand) "lea " label "(%%rip), " operand "\n"
#elif defined(__aarch64__)
#define NOP_SIZE UINT64_C(4)
#define LOCATE(label, operand) "adr " operand ", " label "\n"
#define REPEAT "subs %[rounds], %[rounds], #1\n b.ne 1b"
#endif

#ifdef NOP_SIZE
/* Never inlined, so that all callers get the same addresses. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes it */
__attribute__((noinline)) bool arch_stall(u64 *own, const u64 *other, u64 rounds,
					  struct stall_loop *loop)
{
	u64 after[NR_STALL_KINDS], loaded;

#ifdef __x86_64__
	RUN_STALL_LOOP(LOCATE, "lock incq (%[own])", "mov (%[other]), %[loaded]",
		       "dec %[rounds]\n jnz 1b");
#else
	/* Before Armv8.1 an atomic is a loop, so a releasing store stands in for it. */
	if (getauxval(AT_HWCAP) & HWCAP_ATOMICS)
		RUN_STALL_LOOP(LOCATE,
			       ".arch_extension lse\n ldaddal %[rounds], %[loaded], [%[own]]",
			       "ldr %[loaded], [%[other]]", REPEAT);
	else
		RUN_STALL_LOOP(LOCATE, "stlr %[rounds], [%[own]]", "ldar %[loaded], [%[other]]",
			       REPEAT);
#endif
	loop->landings[STALL_ATOMIC][0] = loop->start + STALL_NOPS * NOP_SIZE;
	loop->landings[STALL_PLAIN][0] = after[STALL_ATOMIC] + STALL_NOPS * NOP_SIZE;
	for (size_t kind = 0; kind < NR_STALL_KINDS; kind++) {
		for (size_t skid = 1; skid < NR_MEASURED_SKIDS; skid++)
			loop->landings[kind][skid] = after[kind] + (skid - 1) * NOP_SIZE;
	}
	return true;
}
#else
bool arch_stall(G_GNUC_UNUSED u64 *own, G_GNUC_UNUSED const u64 *other, G_GNUC_UNUSED u64 rounds,
		G_GNUC_UNUSED struct stall_loop *loop)
{
	return false;
}
#endif
