/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/time-spent.h"

#include "util/advice/describe/kernel-time.h"
#include "util/base/text.h"

static const char in_other_waits[] = "asleep on conditions or semaphores, which may be idleness";

static double or_zero(double value)
{
	return isnan(value) ? 0 : value;
}

static double running_seconds(const struct findings *findings)
{
	return findings->thread_time ? findings->thread_time->running : or_zero(findings->cpu_time);
}

/* The kernel's contended lines count among the lines. */
static double kernel_share(const struct findings *findings)
{
	double share = findings->kernel ? findings->kernel->share : findings->unseen.kernel;

	for (size_t i = 0; i < findings->nr_findings; i++) {
		if (finding_is_in_kernel(&findings->findings[i]))
			share -= or_zero(findings->findings[i].time_share);
	}
	return share < findings->unseen.kernel ? findings->unseen.kernel : share;
}

struct time_spent time_spent_of(const struct findings *findings)
{
	const struct thread_time *time = findings->thread_time;
	double on_lines = findings->time_share * time->running;
	double in_kernel = kernel_share(findings) * time->running;

	return (struct time_spent){
		.seconds = {
			[TIME_WORK] = fmax(time->running - or_zero(on_lines) - or_zero(in_kernel), 0),
			[TIME_ON_LINES] = on_lines,
			[TIME_IN_KERNEL] = in_kernel,
			[TIME_ON_LOCKS] = time->on_locks,
			[TIME_RUNNABLE] = time->runnable,
		},
		.total = time->running + time->on_locks + or_zero(time->runnable),
	};
}

const char *time_use_title(enum time_use use)
{
	static const char *const titles[NR_TIME_USES] = {
		[TIME_WORK] = "Work",
		[TIME_ON_LINES] = "Contended lines",
		[TIME_IN_KERNEL] = "The kernel",
		[TIME_ON_LOCKS] = "Asleep on locks",
		[TIME_RUNNABLE] = "Waiting for a CPU",
	};

	return titles[use];
}

double finding_line_seconds(const struct findings *findings, const struct finding *finding)
{
	return or_zero(finding->time_share) * running_seconds(findings);
}

double finding_cpu_seconds(const struct findings *findings, const struct finding *finding)
{
	const struct finding_wait *wait = finding->wait;

	return finding_line_seconds(findings, finding) + (wait ? or_zero(wait->kernel_seconds) : 0);
}

double finding_queue_seconds(const struct findings *findings, const struct finding *finding)
{
	const struct thread_time *time = findings->thread_time;

	return time && time->running > 0
		       ? or_zero(time->runnable) *
				 fmin(finding_cpu_seconds(findings, finding) / time->running, 1)
		       : 0;
}

double finding_cost_share(const struct findings *findings, const struct finding *finding)
{
	double total = findings->thread_time ? time_spent_of(findings).total : 0;
	double asleep = finding->wait ? finding->wait->seconds : 0;

	if (total <= 0)
		return or_zero(finding->time_share);
	return fmin((finding_cpu_seconds(findings, finding) +
		     finding_queue_seconds(findings, finding) + asleep) /
			    total,
		    1);
}

double unexplained_kernel_share(const struct findings *findings)
{
	double share = or_zero(findings->unseen.kernel), running = running_seconds(findings);

	for (size_t i = 0; running > 0 && i < findings->nr_findings; i++) {
		const struct finding_wait *wait = findings->findings[i].wait;

		share -= wait ? or_zero(wait->kernel_seconds) / running : 0;
	}
	return fmax(share, 0);
}

struct unexplained unexplained_of(const struct findings *findings)
{
	const struct thread_time *time =
		findings->thread_time ?: &(struct thread_time){ .running = 1 };
	const struct unseen *unseen = &findings->unseen;
	const struct {
		double seconds;
		const char *where;
	} parts[] = {
		{ time->running * unexplained_kernel_share(findings), "in the kernel" },
		{ time->running * (or_zero(unseen->unreadable_code) + or_zero(unseen->no_address)),
		  "in samples that show no address" },
		{ time->running * or_zero(unseen->lost), "in lost samples" },
		{ time->on_other_waits, in_other_waits },
	};
	double total = time->running + time->on_locks + time->on_other_waits, sum = 0;
	size_t largest = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		sum += parts[i].seconds;
		largest = parts[i].seconds > parts[largest].seconds ? i : largest;
	}
	return (struct unexplained){ total > 0 ? fmin(sum / total, 1) : 0, parts[largest].where };
}

char *describe_unexplained(const struct findings *findings)
{
	struct unexplained unexplained = unexplained_of(findings);
	GString *text;

	if (unexplained.share < MUCH_UNEXPLAINED)
		return NULL;
	text = g_string_new(NULL);
	say(text, "That is no all-clear: %s of the time is unexplained, mostly %s.",
	    share_text(unexplained.share).text, unexplained.where);
	if (unexplained.where == in_other_waits && findings->nr_other_waits)
		say(text, "Busy threads sleep longest in %s.", findings->other_waits->function);
	return g_string_free(text, false);
}
