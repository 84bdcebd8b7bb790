/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sentences and pictures of findings that the text, the browser and the page share. */
#pragma once

#include "util/advice/findings.h"

#define TIME_SPENT_TITLE "Where the threads' time went"
#define OTHER_WAITS_CAVEAT \
	"These threads may be idle, or wait for each other: a recording cannot tell."

#define IDLE_WAITS_TITLE "Of threads that hardly ran:"

/* Whether the other wait at @index is the first of those that IDLE_WAITS_TITLE heads. */
bool starts_idle_waits(const struct findings *findings, size_t index);

/* "14.8 s", "0.25 s", "3 ms". */
struct seconds_text {
	char text[24];
};

struct seconds_text seconds_text(double seconds);

/*
 * "45% of the CPU time; removing it gains 3.1x (2.6 to 3.7)", or for a lock on which threads slept
 * all that it costs. NULL if nothing is known.
 */
char *describe_cost(const struct findings *findings, const struct finding *finding);

/* The sentences that say how much a run without findings could have shown. May be empty. */
char *describe_limits(const struct findings *findings);

/* A sentence on field->allocated. Free it. */
char *describe_allocation(const struct finding_field *field);

/* The rows above the fields: the ruler and the bar. */
#define LINE_PICTURE_HEAD 2

/*
 * The first line of @finding as rows of text (char *), none wider than @width columns (40 or more):
 * a ruler, a bar with a letter for each field (a capital if it is written), and at most @max_rows
 * (2 or more) rows with the fields, their readers and their writers. The verdict is the caller's.
 */
GPtrArray *line_picture(const struct finding *finding, u64 line_size, size_t width,
			size_t max_rows);
