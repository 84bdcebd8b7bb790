/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the user may choose of perf's tables. */
#pragma once

#include "util/base/base.h"

/* What lines rank by: `--display`, or conflicts where contention is inferred. */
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

/* `--coalesce`: what keeps the rows of a line apart. */
enum coalesce_field {
	COALESCE_OFFSET,
	COALESCE_PID,
	COALESCE_TID,
	COALESCE_IADDR,
	COALESCE_DSO,
	NR_COALESCE_FIELDS
};

/* In the order given; the offset always comes first. */
struct c2c_coalesce {
	enum coalesce_field fields[NR_COALESCE_FIELDS];
	unsigned int nr_fields;
	const char *text; /* as the user wrote it */
};

/* Parses a list such as "pid,iaddr"; @text must outlive @coalesce. */
bool c2c_coalesce_parse(struct c2c_coalesce *coalesce, const char *text, GError **error);
bool c2c_coalesce_has(const struct c2c_coalesce *coalesce, enum coalesce_field field);

struct c2c_options {
	enum c2c_display display;
	struct c2c_coalesce coalesce;
	bool show_all;	   /* every line that was sampled, not only those with 0.1% */
	bool double_lines; /* --double-cl */
};
