/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whom and where the options ask to record. */
#pragma once

#include "util/base/notes.h"
#include "util/record/recorder/options.h"

/* Fails if -p or -t names a task that does not exist. */
bool targets_exist(const struct recorder_options *options, GError **error);

/* The threads (s32) that -p and -t stand for now: with -p, those of the descendants too. */
GArray *targets_list_threads(const struct recorder_options *options, struct notes *notes);

/* The CPUs (s32) that are online, or those of -C. */
GArray *targets_list_cpus(const struct recorder_options *options, GError **error);

/*
 * Leaves in @cpus those that any of @threads may run on. Without @threads, those that a command of
 * ours could move to, as it does if it is `taskset`.
 */
void targets_narrow_cpus(GArray *cpus, const GArray *threads);
