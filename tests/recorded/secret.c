/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Hashes the 32 bytes of $SECRET over and over, so that they are always in its registers. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

int main(void)
{
	const char *secret = getenv("SECRET");
	uint64_t words[4], chain[4], hash = 0;

	if (!secret || strlen(secret) < sizeof(words))
		return 2;
	memcpy(words, secret, sizeof(words));
	/* Taken for frames, this has two callers: -1, which looks like a marker, and the secret. */
	memcpy(chain, (uint64_t[]){ (uintptr_t)&chain[2], UINT64_MAX, words[0], words[1] },
	       sizeof(chain));
	while (clock() < CLOCKS_PER_SEC / 10) {
		for (int i = 0; i < 1000000; i++) {
			uint64_t word = ((volatile uint64_t *)words)[i % 4];

			/* Code without frame pointers may use that register for data. */
			register const uint64_t *frame __asm__("rbp") = chain;

			hash = (hash ^ word) * 0x100000001b3 + word;
			__asm__ volatile("" : : "r"(frame) : "memory");
		}
	}
	printf("%d\n", hash != 0);
	return 0;
}
