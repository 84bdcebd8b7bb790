/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All that differs between CPUs, as one table for each. Every table is built on every machine, so a
 * recording from one opens on another.
 *
 * To port to a CPU:
 *  1. Add a folder with its `struct arch`, and list that in arch.c. With the first group of members
 *     alone, its user stacks unwind.
 *  2. Write decode(), and fill the other groups. Timer samples, watchpoints and the names of heap
 *     data then work, since all else knows only `struct instruction`. Every access to memory must
 *     be exact. What else the type cannot say is safe to leave as OP_OTHER with its registers in
 *     `changes`: that loses addresses, but makes none wrong. An instruction that does two things,
 *     such as a load that also advances its base, is decoded as two parts.
 *  3. Check the decoder against objdump on whole libraries, and the inferred addresses against a
 *     single-stepped run, as tests/unit/trace.c does.
 *  4. Add it to DECODED_CPUS, arch_host(), arch_read_cycles() and arch_stall().
 *  5. Take max_skid from `perf-c2c check` on real hardware: an emulator's timer lands elsewhere.
 */
#pragma once

#include "util/arch/instruction.h"

/* For messages: the CPUs whose tables have a decode(). */
#define DECODED_CPUS "x86-64 and arm64"

/* As sampled_flags, where the kernel does not sample them. No CPU has so many registers. */
#define FLAGS_NOT_SAMPLED 63

/* The most arguments that a call passes in general registers. */
#define MAX_ARGUMENTS 8

/* Reads the memory of a running thread. False unless all @size bytes were read. */
typedef bool thread_memory_reader(s32 tid, u64 address, void *buffer, size_t size);

struct arch {
	/* Registers. The general ones have their DWARF numbers, from 0 up to nr_registers. */
	const char *name; /* as uname() gives it */
	u16 elf_machine;
	u8 nr_registers;
	u8 stack_pointer, frame_pointer;
	u8 link_register;	 /* NO_REGISTER where a call pushes its return address */
	u64 return_address_mask; /* takes a signature off */
	/* Their numbers in <asm/perf_regs.h>. That of the program counter follows the last. */
	const u8 *sampled_as;

	/* Sampling. */
	u64 sampled_registers; /* what the recorder asks for in sample_regs_user */
	u8 sampled_flags;      /* the number there of what condition_holds() takes */
	/* The largest skid of a timer that usually lands just after a stalled access. */
	u8 max_skid;
	/* A watchpoint reports the instruction after the access, and not the one that made it. */
	bool traps_late;

	/* The ABI. */
	u8 arguments[MAX_ARGUMENTS], nr_arguments;
	u8 result;
	u8 call_length;		   /* in bytes, of the call of a helper */
	bool has_tagged_pointers;  /* the top byte of a pointer is no part of its address */
	u64 user_limit;		   /* a program's maps end below this, unless it asks for more */
	u16 red_zone;		   /* bytes below the stack pointer that a function may use */
	u32 variable_relocation;   /* puts the address of another object's variable in the GOT */
	u32 relative_relocation;   /* the same for its own; 0 if linkers leave those out */
	u64 kernel_image_limit;	   /* the kernel's own code and data end below this */
	bool has_long_mutex;	   /* glibc's pthread_mutex_t takes 48 bytes, and not 40 */
	bool thread_locals_follow; /* they lie above the thread pointer, and not below */

	/* The reader of JVMs knows the code that HotSpot generates for it. */
	bool reads_hotspot;

	/* From the thread pointer to the program's thread-local variables, given their segment. */
	s64 (*thread_locals_offset)(u64 address, u64 size, u64 alignment);

	/*
	 * The pointer of the thread @tid, or 0. Without stopping a thread, the kernel tells only
	 * where its @robust_list of mutexes is, which the C library keeps near that.
	 */
	u64 (*find_thread_pointer)(s32 tid, u64 robust_list, thread_memory_reader *read);

	/* See kernel.h. NULL if the kernel's calls and its code cannot be read. */
	const struct kernel_abi *kernel;

	/*
	 * Decodes the first of @size bytes (at least 1), which lie at @address, into up to
	 * MAX_PARTS @parts. Bytes that are no instruction give false, and a FLOW_END of the least
	 * length. NULL if there is no decoder.
	 */
	bool (*decode)(const u8 *bytes, size_t size, u64 address, struct instruction *parts);

	/* Adds what only several instructions show to @all those of @code. May be NULL. */
	void (*join_sequences)(struct instruction *all, size_t count,
			       const struct code_bytes *code);

	/* Whether a branch with this @condition is taken. NULL if @flags are not sampled. */
	bool (*condition_holds)(u8 condition, u64 flags);

	/*
	 * Given that an instruction starts at offset @known of the @size @bytes, an earlier offset
	 * at which one starts too, as far back as can be told. At worst that is @known itself.
	 */
	size_t (*find_boundary)(const u8 *bytes, size_t size, size_t known);

	/*
	 * Searches @size @bytes at @address, without decoding them all, for an instruction that may
	 * call @target, or take its address or that of its page. Returns an address in the first
	 * one, or 0.
	 */
	u64 (*find_reference)(const u8 *bytes, size_t size, u64 address, u64 target);

	/*
	 * The GOT slot that the PLT stub in these @bytes jumps through, or 0. NULL if stubs always
	 * come in the order of their slots.
	 */
	u64 (*slot_of_stub)(const u8 *bytes, size_t size, u64 address);
};

extern const struct arch arch_x86_64, arch_arm64;

/* Each gives NULL for a CPU without a table. */
const struct arch *arch_of_elf_machine(unsigned int elf_machine);
const struct arch *arch_named(const char *name);
const struct arch *arch_host(void);

/* Whether the code of @arch, which may be NULL, can be decoded. */
static inline bool arch_decodes(const struct arch *arch)
{
	return arch && arch->decode;
}

/* The number of the program counter in <asm/perf_regs.h>. */
static inline unsigned int arch_sampled_pc(const struct arch *arch)
{
	return arch->sampled_as[arch->nr_registers];
}

/* The counter that programs on this machine read as a cheap clock; 0 if it is not known. */
u64 arch_read_cycles(void);
