/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/java/tracker.h"

#define MAX_TRACKED 16384

/* As often as the recorder commits its file, so that a killed recorder loses no more names. */
#define LOG_INTERVAL (250 * MILLISECOND)

/* An old object that is found again this soon, after some collections, has been there all along. */
#define MAX_GAP (100 * MILLISECOND)

/*
 * Internals do not move, but they are freed: a monitor once it has been idle for a while. So each
 * is believed for this long before and after it was read, and is read again after half of that.
 */
#define INTERNAL_LEASE (200 * MILLISECOND)

struct java_tracker {
	struct java_heap *heap;
	struct java_layouts *layouts;
	struct runtime_process *process;
	struct runtime_log *log;

	GTree *tracked;	  /* by address; none overlap */
	GPtrArray *added; /* the keys of those from this round */
	GArray *leaving;  /* struct runtime_object: to be logged */
	u64 logged_time;

	u64 epoch, nr_collections;
	u64 epoch_start, epoch_end; /* as far as it was seen */
	u64 epoch_length;
};

static int compare_addresses(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
	return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

struct java_tracker *java_tracker_new(struct java_heap *heap, struct java_layouts *layouts,
				      struct runtime_process *process, struct runtime_log *log)
{
	struct java_tracker *tracker = g_new(struct java_tracker, 1);

	*tracker = (struct java_tracker){
		.heap = heap,
		.layouts = layouts,
		.process = process,
		.log = log,
		.tracked = g_tree_new_full(compare_addresses, NULL, NULL, g_free),
		.added = g_ptr_array_new(),
		.leaving = g_array_new(false, false, sizeof(struct runtime_object)),
	};
	return tracker;
}

static bool is_internal(const struct java_tracked *tracked)
{
	return tracked->role != RUNTIME_HEAP;
}

static bool is_current(const struct java_tracker *tracker, const struct java_tracked *tracked)
{
	if (is_internal(tracked))
		return tracker->epoch_end + INTERNAL_LEASE / 2 < tracked->to;
	return tracked->epoch == tracker->epoch;
}

/* Until when an object has stayed is known only at the end of its epoch. */
static void queue_for_log(struct java_tracker *tracker, struct java_tracked *tracked)
{
	if (!is_internal(tracked) && is_current(tracker, tracked))
		tracked->to = tracker->epoch_end;
	g_array_append_val(tracker->leaving,
			   ((struct runtime_object){ tracked->object.address, tracked->object.size,
						     tracked->from, tracked->to, tracked->type }));
	tracked->is_logged = true;
}

enum sweep {
	SWEEP_NEWS,  /* log what has been touched since the last time */
	SWEEP_EPOCH, /* log all that is current, and keep what may be found again */
	SWEEP_ALL,
};

static void sweep(struct java_tracker *tracker, enum sweep kind)
{
	g_autoptr(GPtrArray) spent = g_ptr_array_new();

	for (GTreeNode *node = g_tree_node_first(tracker->tracked); node;
	     node = g_tree_node_next(node)) {
		struct java_tracked *tracked = g_tree_node_value(node);
		bool ends =
			kind != SWEEP_NEWS && !is_internal(tracked) && is_current(tracker, tracked);

		if (ends || !tracked->is_logged)
			queue_for_log(tracker, tracked);
		if (kind == SWEEP_ALL || (ends && !tracked->is_old) ||
		    (!is_current(tracker, tracked) && tracked->to + MAX_GAP < tracker->epoch_end))
			g_ptr_array_add(spent, &tracked->object.address);
	}
	for (guint i = 0; i < spent->len; i++)
		g_tree_remove(tracker->tracked, spent->pdata[i]);
	runtime_log_objects(tracker->log, (struct runtime_object *)tracker->leaving->data,
			    tracker->leaving->len);
	g_array_set_size(tracker->leaving, 0);
	tracker->logged_time = tracker->epoch_end;
}

void java_tracker_free(struct java_tracker *tracker)
{
	sweep(tracker, SWEEP_ALL);
	g_array_unref(tracker->leaving);
	g_ptr_array_unref(tracker->added);
	g_tree_unref(tracker->tracked);
	g_free(tracker);
}

bool java_tracker_begin(struct java_tracker *tracker)
{
	u64 before = tracker->process->now(tracker->process), count, after;

	if (!java_heap_at_rest(tracker->heap, &count))
		return false;
	if (tracker->epoch && count == tracker->nr_collections) {
		tracker->epoch_end = before;
		return true;
	}
	sweep(tracker, SWEEP_EPOCH);
	java_classes_doubt(tracker->heap->classes);
	after = tracker->process->now(tracker->process);
	if (tracker->epoch)
		tracker->epoch_length = (after - tracker->epoch_start) /
					MAX((u32)(count - tracker->nr_collections), 1);
	else
		tracker->epoch_length = UINT64_MAX;
	tracker->epoch++;
	tracker->nr_collections = count;
	tracker->epoch_start = count ? after : tracker->process->library_time;
	tracker->epoch_end = after;
	return true;
}

bool java_tracker_end(struct java_tracker *tracker)
{
	u64 before = tracker->process->now(tracker->process), count;
	bool is_sound =
		java_heap_at_rest(tracker->heap, &count) && count == tracker->nr_collections;

	for (guint i = 0; !is_sound && i < tracker->added->len; i++)
		g_tree_remove(tracker->tracked, tracker->added->pdata[i]);
	g_ptr_array_set_size(tracker->added, 0);
	if (!is_sound)
		return false;
	tracker->epoch_end = before;
	if (g_tree_nnodes(tracker->tracked) >= MAX_TRACKED)
		sweep(tracker, SWEEP_ALL);
	else if (before - tracker->logged_time >= LOG_INTERVAL)
		sweep(tracker, SWEEP_NEWS);
	return true;
}

u64 java_tracker_epoch(const struct java_tracker *tracker)
{
	return tracker->epoch;
}

bool java_tracker_is_fresh(const struct java_tracker *tracker, u64 time)
{
	return time >= tracker->epoch_start;
}

u64 java_tracker_epoch_length(const struct java_tracker *tracker)
{
	return MAX(tracker->epoch_length, tracker->epoch_end - tracker->epoch_start);
}

/* The last one that starts at or before @address, or NULL. */
static struct java_tracked *find_before(struct java_tracker *tracker, u64 address)
{
	GTreeNode *node = g_tree_upper_bound(tracker->tracked, &address);

	node = node ? g_tree_node_previous(node) : g_tree_node_last(tracker->tracked);
	return node ? g_tree_node_value(node) : NULL;
}

struct java_tracked *java_tracker_find(struct java_tracker *tracker, u64 address)
{
	struct java_tracked *tracked = find_before(tracker, address);

	if (!tracked || address - tracked->object.address >= tracked->object.size ||
	    !is_current(tracker, tracked))
		return NULL;
	tracked->is_logged &= is_internal(tracked);
	return tracked;
}

static bool is_same(const struct java_tracked *a, const struct java_tracked *b)
{
	if (a->object.address != b->object.address || a->object.size != b->object.size)
		return false;
	if (is_internal(a) || is_internal(b))
		return a->type == b->type;
	return a->is_old && b->is_old && a->object.class == b->object.class &&
	       a->object.statics == b->object.statics;
}

/* NULL if it contradicts what is known: then one of the two only looks like an object. */
static struct java_tracked *add(struct java_tracker *tracker, struct java_tracked new)
{
	struct java_tracked *other;

	while ((other = find_before(tracker, new.object.address + new.object.size - 1)) &&
	       other->object.address + other->object.size > new.object.address) {
		if (is_current(tracker, other))
			return NULL;
		if (is_same(other, &new) && other->to + MAX_GAP >= new.from) {
			new.from = other->from;
			new.object.is_locked |= other->object.is_locked;
		}
		if (!other->is_logged)
			queue_for_log(tracker, other);
		g_tree_remove(tracker->tracked, &other->object.address);
	}
	if (!is_internal(&new))
		new.type = java_layouts_object(tracker->layouts, &new.object);
	other = g_memdup2(&new, sizeof(new));
	g_tree_insert(tracker->tracked, &other->object.address, other);
	g_ptr_array_add(tracker->added, &other->object.address);
	return other;
}

struct java_tracked *java_tracker_add_object(struct java_tracker *tracker,
					     const struct java_object *object)
{
	return add(tracker, (struct java_tracked){
				    .object = *object,
				    .role = RUNTIME_HEAP,
				    .from = tracker->epoch_start,
				    .epoch = tracker->epoch,
				    .is_old = java_heap_is_old(tracker->heap, object->address),
			    });
}

struct java_tracked *java_tracker_add_internal(struct java_tracker *tracker,
					       const struct java_internal *internal)
{
	struct java_range range = internal->range;

	if (!range.size || range.size > UINT32_MAX || range.start + range.size < range.start)
		return NULL;
	return add(tracker,
		   (struct java_tracked){
			   .object = { .address = range.start, .size = range.size },
			   .role = internal->role,
			   .type = java_layouts_internal(tracker->layouts, internal->name,
							 range.size, internal->role),
			   .from = tracker->epoch_end - MIN(tracker->epoch_end, INTERNAL_LEASE),
			   .to = tracker->epoch_end + INTERNAL_LEASE,
		   });
}

void java_tracker_mark_locked(struct java_tracker *tracker, struct java_tracked *tracked)
{
	if (tracked->object.is_locked)
		return;
	tracked->object.is_locked = true;
	tracked->type = java_layouts_object(tracker->layouts, &tracked->object);
	tracked->is_logged = false;
}
