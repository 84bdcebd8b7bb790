/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The events of the recording, and the ring of each CPU that those which stay open write to. */
#pragma once

#include <poll.h>

#include "util/perfdata/sample.h"
#include "util/perfdata/writer.h"
#include "util/record/recorder/options.h"

/* What every event samples, so that all records end in the same fields. */
#define COMMON_SAMPLE_TYPE \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

/* A user may lock only so much memory. The rings leave this much for those of watchpoints. */
#define SPARE_RING_SIZE (256 << 10)

struct events {
	GArray *cpus;	 /* s32: those that are recorded */
	GArray *written; /* struct written_event: for the file's header */
	GArray *rings;	 /* private */
};

/* Takes over @cpus, and maps a ring for each. */
struct events *events_new(GArray *cpus, const struct recorder_options *options, GError **error);
void events_free(struct events *events);

/*
 * Opens an event on @tid, or with -1 on all threads, for each CPU in turn. Appends the descriptors
 * to @fds (int) and the ids to @ids. False with errno; what it opened until then is in @fds.
 */
bool events_open(struct events *events, struct perf_event_attr *attr, s32 tid, GArray *fds,
		 struct bytes *ids);

/* Lists an event in the file's header. Samples with one of these @ids are then its own. */
void events_declare(struct events *events, const char *name, const struct perf_event_attr *attr,
		    const struct bytes *ids);

/* Makes the file's header say that the first event's samples have no copy of the stack. */
void events_disown_stack(struct events *events);

/* An id of the first event. */
u64 events_first_id(const struct events *events);

/* Appends to @fds (struct pollfd) what becomes readable as the rings fill. */
void events_add_polls(const struct events *events, GArray *fds);

/* Moves all records out of the rings, to the end of @records. */
void events_drain(struct events *events, struct bytes *records);
