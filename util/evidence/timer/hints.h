/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Hints are what some timer samples tell that others lack: the pointers that memory holds, in
 * pointers.c, and the paths that threads take, in paths.c. Both are used in the same four steps:
 *
 * 1. draw: any thread adds what an observation teaches to a pile of lessons.
 * 2. learn: one thread at a time takes a pile. The order within it does not matter.
 * 3. finish: once, after all samples.
 * 4. Any thread asks.
 */
#pragma once

#include "util/arch/site.h"
#include "util/base/memory.h"
#include "util/base/numbering.h"

/* One sample, and the values that follow from its registers. */
struct observation {
	const struct sample_site *site;
	struct cpu_state state; /* with the stack pointer, and the registers that the site reads */
	s32 pid, tid;
	u64 trap_time, trapped_word; /* if a watchpoint took it; else the time is 0 */

	/* As solution_apply() gives them. */
	u32 failed_recalls;
	u64 values[MAX_SITE_VALUES];
};

struct pointers *pointers_new(void);
void pointers_free(struct pointers *pointers);
DEFINE_AUTO(struct pointers, pointers_free)
void pointers_draw(const struct observation *observation, struct pile *lessons);
void pointers_learn(struct pointers *pointers, const struct pile *lessons);
void pointers_finish(struct pointers *pointers);

/* Works out the values of @observation, recalling the pointers that never changed. */
void pointers_evaluate(const struct pointers *pointers, struct observation *observation);

struct thread_paths *paths_new(void);
void paths_free(struct thread_paths *paths);
DEFINE_AUTO(struct thread_paths, paths_free)
void paths_draw(const struct observation *observation, struct pile *lessons);
void paths_learn(struct thread_paths *paths, const struct pile *lessons);
/* Returns how many nanoseconds a trap takes; 0 if there was none. */
double paths_finish(struct thread_paths *paths);

enum certainty {
	ACCESS_MADE,
	ACCESS_NOT_MADE,
	ACCESS_UNKNOWN,
};

/* Whether the evaluated @observation made @access, at the address that its values give. */
enum certainty paths_confirm(const struct thread_paths *paths,
			     const struct observation *observation,
			     const struct site_access *access);

/* What both keep their hints in. Its size is bounded: a hint that comes often gets in early. */
struct hint_table {
	struct table keys; /* -> index in entries */
	GArray *entries;
	bool is_full;
};

#define MAX_HINTS (1 << 20)
#define HINT_PREFETCH_DISTANCE 16

/* Call it only between piles, so that the order of their lessons decides nothing. */
static inline void hint_table_check_room(struct hint_table *table)
{
	table->is_full = table->keys.count >= MAX_HINTS;
}

/* The index for @key, of a zeroed entry if it is new. TABLE_NONE if there is no room for it. */
static inline u32 hint_table_add(struct hint_table *table, struct table_key key)
{
	u32 index =
		table->is_full ? table_find(&table->keys, key) : table_number(&table->keys, key);

	if (index == table->entries->len)
		g_array_set_size(table->entries, index + 1);
	return index;
}

/* NULL for TABLE_NONE. */
#define hint_at(table, type, index) ((type *)hint_entry(table, sizeof(type), index))

static inline void *hint_entry(const struct hint_table *table, size_t size, u32 index)
{
	return index == TABLE_NONE ? NULL : table->entries->data + index * size;
}

static inline void hint_table_clear(struct hint_table *table)
{
	table_clear(&table->keys);
	g_array_unref(table->entries);
}
