/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/explain/judge/groups.h"

/* Bytes are one owner's if it has this share of their samples: others may look now and then. */
#define PRIVATE_SHARE 0.9
/* Two sets of owners differ if they coincide this much less often than each does with itself... */
#define DIFFERENT_OWNERS 0.25
/* ...and at least this many coincidences were to be expected. */
#define ENOUGH_COINCIDENCES 10

enum habit {
	HABIT_READ_ONLY,
	HABIT_PRIVATE,
	HABIT_SHARED,
};

/* How the bytes of a span are used, through it or through any span that overlaps it. */
struct profile {
	enum habit habit;
	u32 top_owner;			   /* it writes most, or else reads most */
	u32 *samples, *writes, *contended; /* by owner */
};

struct grouping {
	struct span *spans;
	struct profile *profiles;
	u32 nr_spans, nr_owners;
};

static u64 sum(const u32 *counts, u32 nr_owners)
{
	u64 total = 0;

	for (u32 i = 0; i < nr_owners; i++)
		total += counts[i];
	return total;
}

static void fill_profile(struct profile *profile, const struct span *spans, u32 span,
			 const struct uses *uses)
{
	for (u32 other = 0; other < uses->nr_spans; other++) {
		const struct use *row = uses_of_span(uses, other);

		if (!spans_overlap(&spans[span], &spans[other]))
			continue;
		for (u32 owner = 0; owner < uses->nr_owners; owner++) {
			profile->samples[owner] += row[owner].samples;
			profile->writes[owner] += row[owner].writes;
			profile->contended[owner] += row[owner].contended;
		}
	}
	for (u32 owner = 1; owner < uses->nr_owners; owner++) {
		u32 top = profile->top_owner;

		if ((COMPARE(profile->writes[owner], profile->writes[top])
			     ?: COMPARE(profile->samples[owner], profile->samples[top])) > 0)
			profile->top_owner = owner;
	}
}

static bool dominates(u32 owner, const u32 *counts, u32 nr_owners)
{
	return counts[owner] >= PRIVATE_SHARE * (double)sum(counts, nr_owners);
}

/* Samples alone mislead: a thread that spins, or runs alone for a while, has nearly all of them. */
static bool has_one_user(const struct profile *profile, u32 nr_owners)
{
	return dominates(profile->top_owner, profile->samples, nr_owners) &&
	       dominates(profile->top_owner, profile->writes, nr_owners) &&
	       dominates(profile->top_owner, profile->contended, nr_owners);
}

static enum habit find_habit(const struct profile *profile, const struct span *span, u32 nr_owners)
{
	/* A lock is written, whether or not a write was sampled. */
	if (!profile->writes[profile->top_owner] && !span->lock)
		return HABIT_READ_ONLY;
	return span->presumed_shared || !has_one_user(profile, nr_owners) ? HABIT_SHARED
									  : HABIT_PRIVATE;
}

/*
 * Sets of owners cannot be compared as such: with many threads and few samples, two samplings of
 * one set have little in common. So this counts pairs of samples that have one owner.
 */
static bool owners_differ(const u32 *a, const u32 *b, u32 nr_owners)
{
	double a_total = (double)sum(a, nr_owners), b_total = (double)sum(b, nr_owners);
	double pairs_within = a_total * (a_total - 1) + b_total * (b_total - 1);
	double within = 0, across = 0, expected;

	for (u32 i = 0; i < nr_owners; i++) {
		within += a[i] * (a[i] - 1.0) + b[i] * (b[i] - 1.0);
		across += (double)a[i] * b[i];
	}
	expected = pairs_within > 0 ? within / pairs_within * a_total * b_total : 0;
	return expected >= ENOUGH_COINCIDENCES && across < DIFFERENT_OWNERS * expected;
}

static bool go_together(const struct grouping *grouping, u32 first, u32 second)
{
	const struct profile *a = &grouping->profiles[first], *b = &grouping->profiles[second];

	if (a->habit != b->habit)
		return false;
	if (a->habit == HABIT_PRIVATE)
		return a->top_owner == b->top_owner;
	return a->habit == HABIT_READ_ONLY || grouping->spans[first].presumed_shared ||
	       grouping->spans[second].presumed_shared ||
	       !owners_differ(a->writes, b->writes, grouping->nr_owners);
}

/* Whether those who use @span are, in the main, those who take @lock. */
static bool takes_lock(const struct grouping *grouping, u32 span, u32 lock)
{
	const u32 *users = grouping->profiles[span].samples;
	const u32 *takers = grouping->profiles[lock].samples;
	u64 inside = 0;

	for (u32 owner = 0; owner < grouping->nr_owners; owner++)
		inside += takers[owner] ? users[owner] : 0;
	return (double)inside >= PRIVATE_SHARE * (double)sum(users, grouping->nr_owners);
}

/*
 * What the takers of a lock use beside it counts as guarded by it. But taking the lock fetches the
 * line, so guarded data is cheap: what is only read and costs more than the lock is used outside
 * it, and so is what single owners write if it costs half as much.
 */
static void gather_guarded(struct grouping *grouping, u32 lock)
{
	struct span *spans = grouping->spans;
	u64 lock_cost = 0, unshared_cost = 0;

	for (u32 i = 0; i < grouping->nr_spans; i++) {
		if (!takes_lock(grouping, i, lock))
			continue;
		if (spans[i].lock || spans[i].shared)
			lock_cost += spans[i].nr_contended;
		else
			unshared_cost += spans[i].nr_contended * (spans[i].nr_writes ? 2 : 1);
	}
	for (u32 i = 0; i < grouping->nr_spans; i++) {
		if (takes_lock(grouping, i, lock) &&
		    (spans[i].lock || spans[i].shared || unshared_cost <= lock_cost))
			spans[i].group = spans[lock].group;
	}
}

/* What only one owner reads belongs with what only that owner writes. */
static void adopt_read_only(struct grouping *grouping, struct profile *profile)
{
	if (profile->habit != HABIT_READ_ONLY || !has_one_user(profile, grouping->nr_owners))
		return;
	for (u32 i = 0; i < grouping->nr_spans; i++) {
		if (grouping->profiles[i].habit == HABIT_PRIVATE &&
		    grouping->profiles[i].top_owner == profile->top_owner)
			profile->habit = HABIT_PRIVATE;
	}
}

/* A lock of the program's own: its takers share other data beside it without atomics. */
static bool acts_as_lock(const struct grouping *grouping, u32 lock)
{
	const struct span *spans = grouping->spans;

	for (u32 i = 0; spans[lock].atomic && i < grouping->nr_spans; i++) {
		if (spans[i].shared && spans[i].plainly_written && !spans[i].atomic &&
		    spans[i].group == spans[lock].group &&
		    !spans_overlap(&spans[i], &spans[lock]) &&
		    spans[i].nr_contended < spans[lock].nr_contended)
			return true;
	}
	return false;
}

static void assign_groups(struct grouping *grouping)
{
	struct span *spans = grouping->spans;
	bool has_lock = false;

	for (u32 i = 0; i < grouping->nr_spans; i++)
		adopt_read_only(grouping, &grouping->profiles[i]);
	/* A group goes by the index of its first span. */
	for (u32 i = 0; i < grouping->nr_spans; i++) {
		u32 first = 0;

		while (first < i &&
		       !(spans[first].group == first && go_together(grouping, first, i)))
			first++;
		spans[i].group = first;
	}
	for (u32 i = 0; i < grouping->nr_spans; i++)
		has_lock |= spans[i].lock;
	for (u32 i = 0; i < grouping->nr_spans; i++) {
		spans[i].lock |= !has_lock && acts_as_lock(grouping, i);
		if (spans[i].lock && spans[i].shared)
			gather_guarded(grouping, i);
	}
}

void group_spans(struct span *spans, const struct uses *uses)
{
	size_t row = uses->nr_owners;
	g_autofree struct profile *profiles = g_new0(struct profile, uses->nr_spans);
	g_autofree u32 *counts = g_new0(u32, 3 * row * uses->nr_spans);
	struct grouping grouping = { spans, profiles, uses->nr_spans, uses->nr_owners };

	for (u32 i = 0; i < uses->nr_spans; i++) {
		profiles[i].samples = &counts[3 * row * i];
		profiles[i].writes = profiles[i].samples + row;
		profiles[i].contended = profiles[i].writes + row;
		fill_profile(&profiles[i], spans, i, uses);
		profiles[i].habit = find_habit(&profiles[i], &spans[i], uses->nr_owners);
		spans[i].shared = profiles[i].habit == HABIT_SHARED;
	}
	assign_groups(&grouping);
}
