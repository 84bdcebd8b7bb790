/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Waits for a recording that perf makes. perf runs as our child, while we look at the same threads;
 * when it has finished, the looks are added to its file.
 */
#pragma once

#include "util/record/recorder/recorder.h"

/* Whether it can be told whom perf will record with these @options, and into which file. */
bool waits_can_join_perf(const struct record_request *request,
			 const struct recorder_options *options);

/*
 * Runs the perf at @words[0] with the other @words, which end in NULL. Of @outcome it fills only
 * how that ended. If only the waits fail, that is a note.
 */
bool waits_run_perf(const struct recorder_setup *setup, char **words,
		    struct recorder_outcome *outcome, GError **error);
