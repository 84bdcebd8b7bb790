/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where instructions start in code whose functions are unknown, such as generated code. */
/*
 * Of any 15 bytes of code, one starts an instruction. Decoding from a wrong one soon meets a byte
 * that is no instruction, or falls into step with the right one. So all 15 are followed, and those
 * are kept that arrive at the known boundary. The true one is among them: where they have all met,
 * an instruction starts. So does one at the start of a map, and after a stretch of zeros.
 */
#include "util/arch/x86/function.h"

#include "util/arch/x86/instruction.h"

#define MAX_LENGTH 15
/* Enough for them to meet, and to leave the instructions that a sample is blamed on. */
#define LOOK_BACK 192

struct paths {
	/*
	 * By offset from the first byte looked at: the next instruction, or 0 if it leads nowhere.
	 */
	u16 next[LOOK_BACK];
	size_t known;
};

static void find_paths(struct paths *paths, const u8 *bytes, size_t size)
{
	for (size_t at = paths->known; at--;) {
		struct x86_instruction instruction;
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

size_t x86_find_boundary(const u8 *bytes, size_t size, size_t known)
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
