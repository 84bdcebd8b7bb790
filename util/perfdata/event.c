/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/base/text.h"
#include "util/perfdata/private.h"

#define ID_FIELDS (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)

/* A big-endian compiler fills a word of bit fields from its top. */
static u64 reverse_bits(u64 word)
{
	u64 reversed = 0;

	for (int bit = 0; bit < 64; bit++)
		reversed = reversed << 1 | (word >> bit & 1);
	return reversed;
}

/* @fields starts after type and size. What an older recorder lacks reads as zero. */
static void parse_attr(struct event_attr *attr, struct cursor fields, bool big_endian)
{
	attr->config = cursor_u64(&fields);
	attr->sample_period = cursor_u64(&fields);
	attr->sample_type = cursor_u64(&fields);
	attr->read_format = cursor_u64(&fields);
	attr->flags = cursor_u64(&fields);
	cursor_take(&fields, 24); /* wakeup_events, bp_type, config1, config2 */
	attr->branch_sample_type = cursor_u64(&fields);
	attr->sample_regs_user = cursor_u64(&fields);
	cursor_take(&fields, 8); /* sample_stack_user, clockid */
	attr->sample_regs_intr = cursor_u64(&fields);
	if (big_endian)
		attr->flags = reverse_bits(attr->flags);
}

/* Puts the @field, if it is in @type, after the *@size bytes that come before it. */
static u32 place(u32 *size, u64 type, u64 field)
{
	if (!(type & field))
		return NO_FIELD;
	*size += sizeof(u64);
	return *size - (u32)sizeof(u64);
}

static void lay_out(struct sample_layout *layout, const struct event_attr *attr)
{
	u64 type = attr->sample_type;
	u32 *head = &layout->head_size, *tail = &layout->tail_size;

	place(head, type, PERF_SAMPLE_IDENTIFIER);
	layout->ip = place(head, type, PERF_SAMPLE_IP);
	layout->thread = place(head, type, PERF_SAMPLE_TID);
	layout->time = place(head, type, PERF_SAMPLE_TIME);
	layout->addr = place(head, type, PERF_SAMPLE_ADDR);
	place(head, type, PERF_SAMPLE_ID);
	place(head, type, PERF_SAMPLE_STREAM_ID);
	layout->cpu = place(head, type, PERF_SAMPLE_CPU);
	layout->period = place(head, type, PERF_SAMPLE_PERIOD);

	layout->weight = place(tail, type, PERF_SAMPLE_WEIGHT_TYPE);
	layout->data_source = place(tail, type, PERF_SAMPLE_DATA_SRC);
	place(tail, type, PERF_SAMPLE_TRANSACTION);
	/* The registers at the interrupt vary in size, and would come before it. */
	layout->physical =
		type & PERF_SAMPLE_REGS_INTR ? NO_FIELD : place(tail, type, PERF_SAMPLE_PHYS_ADDR);
	layout->user_regs_size = sizeof(u64) * count_bits(attr->sample_regs_user);
	layout->kernel_regs_size = sizeof(u64) * count_bits(attr->sample_regs_intr);
}

struct event *event_add(struct recording *recording, struct cursor *cursor, GError **error)
{
	GPtrArray *events = recording->priv->events;
	u32 type = cursor_u32(cursor);
	u32 size = cursor_u32(cursor) ?: PERF_ATTR_SIZE_VER0;
	struct cursor fields = cursor_slice(cursor, 1, size - 2 * sizeof(u32));
	struct event *event;

	if (size < PERF_ATTR_SIZE_VER0 || fields.overrun) {
		fail(error, "%s is damaged: event %u claims a size of %u bytes", recording->name,
		     events->len + 1, size);
		return NULL;
	}
	if (events->len == MAX_EVENTS) {
		fail(error, "%s has too many events; the limit is %d", recording->name, MAX_EVENTS);
		return NULL;
	}
	event = g_new0(struct event, 1);
	*event = (struct event){
		.attr.type = type,
		.index = events->len,
		.leader = event,
		.nr_members = 1,
	};
	parse_attr(&event->attr, fields, recording->big_endian);
	lay_out(&event->layout, &event->attr);

	g_ptr_array_add(events, event);
	recording->events = (struct event **)events->pdata;
	recording->nr_events = events->len;
	recording->sample_types |= event->attr.sample_type;
	return event;
}

bool event_add_ids(struct recording *recording, struct event *event, struct cursor ids,
		   GError **error)
{
	struct recording_private *priv = recording->priv;

	priv->nr_ids += ids.left / sizeof(u64);
	if (priv->nr_ids > MAX_EVENT_IDS)
		return fail(error, "%s has too many event ids; the limit is %d", recording->name,
			    MAX_EVENT_IDS);
	while (ids.left >= sizeof(u64)) {
		u64 id = cursor_u64(&ids);

		if (table_add(&priv->ids, (struct table_key){ .a = id }) < priv->id_events->len)
			continue;
		g_ptr_array_add(priv->id_events, event);
		priv->by_low_bits[id % NR_DIRECT_IDS] = (struct event_id){ id, event };
	}
	return true;
}

void event_set_name(struct event *event, const char *raw)
{
	if (!*raw)
		return;
	g_free(event->name);
	event->name = text_escape(raw);
}

void event_free(void *event)
{
	g_free(((struct event *)event)->name);
	g_free(((struct event *)event)->group_name);
	g_free(event);
}

const struct event *recording_find_event(const struct recording *recording, u64 id)
{
	return find_event_by_id(recording->priv, id);
}

static char *name_from_attr(const struct event_attr *attr)
{
	static const char *const hardware[] = {
		"cycles",
		"instructions",
		"cache-references",
		"cache-misses",
		"branches",
		"branch-misses",
		"bus-cycles",
		"stalled-cycles-frontend",
		"stalled-cycles-backend",
		"ref-cycles",
	};
	static const char *const software[] = {
		"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
		"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
		"emulation-faults", "dummy",
	};

	if (attr->type == PERF_TYPE_HARDWARE && attr->config < G_N_ELEMENTS(hardware))
		return g_strdup(hardware[attr->config]);
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config < G_N_ELEMENTS(software))
		return g_strdup(software[attr->config]);
	if (attr->type == PERF_TYPE_RAW)
		return g_strdup_printf("raw 0x%" PRIx64, attr->config);
	return g_strdup_printf("type %u, config 0x%" PRIx64, attr->type, attr->config);
}

/* How many words are between one end of a record and its id, if @between are all that can be. */
static u32 id_word(u64 sample_type, u64 between)
{
	if (!(sample_type & ID_FIELDS))
		return NO_ID_FIELD;
	if (sample_type & PERF_SAMPLE_IDENTIFIER)
		return 0;
	return (u32)count_bits(sample_type & between);
}

static u32 sample_id_word(u64 sample_type)
{
	return id_word(sample_type,
		       PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR);
}

bool events_finish(struct recording *recording, GError **error)
{
	struct recording_private *priv = recording->priv;
	u64 first_type;

	if (!recording->nr_events)
		return fail(error, "%s is cut short or damaged: it describes no events",
			    recording->name);
	first_type = recording->events[0]->attr.sample_type;
	priv->sample_id_word = sample_id_word(first_type);
	priv->trailer_id_word = id_word(first_type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
	priv->timed = true;

	for (unsigned int i = 0; i < recording->nr_events; i++) {
		struct event *event = recording->events[i];
		u64 type = event->attr.sample_type;

		if (!event->name)
			event->name = name_from_attr(&event->attr);
		if (sample_id_word(type) != priv->sample_id_word ||
		    (!(type & ID_FIELDS) && type != first_type))
			return fail(
				error,
				"%s is damaged: its events' samples differ, and have no id to tell them apart",
				recording->name);
		if (!(type & PERF_SAMPLE_TIME) || !(event->attr.flags & ATTR_SAMPLE_ID_ALL))
			priv->timed = false;
	}
	if (recording->nr_events == 1 || !priv->ids.count)
		priv->sample_id_word = priv->trailer_id_word = NO_ID_FIELD;
	plain_layout_find(recording);
	return true;
}
