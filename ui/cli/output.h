/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every command does at its edges: messages, progress, the pager and the exit status. */
#pragma once

#include <stdio.h>

#include "util/program/session.h"

enum exit_status {
	STATUS_DONE = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_REGRESSION = 3,
};

/* Prints "perf-c2c: " and one escaped line on stderr. */
void cli_message(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints @error and returns the exit status that goes with it. */
int cli_fail(const GError *error);

/* Prints the notes that have not been shown yet on stderr. */
void cli_print_notes(struct notes *notes);

/* A progress bar for long scans, drawn only if stderr is a terminal. */
struct progress_bar {
	s64 next_draw; /* monotonic time */
	bool drawn;
};
struct progress cli_progress_start(struct progress_bar *bar);
void cli_progress_end(struct progress_bar *bar);

/* Where results go: the user's pager if stdout is a terminal, else stdout. */
FILE *cli_output_open(void);

/* Whether colours that are written to @out, which is stdout or the pager, will show as such. */
bool cli_shows_colour(FILE *out);

/* Waits for the pager. Returns the exit status, after a message if a write failed. */
int cli_output_close(FILE *out);

/* Whether the browsers are built in, and stdout is a terminal that they can use. */
bool cli_can_browse(void);
