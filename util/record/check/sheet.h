/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What `check` has found out, in words. It names neither the host nor the user, so it can be
 * shared.
 */
#pragma once

#include "util/perfdata/attachments.h"
#include "util/record/plan.h"

struct sheet_row {
	const char *label;
	char *text; /* escaped; NULL in a heading */
};

struct sheet {
	GArray *rows; /* struct sheet_row */
	char *answer; /* with what to change, unless it works */
	bool works;   /* a plain `record` shows contention here */
};

struct sheet *sheet_new(void);
void sheet_free(struct sheet *sheet);
DEFINE_AUTO(struct sheet, sheet_free)

void sheet_add_heading(struct sheet *sheet, const char *title);
void sheet_add(struct sheet *sheet, const char *label, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Adds what this machine is, and what its kernel lets us record. */
void sheet_add_machine(struct sheet *sheet, const struct record_host *host);

/* Adds where the timer landed in @calibration. */
void sheet_add_calibration(struct sheet *sheet, const struct attached_calibration *calibration);
