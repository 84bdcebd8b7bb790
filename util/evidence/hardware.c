/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Accesses from the CPU's own memory samples, and from Arm SPE traces. */
#include "util/evidence/data-source.h"
#include "util/evidence/evidence.h"
#include "util/evidence/spe.h"
#include "util/perfdata/plain.h"

#define MEMO_BITS 8
#define AMD_PREFIX "AuthenticAMD,"
#define ZEN_3_AND_4_FAMILY 0x19
#define HOW_TO_RECORD "record with 'perf-c2c record'"

struct hardware {
	struct session *session;
	struct spe_trace *spe; /* if the recording holds Arm SPE data */
};

struct hardware_scan {
	const struct hardware *hardware;
	enum access_filter filter;
	access_visitor *visit;
	void *context;
};

/* A CPU has a few dozen data sources, and decoding one takes branches that cannot be predicted. */
struct source_memo {
	u64 source;
	u32 counters; /* 0 in a free slot */
};

/* `perf record -d` gives any event a data source; only those of a PMU's own can fill it in. */
static bool has_memory_event(const struct recording *recording)
{
	for (unsigned int i = 0; i < recording->nr_events; i++) {
		const struct event_attr *attr = &recording->events[i]->attr;

		if ((attr->type == PERF_TYPE_RAW || attr->type >= PERF_TYPE_MAX) &&
		    attr->sample_type & PERF_SAMPLE_DATA_SRC)
			return true;
	}
	return false;
}

static void *open_hardware(struct session *session, struct stacks *stacks G_GNUC_UNUSED,
			   GError **error)
{
	struct hardware hardware = { .session = session };

	return spe_trace_open(session, &hardware.spe, error)
		       ? g_memdup2(&hardware, sizeof(hardware))
		       : NULL;
}

static void close_hardware(void *state)
{
	struct hardware *hardware = state;

	g_clear_pointer(&hardware->spe, spe_trace_free);
	g_free(hardware);
}

static ALWAYS_INLINE u32 sample_counters(struct source_memo *memos, const struct sample *sample)
{
	struct source_memo *memo = &memos[hash_quickly(sample->data_source, MEMO_BITS)];

	if (!sample->addr)
		return data_source_counters(sample->data_source, 0);
	if (!memo->counters || memo->source != sample->data_source)
		*memo = (struct source_memo){
			sample->data_source, data_source_counters(sample->data_source, sample->addr)
		};
	return memo->counters;
}

/* What one worker needs for one block. */
struct converter {
	const struct topology *topology;
	struct source_memo memos[1 << MEMO_BITS];
	struct access_batch batch;
};

/* Returns its period if it is a load. */
static ALWAYS_INLINE u64 convert(struct converter *converter, const struct sample *sample,
				 struct access *access)
{
	u32 counters = sample_counters(converter->memos, sample);

	*access = (struct access){
		.time = sample->time,
		.ip = sample->ip,
		.address = sample->addr,
		.physical = sample->physical,
		.pid = sample->pid,
		.tid = sample->tid,
		.counters = counters,
		.weight = (u32)MIN(sample->weight, UINT32_MAX),
		.cpu = access_cpu(converter->topology, sample->cpu),
		.mode = sample->mode,
	};
	return sample->period * !!(counters & COUNTS_AS(COUNT_LOADS));
}

static void add_plain(struct converter *converter, struct block *block, u64 source_bits)
{
	const struct plain_layout layout = *plain_layout_of(block->recording);
	struct access_batch *batch = &converter->batch;
	struct access *accesses = batch->accesses + batch->count;
	const u8 *records[ACCESS_BATCH];
	size_t count = block_take_plain(block, source_bits, records, ACCESS_BATCH - batch->count);
	u64 load_period = 0;

	for (size_t i = 0; i < count; i++) {
		struct sample sample = plain_sample(&layout, records[i]);

		load_period += convert(converter, &sample, &accesses[i]);
	}
	batch->count += count;
	batch->load_period += load_period;
}

static void visit_samples(void *context, unsigned int worker, struct block *block)
{
	const struct hardware_scan *scan = context;
	u64 source_bits = scan->filter == CONTENDED_ACCESSES ? SNOOP(HITM) | SNOOP_PEER : 0;
	bool has_plain = plain_layout_of(block->recording)->size;
	struct converter converter = { .topology = scan->hardware->session->topology };
	struct access_batch *batch = &converter.batch;
	struct sample samples[ACCESS_BATCH];

	if (scan->hardware->spe)
		spe_visit_block(scan->hardware->spe, *block, worker, scan->visit, scan->context);
	access_batch_start(batch, worker, block->index);
	batch->samples = has_plain ? NULL : samples;
	while (block->records.left) {
		if (has_plain)
			add_plain(&converter, block, source_bits);
		if (batch->count < ACCESS_BATCH &&
		    block_next_sample(block, &samples[batch->count])) {
			batch->load_period += convert(&converter, &samples[batch->count],
						      &batch->accesses[batch->count]);
			batch->count++;
		}
		if (batch->count == ACCESS_BATCH)
			access_batch_flush(batch, scan->visit, scan->context);
	}
	access_batch_flush(batch, scan->visit, scan->context);
	if (source_bits)
		block->nr_damaged = 0; /* only a full scan can count them */
}

static bool scan_hardware(void *state, enum access_filter filter, access_visitor *visit,
			  void *context, GError **error)
{
	const struct hardware *hardware = state;
	struct hardware_scan scan = { hardware, filter, visit, context };

	if (!session_scan(hardware->session, visit_samples, &scan, error))
		return false;
	if (hardware->spe)
		spe_note_gaps(hardware->spe);
	return true;
}

/* From a name such as "Intel(R) Xeon(R) Gold 6148 CPU @ 2.40GHz"; NAN if it gives none. */
static double cycles_a_second(const char *cpu_name)
{
	const char *at = strrchr(cpu_name ?: "", '@');
	char *unit = NULL;
	double speed = at ? g_ascii_strtod(at + 1, &unit) : 0;

	return speed > 0 && g_str_has_prefix(unit, "GHz") ? speed * 1e9 : NAN;
}

/* The event that samples loads alone, if it is set to do so at a rate; or NULL. */
static const struct event *loads_at_a_rate(const struct recording *recording)
{
	for (unsigned int i = 0; i < recording->nr_events; i++) {
		const struct event *event = recording->events[i];

		if (strstr(event->name ?: "", "mem-loads") && !strstr(event->name, "mem-loads-aux"))
			return event->attr.flags & ATTR_FREQ && event->attr.sample_period ? event
											  : NULL;
	}
	return NULL;
}

/*
 * At a rate, each load sample takes at least one interval of CPU time, and a core runs at least at
 * its base clock. So a cycle's share is at most this.
 */
static double share_of_a_cycle(const struct recording *recording, u64 nr_loads, double period)
{
	const struct event *loads = loads_at_a_rate(recording);

	if (!loads || !nr_loads || !(period > 0))
		return NAN;
	return period * (double)loads->attr.sample_period / (double)nr_loads /
	       cycles_a_second(recording->machine.cpu_name);
}

static bool samples_kernel(const struct recording *recording)
{
	for (unsigned int i = 0; i < recording->nr_events; i++) {
		const struct event_attr *attr = &recording->events[i]->attr;

		if (attr->type != PERF_TYPE_SOFTWARE && attr->flags & ATTR_EXCLUDE_KERNEL)
			return false;
	}
	return true;
}

const char *blind_hardware_cause(const char *cpuid)
{
	u64 family, model;
	char *end;

	if (!cpuid || !g_str_has_prefix(cpuid, AMD_PREFIX))
		return NULL;
	family = g_ascii_strtoull(cpuid + strlen(AMD_PREFIX), &end, 10);
	if (family != ZEN_3_AND_4_FAMILY || *end != ',' || !g_ascii_isdigit(end[1]))
		return NULL;
	model = g_ascii_strtoull(end + 1, NULL, 10);
	return model <= 0x0f || (model >= 0x20 && model <= 0x5f)
		       ? "AMD Zen 3 does not report loads that hit a line modified by another core"
		       : NULL;
}

/* Some vendors' kernels have what came with Linux 6.1, so only the samples tell. */
static bool lacks_data_sources(const struct recording *recording,
			       const struct access_counts *counts)
{
	return g_str_has_prefix(recording->machine.cpuid ?: "", AMD_PREFIX) &&
	       has_memory_event(recording) && !counts->of[COUNT_LOADS] && !counts->of[COUNT_STORES];
}

/* A CPU that does show contention is not blind, whatever is known against its kind. */
static void doubt_blind_hardware(const struct hardware *hardware,
				 const struct access_counts *counts, struct coverage *coverage)
{
	const struct recording *recording = hardware->session->recording;
	const char *cause = blind_hardware_cause(recording->machine.cpuid);

	if (access_counts_sum(counts, ANY_CONTENTION))
		return;
	if (!cause && lacks_data_sources(recording, counts))
		cause = "before Linux 6.1, AMD's IBS samples have no data address or source";
	if (cause)
		coverage_doubt(coverage, DOUBT_BLIND_HARDWARE,
			       "%s; record with 'perf-c2c record --timer'", cause);
	if (hardware->spe && spe_has_unknown_core(hardware->spe))
		coverage_doubt(
			coverage, DOUBT_BLIND_HARDWARE,
			"this Arm core's data sources are not known, so contended loads cannot be told from others; record on another core");
}

static double lost_share(const struct session *session)
{
	const struct losses *losses = &session->losses;

	/* A trace says that it lost data, but not how much. */
	if (losses->nr_truncated || losses->nr_collided)
		return NAN;
	return percent_of(losses->nr_samples, session->nr_samples + losses->nr_samples) / 100;
}

static void assess_hardware(void *state, const struct access_totals *totals,
			    struct coverage *coverage)
{
	const struct hardware *hardware = state;
	const struct recording *recording = hardware->session->recording;
	const u64 *total = totals->counts.of;

	coverage->is_trace = hardware->spe;
	coverage->nr_samples = total[COUNT_LOADS] + total[COUNT_STORES];
	coverage->period = (double)totals->load_period / (double)MAX(total[COUNT_LOADS], 1);
	coverage->time_unit = share_of_a_cycle(recording, total[COUNT_LOADS], coverage->period);
	coverage->unseen.unreadable_code = 0;
	if (samples_kernel(recording))
		coverage->unseen.kernel = 0;
	if (!total[COUNT_LOAD_NO_ADDRESS])
		coverage->unseen.no_address = 0;

	if (!hardware->spe && !(recording->sample_types & PERF_SAMPLE_DATA_SRC))
		coverage_doubt(coverage, DOUBT_NO_SAMPLES,
			       "it has no memory events; " HOW_TO_RECORD);
	if (!total[COUNT_RECORDS])
		coverage_doubt(coverage, DOUBT_NO_SAMPLES,
			       "it has no samples; record for longer, or at a higher rate");
	doubt_blind_hardware(hardware, &totals->counts, coverage);
	if (!total[COUNT_LOADS])
		coverage_doubt(
			coverage, DOUBT_NO_SAMPLES,
			"its samples hold no loads, so it may have no memory events; " HOW_TO_RECORD);
	if (total[COUNT_LOADS] == total[COUNT_LOAD_NO_ADDRESS])
		coverage_doubt(coverage, DOUBT_NO_ADDRESS,
			       "its loads have no addresses; " HOW_TO_RECORD);
	coverage_count_lost(coverage, lost_share(hardware->session));
	if (2 * hardware->session->losses.nr_truncated > hardware->session->losses.nr_trace_buffers)
		coverage_doubt(
			coverage, DOUBT_LOST,
			"most trace buffers lost data; record with a larger one (-m ,64M) or a longer period (-c)");
}

static bool continues_sample(const struct access *before G_GNUC_UNUSED,
			     const struct access *access G_GNUC_UNUSED,
			     size_t nr_before G_GNUC_UNUSED)
{
	return false;
}

const struct evidence_kind hardware_evidence = {
	.is_present = has_memory_event,
	.open = open_hardware,
	.scan = scan_hardware,
	.assess = assess_hardware,
	.close = close_hardware,
	.continues_sample = continues_sample,
	.samples_a_meeting = 1,
	.has_latency = true,

	.samples = "hardware memory samples",
	.contended = "contended load",
	.contended_short = "sample",
	.contended_title = "Contended loads",
	.weight = "load latency",
	.weight_title = "Cycles",
	.cost = "latency",
	.cost_unit = "cycles",
	.period = "loads",
	.period_unit = "count",
	.bound = "at most ",
	.origin = "",
	.nothing_found =
		"no contention: no sampled load found its line modified in another core's cache",
};
