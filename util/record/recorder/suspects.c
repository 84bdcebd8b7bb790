/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/recorder/suspects.h"

#include <math.h>

#include "util/base/numbering.h"

/* When there are this many, all counts of stalls are halved, and lines with a single one go. */
#define MAX_SUSPECTS 8192
#define MIN_STALLS 2

/* The odds of contention rise by about this much with a second thread, and with an atomic. */
#define OTHER_THREAD_ODDS 6
#define ATOMIC_ODDS 2
/* So many bursts settle a line that passes between CPUs, and show all its words. */
#define ENOUGH_BURSTS 3

struct entry {
	struct table_key key;
	struct suspect suspect;
};

struct suspects {
	struct table keys;
	GArray *entries;
};

struct suspects *suspects_new(void)
{
	struct suspects *suspects = g_new0(struct suspects, 1);

	suspects->entries = cleared_array_new(struct entry);
	return suspects;
}

void suspects_free(struct suspects *suspects)
{
	table_clear(&suspects->keys);
	g_array_unref(suspects->entries);
	g_free(suspects);
}

static void thin_out(struct suspects *suspects)
{
	table_clear(&suspects->keys);
	for (guint i = 0; i < suspects->entries->len; i++) {
		struct entry entry = g_array_index(suspects->entries, struct entry, i);

		entry.suspect.stalls /= 2;
		if (entry.suspect.stalls >= 1)
			g_array_index(suspects->entries, struct entry,
				      table_add(&suspects->keys, entry.key)) = entry;
	}
	g_array_set_size(suspects->entries, suspects->keys.count);
}

struct suspect *suspects_get(struct suspects *suspects, struct table_key key)
{
	struct entry *entry;

	if (suspects->entries->len >= MAX_SUSPECTS)
		thin_out(suspects);
	entry = numbered_item(suspects->entries, struct entry, table_add(&suspects->keys, key));
	entry->key = key;
	return &entry->suspect;
}

static void add_user(struct suspect *suspect, struct line_user user)
{
	struct line_user *users = suspect->users;
	size_t at = 0;

	while (at < MAX_LINE_USERS - 1 && users[at].tid != user.tid)
		at++;
	suspect->has_more_users |= users[at].tid && users[at].tid != user.tid;
	memmove(users + 1, users, at * sizeof(*users));
	users[0] = user;
}

void suspect_add_use(struct suspect *suspect, u64 address, s32 tid, bool stalled, bool locked)
{
	unsigned int word = address % SUSPECT_LINE_SIZE / sizeof(u64);

	add_user(suspect, (struct line_user){ tid, address - address % SUSPECT_LINE_SIZE });
	suspect->stalls += stalled;
	suspect->uses[word]++;
	suspect->user[word] = tid;
	suspect->locked |= locked;
}

void suspect_confirm(struct suspect *suspect)
{
	suspect->nr_trading++;
}

/* A hot line that is one thread's own must not starve a cool one that two threads were seen on. */
static double worth_of(const struct suspect *suspect)
{
	bool is_unsettled = suspect->nr_trading && suspect->nr_trading < ENOUGH_BURSTS;
	double looks = 1 + (is_unsettled ? suspect->nr_bursts / 2.0 : suspect->nr_bursts);

	if (suspect->stalls < MIN_STALLS)
		return 0;
	return sqrtf(suspect->stalls) * (suspect->users[1].tid ? OTHER_THREAD_ODDS : 1) *
	       (suspect->locked ? ATOMIC_ODDS : 1) / (looks * looks);
}

/* The BIT() of the busiest word that is not among @taken, nor was last used by @tid; or 0. */
static u8 busiest_word(const struct suspect *suspect, u8 taken, s32 tid)
{
	u32 most = 0;
	u8 best = 0;

	for (unsigned int word = 0; word < WORDS_IN_LINE; word++) {
		if (!(taken & BIT(word)) && suspect->user[word] != tid &&
		    suspect->uses[word] > most) {
			most = suspect->uses[word];
			best = BIT(word);
		}
	}
	return best;
}

/* The busiest word and that of another thread are always among them. The others take turns. */
static u8 choose_words(struct suspect *suspect)
{
	u8 words = busiest_word(suspect, 0, 0);

	words |= busiest_word(suspect, words, suspect->user[__builtin_ctz(words)]);
	while (count_bits(words) < NR_WATCHPOINTS)
		words |= BIT(suspect->next_word++ % WORDS_IN_LINE);
	return words;
}

struct suspect *suspects_pick(struct suspects *suspects, struct table_key *key, u8 *words)
{
	struct entry *best = NULL;
	double most = 0;

	for (guint i = 0; i < suspects->entries->len; i++) {
		struct entry *entry = &g_array_index(suspects->entries, struct entry, i);

		if (worth_of(&entry->suspect) > most) {
			most = worth_of(&entry->suspect);
			best = entry;
		}
	}
	if (!best)
		return NULL;
	*key = best->key;
	*words = choose_words(&best->suspect);
	best->suspect.nr_bursts += best->suspect.nr_bursts < UINT16_MAX;
	return &best->suspect;
}
