/* SPDX-License-Identifier: GPL-2.0-or-later */
/* x86-64: its registers and ABI, and the searches in code whose instructions differ in length. */
#include "util/arch/x86/x86.h"

#include <elf.h>

#include "util/arch/kernel.h"

#define MAX_LENGTH 15
/* Enough for paths to meet, and to leave the instructions that a sample is blamed on. */
#define LOOK_BACK 192

struct paths {
	/* By offset from the first byte looked at: the next instruction, or 0 for a dead end. */
	u16 next[LOOK_BACK];
	size_t known;
};

static void find_paths(struct paths *paths, const u8 *bytes, size_t size)
{
	for (size_t at = paths->known; at--;) {
		struct instruction instruction;
		bool is_code = x86_decode(bytes + at, size - at, 0, &instruction);
		size_t next = at + instruction.length;

		paths->next[at] = is_code && (next == paths->known ||
					      (next < paths->known && paths->next[next]))
					  ? (u16)next
					  : 0;
	}
}

static size_t meet(const struct paths *paths, size_t a, size_t b)
{
	while (a != b) {
		if (a < b)
			a = paths->next[a];
		else
			b = paths->next[b];
	}
	return a;
}

/* The offset after the last run of zeros that no instruction could hold; or 0. */
static size_t after_padding(const u8 *bytes, size_t size)
{
	size_t end = 0;

	for (size_t at = 0, nr_zeros = 0; at < size; at++) {
		nr_zeros = bytes[at] ? 0 : nr_zeros + 1;
		end = nr_zeros >= MAX_LENGTH ? at + 1 : end;
	}
	return end;
}

/*
 * Of any 15 bytes of code, one starts an instruction. Decoding from a wrong one soon meets a byte
 * that is no instruction, or falls into step with the right one. So all 15 are followed, and those
 * are kept that arrive at the known boundary. The true one is among them: where they have all met,
 * an instruction starts. So does one at the start of a map, and after a stretch of zeros.
 */
static size_t find_boundary(const u8 *bytes, size_t size, size_t known)
{
	size_t skipped = known - MIN(known, LOOK_BACK), first = 0, common;
	struct paths paths = { .known = known - skipped };

	find_paths(&paths, bytes + skipped, size - skipped);
	first = after_padding(bytes + skipped, paths.known);
	if ((first || known < LOOK_BACK) && first < paths.known && paths.next[first])
		return skipped + first;
	/* Data may lie before the code. */
	while (first < paths.known && !paths.next[first])
		first++;
	common = first;
	for (size_t at = first + 1; at < MIN(first + MAX_LENGTH, paths.known); at++) {
		if (paths.next[at])
			common = meet(&paths, common, at);
	}
	return skipped + common;
}

static u64 read_displacement(const u8 *bytes)
{
	s32 number;

	memcpy(&number, bytes, sizeof(number));
	return (u64)(s64)GINT32_FROM_LE(number);
}

/* Four bytes of the instruction hold the target, or its distance from their end. */
static u64 find_reference(const u8 *bytes, size_t size, u64 address, u64 target)
{
	for (size_t end = sizeof(s32); end <= size; end++) {
		u64 number = read_displacement(bytes + end - sizeof(s32));

		if (number == target || address + end + number == target)
			return address + end - sizeof(s32);
	}
	return 0;
}

/* Linkers put various things around it, but each stub has a `jmp *slot(%rip)`. */
static u64 slot_of_stub(const u8 *bytes, size_t size, u64 address)
{
	const u8 *jump = memmem(bytes, size, "\xff\x25", 2);
	size_t end = jump ? (size_t)(jump - bytes) + 2 + sizeof(s32) : SIZE_MAX;

	return end <= size ? address + end + read_displacement(jump + 2) : 0;
}

/* They end at the thread pointer, after the padding that aligns it. */
static s64 thread_locals_offset(u64 address, u64 size, u64 alignment)
{
	return (s64) - (size + -(address + size) % MAX(alignment, 1));
}

/* It points to the thread's control block, which starts with its own address and holds the list. */
static u64 find_thread_pointer(s32 tid, u64 robust_list, thread_memory_reader *read)
{
	u64 words[128]; /* glibc has the list 736 bytes into the block */
	u64 first = robust_list - sizeof(words);

	if (robust_list < sizeof(words) || !read(tid, first, words, sizeof(words)))
		return 0;
	/* An empty list points to itself too, but the block has its own address twice. */
	for (size_t i = G_N_ELEMENTS(words) - 2; i--;) {
		u64 address = first + i * sizeof(u64);

		if (words[i] == address && words[i + 2] == address)
			return address;
	}
	return 0;
}

static const u8 sampled_as[] = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 };

const struct arch arch_x86_64 = {
	.name = "x86_64",
	.elf_machine = EM_X86_64,
	.nr_registers = X86_NR_REGISTERS,
	.stack_pointer = X86_RSP,
	.frame_pointer = X86_RBP,
	.link_register = NO_REGISTER,
	.return_address_mask = UINT64_MAX,
	.sampled_as = sampled_as,

	/* All that it can sample but the vector registers: it has no ds, es, fs or gs. */
	.sampled_registers = 0xff0fff,
	.sampled_flags = 9,
	/* The interrupt waits for the stalled instruction, and a few more retire along with it. */
	.max_skid = 4,
	.traps_late = true,

	.arguments = { X86_RDI, X86_RSI, X86_RDX, X86_RCX, X86_R8, X86_R9 },
	.nr_arguments = 6,
	.result = X86_RAX,
	.user_limit = BIT(47),
	.red_zone = 128,
	.variable_relocation = R_X86_64_GLOB_DAT,
	.kernel_image_limit = UINT64_C(0xffffffffc0000000),
	.reads_hotspot = true,
	.thread_locals_offset = thread_locals_offset,
	.find_thread_pointer = find_thread_pointer,
	.kernel = &x86_64_kernel,

	.decode = x86_decode,
	.condition_holds = x86_condition_holds,
	.find_boundary = find_boundary,
	.find_reference = find_reference,
	.slot_of_stub = slot_of_stub,
};
