/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/spe.h"

#include <stdatomic.h>

#include "util/base/text.h"
#include "util/evidence/data-source.h"
#include "util/evidence/spe/packets.h"
#include "util/perfdata/reader.h"
#include "util/program/machine/timeline.h"

#define AUXTRACE_ARM_SPE 4
#define FIRST_INFO_WORDS 2 /* version 1 has only these, and no version among them */
#define INFO_HEADER_WORDS 4

/* From the CPU's counter to perf's clock, as <linux/perf_event.h> describes for the mmap page. */
struct clock {
	u64 shift, multiplier, zero;
	u64 cycles, mask; /* for a counter of fewer than 64 bits */
};

struct thread_switch {
	u64 time;
	u32 cpu;
	s32 tid;
};

struct spe_trace {
	struct session *session;
	u64 *midrs;	/* for each CPU */
	u64 other_midr; /* where the CPU is not known; 0 if the cores differ */
	struct clock clock;
	u64 last_time;
	GArray *switches;
	struct timeline running; /* CPU -> struct thread_switch */

	_Atomic u64 nr_bad_bytes, nr_threadless, unknown_midr;
};

/* The record that announces a trace comes before any sample or trace data. */
static bool find_announcement(const struct recording *recording, bool *found, GError **error)
{
	AUTO(reader_free) struct reader *reader = reader_new(recording, READ_AS_STORED);
	g_autoptr(GByteArray) buffer = g_byte_array_new();
	struct record record;
	struct block block;

	*found = false;
	while (reader_next(reader, buffer, &block)) {
		while (block_next_record(&block, &record)) {
			if (record.type == RECORD_AUXTRACE_INFO)
				*found = cursor_u32(&record.body) == AUXTRACE_ARM_SPE;
			if (*found || record.type == PERF_RECORD_SAMPLE ||
			    record.type == RECORD_AUXTRACE || record.type == RECORD_COMPRESSED ||
			    record.type == RECORD_COMPRESSED2)
				return true;
		}
	}
	return reader_finish(reader, error);
}

static void read_cores(struct spe_trace *trace, struct cursor *words, u64 count)
{
	for (u64 i = 0; i < count && !words->overrun; i++) {
		struct cursor parameters;
		u64 cpu, midr;

		cursor_u64(words); /* a magic number */
		cpu = cursor_u64(words);
		parameters = cursor_slice(words, cursor_u64(words), sizeof(u64));
		midr = cursor_u64(&parameters);
		if (midr && cpu < trace->session->topology->nr_cpus)
			trace->midrs[cpu] = midr;
		trace->other_midr = !i || midr == trace->other_midr ? midr : 0;
	}
}

static void read_info(struct spe_trace *trace, struct cursor words)
{
	u64 header_words, count;

	if (cursor_u32(&words) != AUXTRACE_ARM_SPE)
		return;
	cursor_u32(&words);
	if (words.left == FIRST_INFO_WORDS * sizeof(u64))
		return;
	cursor_u64(&words); /* the version */
	header_words = cursor_u64(&words);
	cursor_u64(&words); /* the type of the PMU */
	count = cursor_u64(&words);
	cursor_slice(&words, header_words - INFO_HEADER_WORDS, sizeof(u64));
	read_cores(trace, &words, count);
}

static void read_clock(struct clock *clock, struct cursor body)
{
	clock->shift = cursor_u64(&body) % 64;
	clock->multiplier = cursor_u64(&body);
	clock->zero = cursor_u64(&body);
	clock->cycles = cursor_u64(&body);
	clock->mask = cursor_u64(&body);
	cursor_u8(&body);
	if (!cursor_u8(&body)) { /* the counter is not short, or the record is too old to say */
		clock->cycles = 0;
		clock->mask = UINT64_MAX;
	}
}

static void read_kernel_record(struct spe_trace *trace, struct record *record)
{
	struct record_origin origin = record_take_origin(trace->session->recording, record);
	struct thread_switch change = { origin.time, origin.cpu, origin.tid };
	bool leaves = record->misc & PERF_RECORD_MISC_SWITCH_OUT;

	trace->last_time = MAX(trace->last_time, origin.time);
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE && leaves) {
		cursor_u32(&record->body);
		change.tid = (s32)cursor_u32(&record->body);
	} else if (leaves || (record->type != PERF_RECORD_SWITCH_CPU_WIDE &&
			      record->type != PERF_RECORD_SWITCH &&
			      record->type != PERF_RECORD_ITRACE_START)) {
		return;
	}
	g_array_append_val(trace->switches, change);
}

static void read_context(void *context, G_GNUC_UNUSED unsigned int worker, struct block *block)
{
	struct spe_trace *trace = context;
	struct record record;

	while (block_next_other(block, &record)) {
		if (record.type == RECORD_AUXTRACE_INFO)
			read_info(trace, record.body);
		else if (record.type == RECORD_TIME_CONV)
			read_clock(&trace->clock, record.body);
		else if (record.type < RECORD_USER_TYPES)
			read_kernel_record(trace, &record);
	}
}

static int compare_switches(const void *a, const void *b)
{
	return COMPARE(((const struct thread_switch *)a)->time,
		       ((const struct thread_switch *)b)->time);
}

bool spe_trace_open(struct session *session, struct spe_trace **result, GError **error)
{
	const char *cpuid = session->recording->machine.cpuid;
	struct spe_trace *trace;
	bool found;

	*result = NULL;
	if (!find_announcement(session->recording, &found, error))
		return false;
	if (!found)
		return true;

	*result = trace = g_new0(struct spe_trace, 1);
	trace->session = session;
	trace->midrs = g_new0(u64, session->topology->nr_cpus);
	trace->other_midr = cpuid ? g_ascii_strtoull(cpuid, NULL, 16) : 0;
	trace->switches = g_array_new(false, false, sizeof(struct thread_switch));
	timeline_init(&trace->running);
	if (!session_scan_serial(session, read_context, trace, error))
		return false;

	g_array_sort(trace->switches, compare_switches);
	for (guint i = 0; i < trace->switches->len; i++) {
		struct thread_switch *change =
			&g_array_index(trace->switches, struct thread_switch, i);

		timeline_set(&trace->running, (s32)change->cpu, change->time, change);
	}
	return true;
}

void spe_trace_free(struct spe_trace *trace)
{
	timeline_clear(&trace->running);
	g_array_unref(trace->switches);
	g_free(trace->midrs);
	g_free(trace);
}

/* A record without a usable timestamp sees the maps as they were at the end. */
static u64 time_of(const struct spe_trace *trace, u64 timestamp)
{
	const struct clock *clock = &trace->clock;
	u64 cycles = clock->cycles + ((timestamp - clock->cycles) & clock->mask);

	if (!timestamp || !clock->multiplier)
		return trace->last_time;
	return clock->zero + (cycles >> clock->shift) * clock->multiplier +
	       ((cycles & (BIT(clock->shift) - 1)) * clock->multiplier >> clock->shift);
}

/* One AUXTRACE record. */
struct buffer {
	struct spe_decoder decoder;
	u32 cpu;
	s32 tid; /* the traced thread, or that of the last context packet; -1 if neither */
	bool has_context;
	const struct spe_family *family;
};

static struct buffer open_buffer(struct spe_trace *trace, struct record *record)
{
	struct buffer buffer = { .decoder = spe_decoder_over(record->payload.at,
							     record->payload.left) };
	u64 midr = 0;

	/* Its size, offset, reference and index come first. */
	cursor_take(&record->body, 3 * sizeof(u64) + sizeof(u32));
	buffer.tid = (s32)cursor_u32(&record->body);
	buffer.cpu = cursor_u32(&record->body);
	if (buffer.cpu < trace->session->topology->nr_cpus)
		midr = trace->midrs[buffer.cpu];
	midr = midr ?: trace->other_midr;
	buffer.family = spe_family_of(midr);
	if (!buffer.family)
		trace->unknown_midr = midr | BIT(63);
	return buffer;
}

static struct access access_of(const struct spe_trace *trace, struct buffer *buffer,
			       const struct spe_record *record)
{
	struct access access = {
		.time = time_of(trace, record->timestamp),
		.ip = record->ip,
		.address = record->address,
		.physical = record->physical,
		.tid = buffer->tid,
		.counters = data_source_counters(spe_data_source(buffer->family, record),
						 record->address),
		.weight = record->latency,
		.cpu = access_cpu(trace->session->topology, buffer->cpu),
		.mode = record->ip & BIT(63) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
	};

	if (!buffer->has_context && buffer->cpu != NO_CPU) {
		const struct thread_switch *running =
			timeline_get(&trace->running, (s32)buffer->cpu, access.time);

		access.tid = running ? running->tid : access.tid;
	}
	access.pid = machine_thread_process(trace->session->machine, access.tid, access.time);
	return access;
}

void spe_visit_block(struct spe_trace *trace, struct block block, unsigned int worker,
		     access_visitor *visit, void *context)
{
	struct access_batch batch;
	struct record record;

	access_batch_start(&batch, worker, block.index);
	while (block_next_other(&block, &record)) {
		struct spe_record sampled;
		struct buffer buffer;
		u64 nr_threadless = 0;

		if (record.type != RECORD_AUXTRACE)
			continue;
		buffer = open_buffer(trace, &record);
		while (spe_next_record(&buffer.decoder, &sampled)) {
			struct access access;

			buffer.has_context |= sampled.has_context;
			buffer.tid = sampled.has_context ? (s32)sampled.context : buffer.tid;
			if (sampled.operation == SPE_OTHER)
				continue;
			access = access_of(trace, &buffer, &sampled);
			nr_threadless += access.tid == -1;
			*access_batch_add(&batch, visit, context) = access;
		}
		trace->nr_bad_bytes += buffer.decoder.nr_bad_bytes;
		trace->nr_threadless += nr_threadless;
	}
	access_batch_flush(&batch, visit, context);
}

bool spe_has_unknown_core(const struct spe_trace *trace)
{
	return trace->unknown_midr;
}

void spe_note_gaps(struct spe_trace *trace)
{
	struct notes *notes = trace->session->notes;
	u64 nr_bad_bytes = atomic_exchange(&trace->nr_bad_bytes, 0);
	u64 nr_threadless = atomic_exchange(&trace->nr_threadless, 0);

	if (nr_bad_bytes)
		notes_add(notes, "left out %" PRIu64 " damaged byte%s of the Arm SPE trace",
			  nr_bad_bytes, plural(nr_bad_bytes));
	if (nr_threadless)
		notes_add(notes,
			  "no thread is known for %" PRIu64
			  " Arm SPE sample%s; record as root, or with --switch-events",
			  nr_threadless, plural(nr_threadless));
	if (trace->unknown_midr)
		notes_add(notes,
			  "the data sources of this Arm core (MIDR 0x%" PRIx32
			  ") are not known, so peer snoops do not show; try -d tot",
			  (u32)trace->unknown_midr);
}
