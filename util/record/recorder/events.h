/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder's perf events. Each is open for every CPU and target; a CPU's share one ring. */
#pragma once

#include <poll.h>

#include "util/perfdata/sample.h"
#include "util/perfdata/writer.h"
#include "util/record/recorder/options.h"

/* What every event samples, so that all records end in the same fields. */
#define COMMON_SAMPLE_TYPE \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

struct live_event {
	unsigned int index;	     /* among the recording's events */
	struct perf_event_attr attr; /* as it was opened */
	GArray *fds;		     /* int */
};

struct events {
	GArray *cpus;	 /* s32: those that are recorded */
	GArray *targets; /* s32: the threads that events are opened on, or -1 for all */
	GArray *written; /* struct written_event: for the file's header */

	/* Private. */
	GPtrArray *opened;
	GArray *rings;
	guint nr_ended; /* of the first event's fds */
};

/* Maps the rings for the CPUs that @options name. The caller then adds the targets. */
struct events *events_new(const struct recorder_options *options, GError **error);
void events_free(struct events *events);

/*
 * Opens an event on the targets and on all that they start later. Its records go to the file. To
 * @attr it adds the size, the clock, `inherit`, `sample_id_all` and COMMON_SAMPLE_TYPE; the event
 * starts disabled, and `enable_on_exec` is the caller's. NULL with errno if the kernel refuses it.
 */
const struct live_event *events_add(struct events *events, const char *name,
				    const struct perf_event_attr *attr);

/* Takes back the last events_add(). */
void events_remove_last(struct events *events);

/* A PERF_EVENT_IOC_* for each of its fds, and so for the threads that inherited them. */
bool live_event_ioctl(const struct live_event *event, unsigned long request, const void *argument);

static inline bool live_event_has(const struct live_event *event, const struct sample *sample)
{
	return sample->event->index == event->index;
}

/* The rest is the recorder's own. */

void events_disable(struct events *events);

/* Appends to @fds (struct pollfd) what becomes readable as the rings fill. */
void events_add_polls(const struct events *events, GArray *fds);

/* Moves all records out of the rings, to the end of @records. */
void events_drain(struct events *events, struct bytes *records);

/* Whether the targets and all that they started have exited. */
bool events_ended(struct events *events);

/* An id of the first event. */
u64 events_first_id(const struct events *events);

/* The records of the first event that found a ring full; 0 unless it has READ_FORMAT_LOST. */
u64 events_count_lost(const struct events *events);
