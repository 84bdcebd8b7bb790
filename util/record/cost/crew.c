/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/cost/crew.h"

#include <errno.h>

#include "util/record/clock.h"
#include "util/record/cost/brake.h"

/* The most time that one hold can take from a thread, if the recorder never wakes to end it. */
#define MOST_HELD_TIME (15 * MILLISECOND)
/* Applying more brakes would take longer than that. */
#define MAX_HELD 1024
/* Where threads outnumber the CPUs, a busy one may have had no turn for this long. */
#define BUSY_TIME (100 * MILLISECOND)

/* A brake goes where the thread had most of its latest samples. */
#define NR_RECENT 32
/* The held threads have stopped if at most this share of their samples miss the brakes. */
#define MOST_ESCAPED 0.25
/* Each hold that failed with a brake at some instruction halves its score. */
#define MAX_FAULTS 24

struct recent {
	u64 addresses[NR_RECENT];
	u32 count;
};

struct member {
	s32 tid;
	u64 last_time;
	struct recent code;

	/* Of the latest hold. */
	u64 brake_address; /* 0 unless it was held */
	u32 nr_escaped;
};

struct crew {
	GHashTable *members; /* by tid */
	struct recent code;  /* of all threads, for those that have no samples yet */
	GHashTable *faults;  /* the address of an instruction -> their number */
	u64 trap_time;

	GArray *brakes; /* int */
	s32 free_tid;
	u64 hold_start; /* NEVER between holds */
	u64 prepare_time;
	u32 nr_beside, nr_at_brakes; /* samples of the others: before the hold, and in it */
};

#define for_each_member(member, crew)                       \
	GHashTableIter iterator;                            \
	g_hash_table_iter_init(&iterator, (crew)->members); \
	for (struct member * member; g_hash_table_iter_next(&iterator, NULL, (void **)&(member));)

struct crew *crew_new(void)
{
	u64 trap_time = brake_trap_time();
	struct crew *crew;

	if (!trap_time)
		return NULL;
	crew = g_new0(struct crew, 1);
	crew->members = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	crew->faults = g_hash_table_new(NULL, NULL);
	crew->trap_time = trap_time;
	crew->brakes = g_array_new(false, false, sizeof(int));
	crew->hold_start = NEVER;
	return crew;
}

void crew_free(struct crew *crew)
{
	crew_release(crew);
	g_hash_table_unref(crew->members);
	g_hash_table_unref(crew->faults);
	g_array_unref(crew->brakes);
	g_free(crew);
}

static struct member *member_of(const struct crew *crew, s32 tid)
{
	return g_hash_table_lookup(crew->members, GINT_TO_POINTER(tid));
}

void crew_add(struct crew *crew, s32 tid, u64 time)
{
	struct member *member = member_of(crew, tid);

	if (!member) {
		member = g_new0(struct member, 1);
		member->tid = tid;
		g_hash_table_insert(crew->members, GINT_TO_POINTER(tid), member);
	}
	member->last_time = time;
}

void crew_remove(struct crew *crew, s32 tid)
{
	g_hash_table_remove(crew->members, GINT_TO_POINTER(tid));
}

/* A thread that is held just after an exchange may have a lock, so the exchange is a choice too. */
static void add_code(struct recent *recent, u64 ip, const struct sample_site *site)
{
	recent->addresses[recent->count++ % NR_RECENT] = ip;
	if (site && site->above && site->above->exchanges)
		recent->addresses[recent->count++ % NR_RECENT] = site->above->address;
}

void crew_add_sample(struct crew *crew, s32 tid, u64 time, u64 ip, const struct sample_site *site)
{
	struct member *member;

	crew_add(crew, tid, time);
	member = member_of(crew, tid);
	if (tid != crew->free_tid && time >= crew->prepare_time && time < crew->hold_start)
		crew->nr_beside++;
	if (is_in_spin_loop(site))
		return;
	if (time < crew->hold_start || tid == crew->free_tid) {
		add_code(&member->code, ip, site);
		add_code(&crew->code, ip, site);
	} else if (ip == member->brake_address) {
		crew->nr_at_brakes++;
	} else {
		member->nr_escaped++;
	}
}

static u32 faults_at(const struct crew *crew, u64 address)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(crew->faults, GSIZE_TO_POINTER(address)));
}

/*
 * Counts a fault against each instruction whose brake a thread escaped; with @of_all, against all.
 */
static void count_faults(struct crew *crew, bool of_all)
{
	g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);

	for_each_member(member, crew) {
		void *address = GSIZE_TO_POINTER(member->brake_address);
		u32 count = MIN(faults_at(crew, member->brake_address) + 1, MAX_FAULTS);

		if (address && (of_all || member->nr_escaped) && g_hash_table_add(counted, address))
			g_hash_table_insert(crew->faults, address, GUINT_TO_POINTER(count));
	}
}

static u64 choose_instruction(const struct crew *crew, const struct recent *recent)
{
	u32 count = MIN(recent->count, NR_RECENT);
	u64 best = 0, most = 0;

	for (u32 i = 0; i < count; i++) {
		u64 address = recent->addresses[i], score = 0;

		for (u32 j = i; j < count; j++)
			score += recent->addresses[j] == address;
		score <<= MAX_FAULTS - faults_at(crew, address);
		if (score > most) {
			most = score;
			best = address;
		}
	}
	return best;
}

/* A thread that has ended meanwhile is no failure. */
bool crew_prepare(struct crew *crew, s32 free_tid, u64 now)
{
	crew->free_tid = free_tid;
	crew->prepare_time = now;
	crew->nr_beside = crew->nr_at_brakes = 0;
	for_each_member(member, crew) {
		int brake;

		member->nr_escaped = member->brake_address = 0;
		if (member->tid == free_tid || member->last_time + BUSY_TIME < now)
			continue;
		errno = E2BIG;
		if (crew->brakes->len == MAX_HELD)
			return false;
		member->brake_address =
			choose_instruction(crew, member->code.count ? &member->code : &crew->code);
		brake = brake_open(member->tid, member->brake_address);
		if (brake >= 0)
			g_array_append_val(crew->brakes, brake);
		else if (errno != ESRCH)
			return false;
	}
	return true;
}

u64 crew_hold(struct crew *crew)
{
	for (guint i = 0; i < crew->brakes->len; i++)
		brake_apply(g_array_index(crew->brakes, int, i), MOST_HELD_TIME / crew->trap_time);
	crew->hold_start = recorder_now();
	return crew->hold_start;
}

struct hold crew_release(struct crew *crew)
{
	struct hold hold = { 0 };
	u32 nr_escaped = 0;

	for (guint i = 0; i < crew->brakes->len; i++)
		hold.nr_traps += brake_release(g_array_index(crew->brakes, int, i));
	g_array_set_size(crew->brakes, 0);
	hold.trap_time = hold.nr_traps * crew->trap_time;
	crew->hold_start = NEVER;
	for_each_member(member, crew)
		nr_escaped += member->nr_escaped;
	hold.had_company = crew->nr_beside;
	hold.has_stopped = nr_escaped <= MOST_ESCAPED * (nr_escaped + crew->nr_at_brakes);
	if (!hold.has_stopped)
		count_faults(crew, false);
	return hold;
}

void crew_shun_brakes(struct crew *crew)
{
	count_faults(crew, true);
}
