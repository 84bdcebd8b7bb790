/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The stack of a running thread cannot be read from outside. A probe is a timer on that one thread,
 * which fires once, copies its stack, and is then disarmed by the kernel.
 */
#pragma once

#include "util/program/callchain/cfi.h"

struct probes *probes_new(void);
void probes_free(struct probes *probes);

enum probe_arming {
	PROBE_ARMED,
	PROBE_WAS_ARMED, /* in this round */
	PROBE_REFUSED,
};

/* Has @tid probed as soon as it has run a little. */
enum probe_arming probes_arm(struct probes *probes, s32 tid);

/* Fills @frame if the probe of @tid has fired. Its memory lasts until the next call. */
bool probes_take(struct probes *probes, s32 tid, struct cfi_frame *frame);

/* Call it after each round of arming. It closes the probes that have long been unused. */
void probes_end_round(struct probes *probes);

/* @tid has ended. */
void probes_forget(struct probes *probes, s32 tid);
