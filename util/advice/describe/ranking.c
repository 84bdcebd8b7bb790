/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Lines are ranked and judged by their own time. Most of a lock's cost lies elsewhere, as its
 * losers enter the kernel and sleep, so the order and the worth of locks are settled here, by all
 * they cost.
 */
#include "util/advice/describe/describe.h"

#include "util/advice/time-spent.h"

#define MAX_JOINT_RANKS 64

static double gain_of_saving(const struct findings *findings, double seconds)
{
	return 1 / fmax(1 - seconds / findings->thread_time->running, 1.0 / MOST_GAIN);
}

/*
 * The time on the line of @lock and in the kernel goes with it, whatever the experiment made of
 * that. So may time at other instructions, as the data that it guards follows it from CPU to CPU.
 */
static const struct gain *raise_gain(struct findings *findings, const struct gain *gain,
				     const struct finding *lock)
{
	double seen = finding_cpu_seconds(findings, lock),
	       on_line = finding_line_seconds(findings, lock);
	struct gain raised = {
		gain_of_saving(findings, seen), gain_of_saving(findings, seen * (1 - METHOD_ERROR)),
		gain_of_saving(findings, seen * (1 + METHOD_ERROR) + POSSIBLY_HIDDEN * on_line)
	};

	if (!gain || !(raised.estimate > gain->low))
		return gain;
	return describe_gain(findings, &(struct gain){ fmax(raised.estimate, gain->estimate),
						       fmax(raised.low, gain->low),
						       fmax(raised.high, gain->high) });
}

static void weigh_sleeps(struct findings *findings, struct finding *finding)
{
	if (findings->thread_time->running > 0) {
		finding->gain = raise_gain(findings, finding->gain, finding);
		findings->gain = raise_gain(findings, findings->gain, finding);
	}
	/* A gain is of CPU time, so a small one says nothing of the time asleep. */
	if (finding->gain && gain_is_worthwhile(finding->gain)) {
		finding->worth = WORTH_FIXING;
	} else if (finding_cost_share(findings, finding) >= TRIFLING_TIME) {
		finding->worth = WORTH_UNCLEAR;
		finding->gain = NULL;
	} else if (!finding->samples) {
		finding->worth = WORTH_TRIFLE;
	}
}

static void weigh_locks(struct findings *findings)
{
	bool may_hide_cost = unexplained_of(findings).share >= MUCH_UNEXPLAINED;

	for (size_t i = 0; i < findings->nr_findings; i++) {
		struct finding *finding = &findings->findings[i];
		bool had_gain = finding->gain;

		if (finding->wait && findings->thread_time)
			weigh_sleeps(findings, finding);
		if (may_hide_cost && finding_has_lock(finding) && finding->worth != WORTH_FIXING) {
			finding->worth = WORTH_UNCLEAR;
			finding->gain = NULL;
		}
		if (had_gain && !finding->gain) {
			finding->padding_gain = NAN;
			if (findings->gain && !gain_is_worthwhile(findings->gain))
				findings->gain = NULL;
		}
	}
}

/* Where the lines' time is unknown, a lock outranks them if it is more than a trifle. */
static bool outranks(const struct findings *findings, const struct finding *lock,
		     const struct finding *other)
{
	double cost = finding_cost_share(findings, lock);

	return isnan(other->time_share) && !other->wait
		       ? cost >= TRIFLING_TIME
		       : cost > finding_cost_share(findings, other);
}

/*
 * @ranks has BIT(rank) for some findings. Returns it for when the one at @upper and the next swap.
 */
static u64 swap_ranks(u64 ranks, size_t upper)
{
	if (upper + 1 >= MAX_JOINT_RANKS)
		return upper < MAX_JOINT_RANKS ? ranks & ~BIT(upper) : ranks;
	return !(ranks & BIT(upper)) == !(ranks & BIT(upper + 1))
		       ? ranks
		       : ranks ^ (BIT(upper) | BIT(upper + 1));
}

void rank_findings(struct findings *findings, struct overall *overall, size_t limit)
{
	struct finding *list = findings->findings;

	weigh_locks(findings);
	for (size_t i = 1; i < findings->nr_findings; i++) {
		for (size_t at = i;
		     at && list[at].wait && outranks(findings, &list[at], &list[at - 1]); at--) {
			struct finding lock = list[at];

			list[at] = list[at - 1];
			list[at - 1] = lock;
			overall->joint_ranks = swap_ranks(overall->joint_ranks, at - 1);
		}
	}
	if (limit < MAX_JOINT_RANKS && overall->joint_ranks >> limit)
		overall->joint_ranks = 0;
	findings_cut(findings, limit);
}
