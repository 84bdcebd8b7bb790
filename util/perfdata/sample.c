/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/perfdata/sample.h"

#include "util/perfdata/frame.h"
#include "util/perfdata/private.h"

#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define TIME_FORMATS (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* The id is @word words into @body. perf gives the records that it makes up an id of 0. */
static ALWAYS_INLINE const struct event *event_at(const struct recording *recording,
						  const struct cursor *body, u32 word)
{
	u64 id = cursor_peek_u64(body, word * (u32)sizeof(u64));

	return id ? find_event_by_id(recording->priv, id) : recording->events[0];
}

static inline u64 take_if(struct cursor *body, u64 present, u64 otherwise)
{
	return present ? cursor_u64(body) : otherwise;
}

/* The words of one counter. Outside a group, the two times stand between its value and its id. */
static u64 count_words(u64 format)
{
	u64 fields = PERF_FORMAT_ID | READ_FORMAT_LOST;

	return 1 +
	       count_bits(format & (format & PERF_FORMAT_GROUP ? fields : fields | TIME_FORMATS));
}

static ALWAYS_INLINE struct cursor take_counts(struct cursor *body, u64 format)
{
	u64 count = take_if(body, format & PERF_FORMAT_GROUP, 1);

	if (format & PERF_FORMAT_GROUP)
		cursor_slice(body, count_bits(format & TIME_FORMATS), sizeof(u64));
	return cursor_slice(body, count, count_words(format) * sizeof(u64));
}

static ALWAYS_INLINE void take_branches(struct cursor *body, u64 kinds, struct sample *sample)
{
	u64 count = cursor_u64(body);

	sample->branch_hw_index = take_if(body, kinds & PERF_SAMPLE_BRANCH_HW_INDEX, UINT64_MAX);
	sample->branches = cursor_slice(body, count, BRANCH_ENTRY_SIZE);
	if (kinds & BRANCH_SAMPLE_COUNTERS)
		cursor_slice(body, count, sizeof(u64));
}

static ALWAYS_INLINE struct cursor take_registers(struct cursor *body, u32 size, u64 *abi)
{
	*abi = cursor_u64(body);
	return cursor_slice(body, 1, *abi ? size : 0);
}

static ALWAYS_INLINE struct cursor take_stack(struct cursor *body)
{
	u64 size = cursor_u64(body);
	struct cursor stack = cursor_slice(body, 1, size);
	u64 valid = take_if(body, size, 0);

	stack.left = MIN(stack.left, valid);
	return stack;
}

static ALWAYS_INLINE void take_variable_fields(struct cursor *body, struct sample *sample)
{
	const struct event_attr *attr = &sample->event->attr;

	if (attr->sample_type & PERF_SAMPLE_READ)
		sample->counts = take_counts(body, attr->read_format);
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		sample->callchain = cursor_slice(body, cursor_u64(body), sizeof(u64));
	if (attr->sample_type & PERF_SAMPLE_RAW)
		sample->raw = cursor_slice(body, 1, cursor_u32(body));
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		take_branches(body, attr->branch_sample_type, sample);
	if (attr->sample_type & PERF_SAMPLE_REGS_USER)
		sample->user_regs = take_registers(body, sample->event->layout.user_regs_size,
						   &sample->user_regs_abi);
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		sample->user_stack = take_stack(body);
}

static ALWAYS_INLINE void read_head(const struct cursor *head, struct sample *sample)
{
	const struct event *event = sample->event;
	const struct sample_layout *layout = &event->layout;
	bool has_thread = layout->thread != NO_FIELD;

	sample->ip = cursor_peek_u64(head, layout->ip);
	sample->pid = has_thread ? (s32)cursor_peek_u32(head, layout->thread) : -1;
	sample->tid = has_thread ? (s32)cursor_peek_u32(head, layout->thread + sizeof(u32)) : -1;
	sample->time = cursor_peek_u64(head, layout->time);
	sample->addr = cursor_peek_u64(head, layout->addr);
	sample->cpu = layout->cpu != NO_FIELD ? cursor_peek_u32(head, layout->cpu) : NO_CPU;
	sample->period = layout->period != NO_FIELD ? cursor_peek_u64(head, layout->period)
						    : event->attr.sample_period;
}

static ALWAYS_INLINE void read_tail(const struct cursor *tail, struct sample *sample)
{
	const struct event *event = sample->event;

	sample->weight = cursor_peek_u64(tail, event->layout.weight);
	if (event->attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT)
		sample->weight &= UINT32_MAX; /* the upper half holds other latencies */
	sample->data_source = cursor_peek_u64(tail, event->layout.data_source);
	sample->physical = cursor_peek_u64(tail, event->layout.physical);
}

/* All that follows the head, for a sample with fields of varying size. */
static ALWAYS_INLINE bool read_varying(struct cursor body, struct sample *sample)
{
	const struct event_attr *attr = &sample->event->attr;
	u64 abi;

	take_variable_fields(&body, sample);
	read_tail(&body, sample);
	cursor_take(&body, sample->event->layout.tail_size);
	if (attr->sample_type & PERF_SAMPLE_REGS_INTR) {
		sample->kernel_regs =
			take_registers(&body, sample->event->layout.kernel_regs_size, &abi);
		sample->physical = take_if(&body, attr->sample_type & PERF_SAMPLE_PHYS_ADDR, 0);
	}
	return !body.overrun;
}

/* Inlined, so that @body stays in registers: this runs for every sample. */
static ALWAYS_INLINE bool parse(const struct recording *recording, struct cursor body, u16 misc,
				u64 position, struct sample *sample)
{
	const struct recording_private *priv = recording->priv;
	const struct event *event = priv->sample_id_word == NO_ID_FIELD
					    ? recording->events[0]
					    : event_at(recording, &body, priv->sample_id_word);

	if (!event)
		return false;
	sample->event = event;
	sample->mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	sample->left_helper = false;
	read_head(&body, sample);
	if (!priv->timed)
		sample->time = position;
	cursor_take(&body, event->layout.head_size);

	sample->counts = sample->callchain = sample->raw = (struct cursor){ 0 };
	sample->branches = sample->user_regs = sample->user_stack = (struct cursor){ 0 };
	sample->kernel_regs = (struct cursor){ 0 };
	sample->branch_hw_index = UINT64_MAX;
	sample->user_regs_abi = PERF_SAMPLE_REGS_ABI_NONE;
	if (body.overrun)
		return false;
	if (event->attr.sample_type & VARIABLE_FIELDS)
		return read_varying(body, sample);
	read_tail(&body, sample);
	return body.left >= event->layout.tail_size;
}

static ALWAYS_INLINE bool next_sample(struct block *block, bool swap, struct sample *sample)
{
	for (struct record other; block->records.left;) {
		struct cursor body = cursor_over(block->records.at, block->records.left, swap);
		struct record_header header = record_peek_header(&body);
		u64 position = block_position(block);

		if (G_UNLIKELY(header.type != PERF_RECORD_SAMPLE)) {
			block_next_record(block, &other);
			continue;
		}
		cursor_take(&block->records, header.size);
		body.left = header.size;
		cursor_take(&body, RECORD_HEADER_SIZE);
		if (G_LIKELY(parse(block->recording, body, header.misc, position, sample)))
			return true;
		block->nr_damaged++;
	}
	return false;
}

bool block_next_sample(struct block *block, struct sample *sample)
{
	/* One copy for each byte order takes the test out of every read. */
	return block->records.swap ? next_sample(block, true, sample)
				   : next_sample(block, false, sample);
}

bool sample_user_register(const struct sample *sample, unsigned int number, u64 *value)
{
	u64 mask = sample->event->attr.sample_regs_user;
	struct cursor registers = sample->user_regs;

	if (number >= 64 || !(mask & BIT(number)))
		return false;
	cursor_slice(&registers, count_bits(mask & (BIT(number) - 1)), sizeof(u64));
	*value = cursor_u64(&registers);
	return !registers.overrun;
}

void sample_general_registers(const struct sample *sample, const struct arch *arch, u64 *registers)
{
	for (unsigned int reg = 0; reg < arch->nr_registers; reg++)
		sample_user_register(sample, arch->sampled_as[reg], &registers[reg]);
}

const struct sample_site *sample_leave_helper(struct sample *sample, const struct sample_site *site,
					      sample_site_finder *find, void *context)
{
	const struct arch *arch = site->function->arch;
	const struct sample_site *caller;
	struct sample moved = *sample;
	u64 link;

	if (!sample->user_regs.left ||
	    !sample_user_register(sample, arch->sampled_as[arch->link_register], &link))
		return site;
	moved.ip = sample_site_caller(site, link, sample->event->attr.type == PERF_TYPE_BREAKPOINT);
	moved.left_helper = true;
	caller = find(context, &moved);
	if (!sample_site_has_call(caller))
		return site;
	*sample = moved;
	return caller;
}

bool sample_next_branch(struct sample *sample, struct branch *branch)
{
	bool big_endian = sample->branches.swap != (G_BYTE_ORDER == G_BIG_ENDIAN);
	u64 flags;

	if (!sample->branches.left)
		return false;
	branch->from = cursor_u64(&sample->branches);
	branch->to = cursor_u64(&sample->branches);
	flags = cursor_u64(&sample->branches);

/* A big-endian compiler fills a word of bit fields from its top. */
#define FIELD(start, width) \
	(flags >> (big_endian ? 64 - (start) - (width) : (start)) & (BIT(width) - 1))
	branch->mispredicted = FIELD(0, 1);
	branch->predicted = FIELD(1, 1);
	branch->in_transaction = FIELD(2, 1);
	branch->aborted = FIELD(3, 1);
	branch->cycles = FIELD(4, 16);
	branch->type = FIELD(20, 4);
	branch->new_type = FIELD(26, 4);
#undef FIELD
	return true;
}

bool sample_next_count(struct sample *sample, struct event_count *count)
{
	u64 format = sample->event->attr.read_format;
	struct cursor words = cursor_slice(&sample->counts, count_words(format), sizeof(u64));

	count->value = cursor_u64(&words);
	if (!(format & PERF_FORMAT_GROUP))
		cursor_slice(&words, count_bits(format & TIME_FORMATS), sizeof(u64));
	count->id = take_if(&words, format & PERF_FORMAT_ID, 0);
	return !words.overrun;
}

struct record_origin record_take_origin(const struct recording *recording, struct record *record)
{
	const struct recording_private *priv = recording->priv;
	struct record_origin origin = { .pid = -1, .tid = -1, .cpu = NO_CPU };
	const struct event *event = recording->events[0];
	struct cursor trailer = record->body;
	u64 type, size;

	if (!priv->timed)
		origin.time = record->position;
	if (!(event->attr.flags & ATTR_SAMPLE_ID_ALL))
		return origin;
	if (priv->trailer_id_word != NO_ID_FIELD)
		event = event_at(recording, &trailer,
				 (u32)(trailer.left / sizeof(u64)) - 1 - priv->trailer_id_word)
				?: event;
	type = event->attr.sample_type;
	size = count_bits(type & TRAILER_FIELDS) * sizeof(u64);
	if (size > trailer.left)
		return origin;

	record->body = cursor_slice(&trailer, 1, trailer.left - size);
	if (type & PERF_SAMPLE_TID) {
		origin.pid = (s32)cursor_u32(&trailer);
		origin.tid = (s32)cursor_u32(&trailer);
	}
	origin.time = take_if(&trailer, type & PERF_SAMPLE_TIME, 0);
	if (!priv->timed)
		origin.time = record->position;
	else if (origin.time == UINT64_MAX) /* like 0: it was there before the recording began */
		origin.time = 0;
	cursor_slice(&trailer, count_bits(type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)),
		     sizeof(u64));
	if (type & PERF_SAMPLE_CPU)
		origin.cpu = cursor_u32(&trailer);
	return origin;
}
