/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/timer/calibration.h"

#include "util/evidence/thresholds.h"

static double sum_of(const u64 *landed)
{
	double sum = 0;

	for (size_t distance = 0; distance < NR_MEASURED_SKIDS; distance++)
		sum += (double)landed[distance];
	return sum;
}

static u8 busiest_distance(const u64 *landed)
{
	u8 busiest = 0;

	for (u8 distance = 0; distance < NR_MEASURED_SKIDS; distance++)
		busiest = landed[distance] > landed[busiest] ? distance : busiest;
	return busiest;
}

static bool shows_stall(const u64 *landed, double nr_samples)
{
	return nr_samples >= MIN_CALIBRATION_SAMPLES &&
	       (sum_of(landed) >= MIN_STALL_SHARE * nr_samples ||
		(double)landed[busiest_distance(landed)] >= MIN_PEAK_SHARE * nr_samples);
}

/*
 * Other code lets samples slip further than no-ops do, so a skid always reaches as far past the
 * usual one as the assumed skid does.
 */
static struct skid skid_of(const struct arch *arch, const u64 *landed)
{
	double enough = MIN_SKID_SHARE * sum_of(landed);
	u8 usual = busiest_distance(landed);
	struct skid skid = { usual, usual, MAX(usual, 1) + MAX(arch->max_skid, 1) - 1 };

	for (u8 distance = 0; distance < NR_MEASURED_SKIDS; distance++) {
		if ((double)landed[distance] < enough)
			continue;
		skid.least = MIN(skid.least, distance);
		skid.most = MAX(skid.most, distance);
	}
	return skid;
}

static const char *why_blind(const struct attached_calibration *calibration)
{
	if (calibration->nr_after_branch >= MIN_AFTER_BRANCH_SAMPLES &&
	    (double)calibration->nr_after_branch >
		    MAX_AFTER_BRANCH_SHARE * (double)calibration->nr_samples)
		return "its timer interrupts code only after a branch, as an emulator does";
	if (calibration->nr_samples < MIN_CALIBRATION_SAMPLES)
		return NULL;
	return calibration->is_together
		       ? "its timer samples do not gather at the accesses that wait, as in an emulator"
		       : "its timer samples do not gather at the accesses that wait, as in an emulator, or did not while it was busy";
}

struct timer_sight timer_sight_of(const struct arch *arch,
				  const struct attached_calibration *calibration)
{
	struct timer_sight sight = { .skids = skids_assumed(arch) };
	const u64 *plain, *atomic, *busier;
	double all;

	if (!calibration)
		return sight;
	all = (double)calibration->nr_samples;
	plain = calibration->nr_landed[STALL_PLAIN];
	atomic = calibration->nr_landed[STALL_ATOMIC];
	busier = sum_of(plain) > sum_of(atomic) ? plain : atomic;
	if (!shows_stall(busier, all)) {
		sight.blindness = why_blind(calibration);
		return sight;
	}
	sight.is_measured = true;
	for (size_t kind = 0; kind < NR_STALL_KINDS; kind++) {
		const u64 *own = calibration->nr_landed[kind];

		sight.skids.of[kind] =
			skid_of(arch, sum_of(own) >= OWN_SKID_SHARE * all ? own : busier);
	}
	return sight;
}

struct timer_sight timer_sight_recorded(const struct arch *arch, const struct machine *machine)
{
	const GArray *stored = machine_attachments(machine, ATTACHMENT_CALIBRATION);
	struct attached_calibration calibration;
	bool has_one =
		stored->len &&
		take_calibration(g_array_index(stored, struct attachment, 0).data, &calibration);

	return timer_sight_of(arch, has_one ? &calibration : NULL);
}
