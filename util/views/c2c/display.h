/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What perf's tables rank lines by: `--display`, or conflicts where contention is inferred. */
#pragma once

#include "util/base/base.h"

enum c2c_display {
	DISPLAY_DEFAULT, /* in options: whatever suits the recording */
	DISPLAY_TOTAL_HITM,
	DISPLAY_LOCAL_HITM,
	DISPLAY_REMOTE_HITM,
	DISPLAY_PEER,
	DISPLAY_CONFLICTS,
};

struct c2c_display_kind {
	u32 counters;	    /* what it ranks by */
	const char *word;   /* for --display and JSON: "tot" */
	const char *title;  /* "Total HITMs" */
	const char *column; /* "HITM" */
	const char *nodes;  /* the heading of each node's shares */
};

const struct c2c_display_kind *c2c_display_kind(enum c2c_display display);

/* Parses the value of --display. */
bool c2c_display_parse(enum c2c_display *display, const char *word, GError **error);
