/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/cost/crew.h"

#include <errno.h>

#include "util/record/cost/brake.h"

/*
 * The most time that one hold can take from a thread, if the recorder never wakes to end it. Traps
 * may take twice as long as we measured, and the thread still loses under 50 ms.
 */
#define MOST_HELD_TIME (22 * MILLISECOND)
/* Applying more brakes would take longer than that. */
#define MAX_HELD 1024

/* A brake goes where the thread had most of its latest samples. */
#define NR_RECENT 32
/* With a single sample, a thread may have run for just a moment. */
#define MIN_BUSY_SAMPLES 2
/* Threads that run at this share of their usual pace have not stopped. */
#define MOST_ESCAPED 0.25
/* Each hold that failed with a brake at some instruction divides its score by 2 to this power. */
#define FAULT_BITS 3
#define MAX_FAULTS 8

struct member {
	s32 tid;
	u64 recent[NR_RECENT];
	u32 nr_samples; /* in all, outside holds */
	u32 nr_lately;	/* of those, since the restart */
	u32 nr_escaped; /* in this hold, away from its brake */
	u32 nr_chosen;
	u64 brake_address; /* 0 unless it is held */
};

struct crew {
	GHashTable *members; /* by tid */
	GHashTable *faults;  /* the address of an instruction -> their number */
	GArray *brakes;	     /* int */
	u64 most_traps;
	u64 restart_time, free_time;
	s32 free_tid; /* 0 between holds */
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
	crew->brakes = g_array_new(false, false, sizeof(int));
	crew->most_traps = MOST_HELD_TIME / trap_time;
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

void crew_add_sample(struct crew *crew, s32 tid, u64 ip)
{
	struct member *member = g_hash_table_lookup(crew->members, GINT_TO_POINTER(tid));

	if (!member) {
		member = g_new0(struct member, 1);
		member->tid = tid;
		g_hash_table_insert(crew->members, GINT_TO_POINTER(tid), member);
	}
	if (crew->free_tid) {
		member->nr_escaped += ip != member->brake_address;
		return;
	}
	member->recent[member->nr_samples++ % NR_RECENT] = ip;
	member->nr_lately++;
}

void crew_remove(struct crew *crew, s32 tid)
{
	g_hash_table_remove(crew->members, GINT_TO_POINTER(tid));
}

void crew_restart(struct crew *crew, u64 now)
{
	for_each_member(member, crew)
		member->nr_lately = 0;
	crew->restart_time = now;
}

bool crew_is_busy(const struct crew *crew, s32 tid)
{
	const struct member *member = g_hash_table_lookup(crew->members, GINT_TO_POINTER(tid));

	return member && member->nr_lately >= MIN_BUSY_SAMPLES;
}

static u32 most_samples(const struct crew *crew)
{
	u32 most = 0;

	for_each_member(member, crew)
		most = MAX(most, member->nr_lately);
	return most;
}

s32 crew_choose(struct crew *crew, s32 other)
{
	u32 enough = MAX(most_samples(crew) / 4, MIN_BUSY_SAMPLES);
	struct member *best = NULL;

	for_each_member(member, crew) {
		if (member->tid != other && member->nr_lately >= enough &&
		    (!best || member->nr_chosen < best->nr_chosen))
			best = member;
	}
	if (!best)
		return 0;
	best->nr_chosen++;
	return best->tid;
}

static u32 faults_at(const struct crew *crew, u64 address)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(crew->faults, GSIZE_TO_POINTER(address)));
}

static void set_faults(struct crew *crew, u64 address, u32 count)
{
	g_hash_table_insert(crew->faults, GSIZE_TO_POINTER(address),
			    GUINT_TO_POINTER(MIN(count, MAX_FAULTS)));
}

static u64 choose_instruction(const struct crew *crew, const struct member *member)
{
	u32 count = MIN(member->nr_samples, NR_RECENT);
	u64 best = 0, most = 0;

	for (u32 i = 0; i < count; i++) {
		u64 address = member->recent[i], score = 0;

		for (u32 j = i; j < count; j++)
			score += member->recent[j] == address;
		score <<= FAULT_BITS * (MAX_FAULTS - faults_at(crew, address));
		if (score > most) {
			most = score;
			best = address;
		}
	}
	return best;
}

/* A thread that has ended meanwhile is no failure. */
static bool open_brakes(struct crew *crew)
{
	for_each_member(member, crew) {
		int brake;

		member->nr_escaped = member->brake_address = 0;
		if (member->tid == crew->free_tid || member->nr_lately < MIN_BUSY_SAMPLES)
			continue;
		errno = E2BIG;
		if (crew->brakes->len == MAX_HELD)
			return false;
		member->brake_address = choose_instruction(crew, member);
		brake = brake_open(member->tid, member->brake_address);
		if (brake >= 0)
			g_array_append_val(crew->brakes, brake);
		else if (errno != ESRCH)
			return false;
	}
	return true;
}

bool crew_hold(struct crew *crew, s32 free_tid, u64 now)
{
	crew->free_tid = free_tid;
	crew->free_time = now - crew->restart_time;
	if (!open_brakes(crew)) {
		int cause = errno;

		crew_release(crew);
		errno = cause;
		return false;
	}
	for (guint i = 0; i < crew->brakes->len; i++)
		brake_apply(g_array_index(crew->brakes, int, i), crew->most_traps);
	return true;
}

bool crew_has_stopped(struct crew *crew, s32 free_tid, u64 start, u64 now)
{
	double allowed = MOST_ESCAPED * (double)(now - start) / (double)MAX(crew->free_time, 1);
	u64 nr_lately = 0, nr_escaped = 0;

	for_each_member(member, crew) {
		if (member->tid == free_tid)
			continue;
		nr_lately += member->nr_lately;
		nr_escaped += member->nr_escaped;
		/* It seldom comes by its brake, or has moved on to other code. */
		if (member->brake_address && member->nr_escaped > 1 + allowed * member->nr_lately)
			set_faults(crew, member->brake_address,
				   faults_at(crew, member->brake_address) + 1);
	}
	return (double)nr_escaped <= allowed * (double)nr_lately;
}

void crew_shun_brakes(struct crew *crew)
{
	g_autoptr(GHashTable) shunned = g_hash_table_new(NULL, NULL);

	for_each_member(member, crew) {
		u64 address = member->brake_address;

		if (address && g_hash_table_add(shunned, GSIZE_TO_POINTER(address)))
			set_faults(crew, address, faults_at(crew, address) + 1);
	}
}

u64 crew_release(struct crew *crew)
{
	u64 nr_traps = 0;

	for (guint i = 0; i < crew->brakes->len; i++)
		nr_traps += brake_release(g_array_index(crew->brakes, int, i));
	g_array_set_size(crew->brakes, 0);
	crew->free_tid = 0;
	return nr_traps;
}
