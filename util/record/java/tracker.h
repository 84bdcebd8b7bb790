/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows the objects that samples touch, and logs where each was and when.
 *
 * An epoch is the time between two collections. Within one, nothing moves and no memory is used
 * twice, so an object that is read once is known for all of it. But the heap says nothing of an
 * earlier epoch, and what was read while a collection began is void.
 */
#pragma once

#include "util/record/java/internals.h"
#include "util/record/java/layouts.h"

struct java_tracked {
	struct java_object object; /* of an internal, only the address and the size */
	enum runtime_role role;	   /* of an internal; else RUNTIME_HEAP */
	u32 type;

	/* Private. */
	u64 from, to;
	u64 epoch; /* in which it was read */
	bool is_old, is_logged;
};

struct java_tracker *java_tracker_new(struct java_heap *heap, struct java_layouts *layouts,
				      struct runtime_process *process, struct runtime_log *log);
/* Logs what is left. */
void java_tracker_free(struct java_tracker *tracker);

/*
 * A round of reading lies between these two. The first is false during a collection. The second is
 * false if one came between, and then forgets what was added. Results last for one round.
 */
bool java_tracker_begin(struct java_tracker *tracker);
bool java_tracker_end(struct java_tracker *tracker);

/* A number that changes with each epoch. */
u64 java_tracker_epoch(const struct java_tracker *tracker);

/* Whether a sample of @time surely belongs to this epoch. */
bool java_tracker_is_fresh(const struct java_tracker *tracker, u64 time);

/* How long epochs have lately been, or this one if it is longer. */
u64 java_tracker_epoch_length(const struct java_tracker *tracker);

/* What is known to hold @address now, or NULL. */
struct java_tracked *java_tracker_find(struct java_tracker *tracker, u64 address);

/* Each adds what a fresh sample touched. */
struct java_tracked *java_tracker_add_object(struct java_tracker *tracker,
					     const struct java_object *object);
struct java_tracked *java_tracker_add_internal(struct java_tracker *tracker,
					       const struct java_internal *internal);

/* The object's mark word was seen to serve as a lock. */
void java_tracker_mark_locked(struct java_tracker *tracker, struct java_tracked *tracked);
