/* SPDX-License-Identifier: GPL-2.0-or-later */
/* arm64: its registers and ABI, and the searches in its code. */
#include "util/arch/arm64/arm64.h"

#include <elf.h>

#include "util/arch/kernel.h"

#define PAGE_OFFSET_MASK UINT64_C(0xfff)
/* An adrp may be moved out of a loop, and so far ahead of the add that completes it. */
#define MAX_ADRP_REACH 4096

/* Two words, at the thread pointer: that to the table of thread-local blocks, and a spare one. */
#define CONTROL_BLOCK_SIZE 16
#define MAX_BLOCK_ALIGNMENT 4096

static size_t find_boundary(const u8 *bytes G_GNUC_UNUSED, size_t size G_GNUC_UNUSED, size_t known)
{
	return known % ARM64_LENGTH;
}

/* Whether an add among @size @bytes may put @offset on the page that is in @reg. */
static bool adds_offset(const u8 *bytes, size_t size, u32 reg, u32 offset)
{
	for (size_t at = 0; at + ARM64_LENGTH <= MIN(size, MAX_ADRP_REACH); at += ARM64_LENGTH) {
		if ((arm64_word(bytes + at) & ~0x1fU) == (0x91000000 | offset << 10 | reg << 5))
			return true;
	}
	return false;
}

/* A branch or an adr holds the target's distance, and an adrp that of its page. */
static u64 find_reference(const u8 *bytes, size_t size, u64 address, u64 target)
{
	for (size_t at = -address % ARM64_LENGTH; at + ARM64_LENGTH <= size; at += ARM64_LENGTH) {
		u32 word = arm64_word(bytes + at);
		u64 distance = target - (address + at);
		bool refers = false;

		if (bits(word, 30, 26) == 0x05)
			refers = distance == (u64)signed_bits(word, 25, 0) * ARM64_LENGTH;
		else if (bits(word, 31, 24) == 0x54 || bits(word, 30, 25) == 0x1a)
			refers = distance == (u64)signed_bits(word, 23, 5) * ARM64_LENGTH;
		else if (bits(word, 28, 24) == 0x10 && !bit(word, 31))
			refers = distance == (u64)arm64_adr_distance(word);
		else if (bits(word, 28, 24) == 0x10)
			refers = (target & ~PAGE_OFFSET_MASK) -
						 ((address + at) & ~PAGE_OFFSET_MASK) ==
					 (u64)arm64_adr_distance(word) &&
				 adds_offset(bytes + at, size - at, RD(word),
					     target & PAGE_OFFSET_MASK);
		if (refers)
			return address + at;
	}
	return 0;
}

/* They follow the control block, after the padding that aligns them. */
static s64 thread_locals_offset(u64 address, u64 size G_GNUC_UNUSED, u64 alignment)
{
	return (s64)(CONTROL_BLOCK_SIZE + (address - CONTROL_BLOCK_SIZE) % MAX(alignment, 1));
}

/*
 * glibc keeps the list in a struct that ends at the thread pointer, and whose size differs between
 * versions. The control block is known by its table, whose first entry points to just after it.
 */
static u64 find_thread_pointer(s32 tid, u64 robust_list, thread_memory_reader *read)
{
	u64 words[384]; /* glibc 2.36 has the list 1,632 bytes before it */
	u64 first = robust_list - robust_list % CONTROL_BLOCK_SIZE, block;

	if (!first || !read(tid, first, words, sizeof(words)))
		return 0;
	for (size_t i = 0; i < G_N_ELEMENTS(words); i += 2) {
		u64 address = first + i * sizeof(u64);

		if (words[i] && !words[i + 1] &&
		    read(tid, words[i] + 2 * sizeof(u64), &block, sizeof(block)) &&
		    block - address - CONTROL_BLOCK_SIZE < MAX_BLOCK_ALIGNMENT)
			return address;
	}
	return 0;
}

/* perf and DWARF both count x0 to x30, sp and pc. */
static const u8 sampled_as[] = { 0,  1,	 2,  3,	 4,  5,	 6,  7,	 8,  9,	 10, 11, 12, 13, 14, 15, 16,
				 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 };

const struct arch arch_arm64 = {
	.name = "aarch64",
	.elf_machine = EM_AARCH64,
	.nr_registers = 32,
	.stack_pointer = ARM64_SP,
	.frame_pointer = ARM64_FRAME_POINTER,
	.link_register = ARM64_LINK_REGISTER,
	.return_address_mask = BIT(48) - 1,
	.sampled_as = sampled_as,

	.sampled_registers = BIT(33) - 1,
	.sampled_flags = FLAGS_NOT_SAMPLED,
	/* Taken from x86-64, for recordings that lack a measurement of their own machine. */
	.max_skid = 4,

	.arguments = { 0, 1, 2, 3, 4, 5, 6, 7 },
	.nr_arguments = 8,
	.result = 0,
	.call_length = ARM64_LENGTH,
	.has_tagged_pointers = true,
	.has_long_mutex = true,
	.user_limit = BIT(48),
	.variable_relocation = R_AARCH64_GLOB_DAT,
	.relative_relocation = R_AARCH64_RELATIVE,
	/* The image lies anywhere in the vmalloc area, which ends below this. */
	.kernel_image_limit = UINT64_C(0xfffffe0000000000),
	.kernel = &arm64_kernel,
	.thread_locals_follow = true,
	.thread_locals_offset = thread_locals_offset,
	.find_thread_pointer = find_thread_pointer,

	.decode = arm64_decode,
	.join_sequences = arm64_join_sequences,
	.find_boundary = find_boundary,
	.find_reference = find_reference,
};
