/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "library.h"

#include <stdlib.h>

struct handle {
	long id, uses;
};

struct library_stats library_totals = { 1, 0 };
long *library_slots;
static struct library_stats by_kind[1024];

struct library_stats *library_private(void)
{
	return by_kind;
}

long *library_counters(void)
{
	library_slots = calloc(4, sizeof(long));
	return library_slots;
}

void library_count(int which)
{
	library_totals.errors++;
	by_kind[1000 + which].calls++;
	library_slots[which]++;
}

struct handle *handle_new(void)
{
	return calloc(1, sizeof(struct handle));
}

void handle_use(struct handle *handle)
{
	handle->uses++;
}
