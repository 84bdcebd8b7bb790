/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records timer samples with perf_event_open() into a perf.data. observer.h extends it. */
#pragma once

#include "util/base/notes.h"
#include "util/perfdata/attachments.h"
#include "util/record/recorder/options.h"

struct recorder_setup {
	const struct record_request *request;
	const struct recorder_options *options;
	char **arguments; /* ours, from "record" to a last NULL: they are stored */
	const struct attached_calibration *calibration; /* of this machine; or NULL */
	struct notes *notes;
	/* Called whenever there may be new notes, so that the user need not wait for the end. */
	void (*show_notes)(struct notes *notes);
};

struct recorder_outcome {
	const char *output; /* the file's name; NULL for standard output */
	u64 size, nr_samples;
	bool not_run; /* the failure was that of the command's exec */
	int status;   /* the command's */
	int signal;   /* that ended the command, or else the recording; or 0 */
};

/*
 * Records until the command ends, the tasks of -p and -t are gone, or SIGINT, SIGTERM or SIGHUP
 * comes; see command_end() for a command that still runs then. If recording fails, it waits for the
 * command. Call it while the process has one thread.
 */
bool recorder_run(const struct recorder_setup *setup, struct recorder_outcome *outcome,
		  GError **error);
