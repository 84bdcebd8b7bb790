/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/timer/calibration.h"

#include "util/evidence/thresholds.h"

/*
 * Fills @skid from the samples that @landed at each distance, unless they are too few of all to
 * show a stall. Other code lets samples slip further than no-ops do, so the skid always reaches as
 * far past the usual one as the assumed skid does.
 */
static bool find_skid(const struct arch *arch, const u64 *landed, u64 nr_samples, struct skid *skid)
{
	u8 usual = 0;
	u64 sum = 0;

	for (u8 distance = 0; distance < NR_MEASURED_SKIDS; distance++) {
		sum += landed[distance];
		usual = landed[distance] > landed[usual] ? distance : usual;
	}
	if (nr_samples < MIN_CALIBRATION_SAMPLES ||
	    (double)sum < MIN_STALL_SHARE * (double)nr_samples)
		return false;
	*skid = (struct skid){ usual, usual, MAX(usual, 1) + MAX(arch->max_skid, 1) - 1 };
	for (u8 distance = 0; distance < NR_MEASURED_SKIDS; distance++) {
		if ((double)landed[distance] < MIN_SKID_SHARE * (double)sum)
			continue;
		skid->least = MIN(skid->least, distance);
		skid->most = MAX(skid->most, distance);
	}
	return true;
}

/* Threads that took turns did not stall, and then only an emulator's habit can be told. */
static const char *why_blind(const struct attached_calibration *calibration)
{
	if (calibration->nr_after_branch >= MIN_AFTER_BRANCH_SAMPLES &&
	    (double)calibration->nr_after_branch >
		    MAX_AFTER_BRANCH_SHARE * (double)calibration->nr_samples)
		return "its timer interrupts code only after a branch, as an emulator does";
	if (calibration->is_together && calibration->nr_samples >= MIN_CALIBRATION_SAMPLES)
		return "its timer samples do not gather at the accesses that wait, as in an emulator";
	return NULL;
}

struct timer_sight timer_sight_of(const struct arch *arch,
				  const struct attached_calibration *calibration)
{
	struct timer_sight sight = { .skids = skids_assumed(arch) };
	struct skid *skids = sight.skids.of;
	bool shows[NR_STALL_KINDS];

	if (!calibration)
		return sight;
	for (size_t kind = 0; kind < NR_STALL_KINDS; kind++)
		shows[kind] = find_skid(arch, calibration->nr_landed[kind], calibration->nr_samples,
					&skids[kind]);
	if (!shows[STALL_PLAIN])
		skids[STALL_PLAIN] = skids[STALL_ATOMIC];
	if (!shows[STALL_ATOMIC])
		skids[STALL_ATOMIC] = skids[STALL_PLAIN];
	sight.is_measured = shows[STALL_PLAIN] || shows[STALL_ATOMIC];
	sight.blindness = sight.is_measured ? NULL : why_blind(calibration);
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
