/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of util/perfdata share among themselves. */
#pragma once

#include <pthread.h>

#include "util/base/table.h"
#include "util/perfdata/block-list.h"
#include "util/perfdata/plain.h"

#define RECORD_HEADER_SIZE 8
#define NO_ID_FIELD UINT32_MAX
#define VARIABLE_FIELDS                                                                          \
	(PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK | \
	 PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_INTR)

/* A file with records from @start up to @end. Only a directory recording has more than one. */
struct part {
	int fd;
	u64 size;
	u64 start, end;
};

#define NR_DIRECT_IDS 4096

struct event_id {
	u64 id;
	const struct event *event;
};

struct recording_private {
	GArray *parts; /* struct part; the first holds the header */
	char *folder;  /* where a directory recording has its other files */
	bool force;
	struct block_list *blocks; /* after a whole pass that could keep them all; or NULL */
	bool is_too_large_to_keep;
	pthread_t dropper; /* of earlier blocks */
	bool has_dropper;

	GPtrArray *events;    /* what recording->events points into */
	struct table ids;     /* sample id -> index in id_events */
	GPtrArray *id_events; /* const struct event * */
	u64 nr_ids;	      /* repeats included */
	u32 sample_id_word;   /* where a sample has its id, in words from its start */
	u32 trailer_id_word;  /* where any other record has it, in words from its end */
	struct plain_layout plain;
	bool timed; /* every record has a time */

	/* The kernel counts ids up, so most are found here, with no branch to mispredict. */
	struct event_id by_low_bits[NR_DIRECT_IDS];
};

static inline const struct event *find_event_by_id(const struct recording_private *priv, u64 id)
{
	const struct event_id *known = &priv->by_low_bits[id % NR_DIRECT_IDS];
	u32 index;

	if (G_LIKELY(known->id == id && known->event))
		return known->event;
	index = table_find(&priv->ids, (struct table_key){ .a = id });
	return index == TABLE_NONE ? NULL : priv->id_events->pdata[index];
}

/* recording.c: one without files or events. */
struct recording *recording_new(const char *name, struct notes *notes);

/* input.c */

/* Adds the first part: the file at @path, a directory's `data`, or a copy of a stream. */
bool input_open(struct recording *recording, const char *path, GError **error);

/* Adds the `data.N` files that stand beside a directory recording's header. */
bool input_open_folder(struct recording *recording, GError **error);

/* Reads exactly @size bytes. */
bool input_read(const struct recording *recording, int fd, u64 offset, void *buffer, size_t size,
		GError **error);

/* header.c and pipe.c: read the events and features, and find the records. */

bool header_read(struct recording *recording, GError **error);
bool pipe_read_header_records(struct recording *recording, GError **error);

/* event.c */

/* Adds the event whose perf_event_attr is at @cursor, and passes it. */
struct event *event_add(struct recording *recording, struct cursor *cursor, GError **error);
bool event_add_ids(struct recording *recording, struct event *event, struct cursor ids,
		   GError **error);
void event_set_name(struct event *event, const char *raw);
void event_free(void *event);

/* Once all events are there: names the nameless, and works out how records tell their event. */
bool events_finish(struct recording *recording, GError **error);

/* features.c */

/* Whether feature_read() has a use for it. */
bool feature_is_used(u64 feature);

/* A damaged section costs a note. False only if it is past a limit. */
bool feature_read(struct recording *recording, u64 feature, struct cursor section, GError **error);

/* Adds the build id in the body of a build-id record. */
void feature_add_build_id(struct recording *recording, u16 misc, struct cursor *body);

void recorded_machine_init(struct recorded_machine *machine);
void recorded_machine_clear(struct recorded_machine *machine);
