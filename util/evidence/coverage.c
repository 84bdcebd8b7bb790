/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/coverage.h"

#include "util/evidence/thresholds.h"

const char *const doubt_words[] = {
	[DOUBT_NONE] = "none",
	[DOUBT_UNSTATED] = "unstated",
	[DOUBT_NO_SAMPLES] = "no-samples",
	[DOUBT_BLIND_HARDWARE] = "blind-hardware",
	[DOUBT_BLIND_TIMER] = "blind-timer",
	[DOUBT_NO_ADDRESS] = "no-address",
	[DOUBT_UNREADABLE_CODE] = "unreadable-code",
	[DOUBT_LOST] = "lost",
	[DOUBT_KERNEL] = "kernel",
	[DOUBT_ONE_THREAD] = "one-thread",
	[DOUBT_NOT_PARALLEL] = "not-parallel",
	[DOUBT_FEW_SAMPLES] = "few-samples",
	[NR_DOUBTS] = NULL,
};

void coverage_init(struct coverage *coverage)
{
	*coverage = (struct coverage){
		.cpu_time = NAN,
		.time_unit = NAN,
		.unseen = UNSEEN_UNKNOWN,
		.detection_limit = NAN,
		.in_kernel = NAN,
	};
}

void coverage_clear(struct coverage *coverage)
{
	g_clear_pointer(&coverage->doubt_text, g_free);
}

void coverage_doubt(struct coverage *coverage, enum doubt doubt, const char *format, ...)
{
	va_list args;

	coverage->all_doubts |= BIT(doubt);
	if (coverage->doubt)
		return;
	coverage->doubt = doubt;
	va_start(args, format);
	coverage->doubt_text = g_strdup_vprintf(format, args);
	va_end(args);
}

void coverage_count_lost(struct coverage *coverage, double share)
{
	coverage->unseen.lost = share;
	if (share > MAX_LOST_SHARE)
		coverage_doubt(
			coverage, DOUBT_LOST,
			"%.0f%% of the samples were lost; record with a larger buffer (-m), or at a lower rate",
			100 * share);
}
