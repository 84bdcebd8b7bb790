/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/cost/counters.h"

#include "util/base/numbering.h"
#include "util/record/recorder/proc.h"

#define LINE_SIZE 64
#define WORDS_A_LINE (LINE_SIZE / sizeof(u32))
#define MAX_LINES (MAX_WORDS / WORDS_A_LINE)

/* A number that wraps, or a hash, seldom takes so many steps in a row in one direction. */
#define CERTAIN_STEPS 6
/* When so many words have been read, their pasts are forgotten. */
#define MAX_PASTS 65536

struct user {
	/* Its most frequent lines. When a new one finds no room, all counts drop by one. */
	u64 lines[MAX_LINES];
	u32 counts[MAX_LINES];
	u64 last_store;
};

struct past {
	u32 value;
	s32 streak; /* of steps up, or below 0 down */
	bool has_turned;
};

struct counters {
	GHashTable *users; /* by tid */
	struct table words;
	GArray *pasts;

	s32 tid;
	u64 lines[MAX_LINES]; /* 0 where there is none */
};

struct counters *counters_new(void)
{
	struct counters *counters = g_new0(struct counters, 1);

	counters->users = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	counters->pasts = cleared_array_new(struct past);
	return counters;
}

void counters_free(struct counters *counters)
{
	g_hash_table_unref(counters->users);
	table_clear(&counters->words);
	g_array_unref(counters->pasts);
	g_free(counters);
}

void counters_add_place(struct counters *counters, s32 tid, u64 address, bool stores)
{
	struct user *user = g_hash_table_lookup(counters->users, GINT_TO_POINTER(tid));
	u64 line = address - address % LINE_SIZE;
	size_t place = MAX_LINES;

	if (!user) {
		user = g_new0(struct user, 1);
		g_hash_table_insert(counters->users, GINT_TO_POINTER(tid), user);
	}
	user->last_store = stores ? address : user->last_store;
	for (size_t i = 0; i < MAX_LINES; i++) {
		if (user->lines[i] == line || (place == MAX_LINES && !user->counts[i]))
			place = i;
	}
	for (size_t i = 0; place == MAX_LINES && i < MAX_LINES; i++)
		user->counts[i]--;
	if (place < MAX_LINES) {
		user->lines[place] = line;
		user->counts[place] = MIN(user->counts[place] + 1, UINT8_MAX);
	}
}

void counters_remove_thread(struct counters *counters, s32 tid)
{
	g_hash_table_remove(counters->users, GINT_TO_POINTER(tid));
}

void counters_choose(struct counters *counters, s32 tid)
{
	const struct user *user = g_hash_table_lookup(counters->users, GINT_TO_POINTER(tid));

	counters->tid = tid;
	for (size_t i = 0; i < MAX_LINES; i++)
		counters->lines[i] = user && user->counts[i] > 1 ? user->lines[i] : 0;
	if (counters->pasts->len > MAX_PASTS) {
		table_clear(&counters->words);
		g_array_set_size(counters->pasts, 0);
	}
}

static u64 address_of(const struct counters *counters, size_t word)
{
	return counters->lines[word / WORDS_A_LINE] + word % WORDS_A_LINE * sizeof(u32);
}

static void add_value(struct counters *counters, size_t word, u32 value)
{
	u32 known = counters->pasts->len;
	u32 number = number_of(&counters->words, address_of(counters, word), (u64)counters->tid);
	struct past *past = numbered_item(counters->pasts, struct past, number);
	s32 step = number < known ? COMPARE((s32)(value - past->value), 0) : 0;

	past->has_turned |= step * past->streak < 0;
	past->streak += step;
	past->value = value;
}

void counters_read(struct counters *counters, u32 *words)
{
	for (size_t i = 0; i < MAX_LINES; i++) {
		if (counters->lines[i] &&
		    !proc_read_used_memory(counters->tid, counters->lines[i],
					   words + i * WORDS_A_LINE, LINE_SIZE))
			counters->lines[i] = 0;
	}
	for (size_t word = 0; word < MAX_WORDS; word++) {
		if (counters->lines[word / WORDS_A_LINE])
			add_value(counters, word, words[word]);
	}
}

static u32 count_other_writers(const struct counters *counters, u64 address)
{
	GHashTableIter all;
	void *tid, *user;
	u32 count = 0;

	g_hash_table_iter_init(&all, counters->users);
	while (g_hash_table_iter_next(&all, &tid, &user))
		count += GPOINTER_TO_INT(tid) != counters->tid &&
			 ((const struct user *)user)->last_store == address;
	return count;
}

void counters_count_writers(const struct counters *counters, u32 *nr_writers)
{
	for (size_t word = 0; word < MAX_WORDS; word++) {
		u64 address = address_of(counters, word);
		u32 number = table_find(&counters->words,
					(struct table_key){ address, (u64)counters->tid });
		const struct past *past =
			number == TABLE_NONE ? NULL
					     : &g_array_index(counters->pasts, struct past, number);

		nr_writers[word] = counters->lines[word / WORDS_A_LINE] && past &&
						   !past->has_turned &&
						   ABS(past->streak) >= CERTAIN_STEPS
					   ? 1 + count_other_writers(counters, address)
					   : 0;
	}
}
