/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The LBR holds only the newest calls. Where its oldest entry was there in the thread's previous
 * sample too, the calls that were older in that sample are taken to be still on the stack.
 */
#pragma once

#include "util/program/session.h"

/* Calls that have dropped out of the LBR, as a list from the newest. */
struct lost_call {
	u64 from;
	const struct lost_call *older;
};

/* Whether @recording can be stitched; if not, a note says why. */
bool stitches_possible(const struct recording *recording, struct notes *notes);

/* Scans @session, and follows each thread through all its samples. */
struct stitches *stitches_read(struct session *session, GError **error);
void stitches_free(struct stitches *stitches);

/* What continues the LBR of @sample, or NULL. */
const struct lost_call *stitches_find(const struct stitches *stitches, const struct sample *sample);
