/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/verdict/cost.h"

#include "util/evidence/transfers.h"

#define REMOTE (COUNTS_AS(COUNT_REMOTE_HITM) | COUNTS_AS(COUNT_REMOTE_PEER))

/* Finds in one pass the thread with more than half of some samples, if there is one; else any. */
struct vote {
	s32 leader;
	u64 lead;
};

static void cast_vote(struct vote *vote, s32 tid)
{
	vote->leader = vote->lead ? vote->leader : tid;
	vote->lead += tid == vote->leader ? 1 : -1;
}

/*
 * The thread @owner has most of the line's samples, perhaps for its own work. Counts only as many
 * of them as the visits of other threads can have caused.
 */
static void discount_owner(struct cost *cost, const struct contended_line *line, s32 owner)
{
	u64 own = 0, own_conflicts = 0, visits = 0, counted;

	for (size_t i = 0; i < line->nr_accesses; i++) {
		const struct access *access = line_access_untimed(line, i);

		if (access->is_alone || access->is_trap)
			continue;
		visits += access->tid != owner;
		own += access->tid == owner && access->is_timed;
		own_conflicts += access->tid == owner && is_contended(access);
	}
	counted = cost->timed - own + MIN(own, MAX(own_conflicts, MOST_TIME_FOR_A_VISIT * visits));
	cost->timed_alone = cost->timed_alone * counted / cost->timed;
	cost->timed = counted;
}

struct cost cost_of_line(const struct contended_line *line)
{
	const struct access *last_atomic = NULL;
	u64 nr_atomic = 0, nr_plain = 0;
	s64 on_same_word = 0;
	struct transfers transfers = { 0 };
	struct cost cost = { 0 };
	struct vote vote = { 0 };

	for (size_t i = 0; i < line->nr_accesses; i++) {
		const struct access *access = line_access_untimed(line, i);
		bool is_atomic = access->counters & COUNTS_AS(COUNT_LOCKED);

		cost.traps += access->is_trap;
		if (access->is_trap)
			transfers_add(&transfers, access->cpu,
				      access->counters & COUNTS_AS(COUNT_STORES));
		cost.timed += access->is_timed && !access->is_alone;
		cost.timed_alone += access->is_timed && access->is_alone;
		if (access->is_timed && !access->is_alone)
			cast_vote(&vote, access->tid);
		nr_atomic += is_atomic;
		if (is_atomic && last_atomic && last_atomic->tid != access->tid)
			on_same_word += last_atomic->address == access->address ? 1 : -1;
		last_atomic = is_atomic ? access : last_atomic;
		nr_plain += !is_atomic && access->counters & COUNTS_AS(COUNT_STORES);
		if (!is_contended(access))
			continue;
		cost.contended++;
		cost.remote += !!(access->counters & REMOTE);
		cost.latency += access_latency(access);
	}
	cost.transfers = transfers.count;
	cost.samples = line->nr_accesses - cost.traps;
	/*
	 * With a smaller lead the others have a quarter of the samples, so nothing would be
	 * discounted.
	 */
	if (2 * vote.lead > cost.timed)
		discount_owner(&cost, line, vote.leader);
	cost.timed_plain = nr_plain > nr_atomic ? cost.timed : 0;
	cost.timed_locks = on_same_word > 0 ? cost.timed : 0;
	return cost;
}

void cost_add(struct cost *sum, const struct cost *more)
{
	sum->samples += more->samples;
	sum->contended += more->contended;
	sum->remote += more->remote;
	sum->latency += more->latency;
	sum->traps += more->traps;
	sum->transfers += more->transfers;
	sum->timed += more->timed;
	sum->timed_alone += more->timed_alone;
	sum->timed_plain += more->timed_plain;
	sum->timed_locks += more->timed_locks;
}

double cost_share(const struct cost *cost, const struct cost *total)
{
	if (total->latency)
		return (double)cost->latency / (double)total->latency;
	return total->contended ? (double)cost->contended / (double)total->contended : 0;
}

double cost_time_share(const struct cost *cost, const struct contention *contention)
{
	double share = (double)(cost->timed + cost->latency) * contention->coverage.time_unit;

	/* Samples that were recorded without their latencies. */
	if (cost->contended && !cost->latency && !cost->timed && !cost->timed_alone)
		return NAN;
	return share > 1 ? 1 : share;
}
