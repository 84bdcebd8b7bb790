/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copies a file to standard output, cut short or overwritten in places as a seed decides. */
#include <err.h>
#include <stdio.h>

#include "util/base/base.h"

/* The header and the features are at the two ends, and hold most of the counts and sizes. */
#define END_SIZE 2048

static size_t pick_place(GRand *random, size_t size)
{
	size_t near_end = g_rand_int(random) % MIN(size, END_SIZE);

	switch (g_rand_int(random) % 3) {
	case 0:
		return near_end;
	case 1:
		return size - 1 - near_end;
	default:
		return g_rand_int(random) % size;
	}
}

static void overwrite(GRand *random, u8 *data, size_t size)
{
	static const u64 edges[] = { 0,		1,	    8,	       UINT16_MAX,
				     INT32_MAX, UINT32_MAX, INT64_MAX, UINT64_MAX };
	size_t width = BIT(g_rand_int(random) % 4), at = pick_place(random, size) / width * width;
	u64 value = edges[g_rand_int(random) % G_N_ELEMENTS(edges)];

	if (g_rand_boolean(random)) {
		value = g_rand_int(random);
		value <<= g_rand_int(random) % 33;
	}
	memcpy(data + at, &value, MIN(width, size - at));
}

int main(int argc, char **argv)
{
	g_autoptr(GRand) random = NULL;
	g_autofree char *data = NULL;
	gsize size;

	if (argc != 3)
		errx(2, "usage: damage SEED FILE");
	if (!g_file_get_contents(argv[2], &data, &size, NULL) || !size)
		errx(1, "%s is empty or unreadable", argv[2]);
	random = g_rand_new_with_seed(g_ascii_strtoull(argv[1], NULL, 10));

	if (g_rand_int(random) % 4 == 0) {
		size = pick_place(random, size);
	} else {
		for (u64 count = BIT(g_rand_int(random) % 6); count; count--)
			overwrite(random, (u8 *)data, size);
	}
	fwrite(data, 1, size, stdout);
	return fclose(stdout) != 0;
}
