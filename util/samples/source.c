/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/samples/source.h"

#include "util/parallel.h"
#include "util/samples/data-source.h"
#include "util/samples/spe.h"
#include "util/samples/timer.h"

#define TIMER_RUN_SIZE 4096
#define MEMO_BITS 8

struct source_scan {
	const struct access_source *source;
	enum access_filter filter;
	access_visitor *visit;
	void *context;
};

/* A CPU has a few dozen data sources, and decoding one takes branches that cannot be predicted. */
struct source_memo {
	u64 source;
	u32 counters; /* 0 in a free slot */
};

struct access_source *access_source_new(struct session *session, struct stacks *stacks,
					GError **error)
{
	AUTO(access_source_free) struct access_source *source = g_new0(struct access_source, 1);

	source->session = session;
	if (timer_samples_present(session->recording)) {
		source->evidence = EVIDENCE_TIMER;
		source->timer = timer_accesses_infer(session, stacks, error);
		if (!source->timer)
			return NULL;
	} else if (!spe_trace_open(session, &source->spe, error)) {
		return NULL;
	}
	return g_steal_pointer(&source);
}

void access_source_free(struct access_source *source)
{
	g_clear_pointer(&source->timer, timer_accesses_free);
	g_clear_pointer(&source->spe, spe_trace_free);
	g_free(source);
}

static u32 sample_counters(struct source_memo *memos, const struct sample *sample)
{
	struct source_memo *memo = &memos[hash_bits(sample->data_source, MEMO_BITS)];

	if (!sample->addr)
		return data_source_counters(sample->data_source, 0);
	if (!memo->counters || memo->source != sample->data_source)
		*memo = (struct source_memo){
			sample->data_source, data_source_counters(sample->data_source, sample->addr)
		};
	return memo->counters;
}

static bool next_sample(const struct source_scan *scan, struct block *block, struct sample *sample)
{
	bool found;

	if (scan->filter == EVERY_ACCESS)
		return block_next_sample(block, sample);
	block_skip_samples_without(block, SNOOP(HITM) | SNOOP_PEER);
	found = block_next_sample(block, sample);
	block->nr_damaged = 0; /* only a full scan can count them */
	return found;
}

static void visit_samples(void *context, unsigned int worker, struct block *block)
{
	const struct source_scan *scan = context;
	const struct topology *topology = scan->source->session->topology;
	struct source_memo memos[1 << MEMO_BITS] = { 0 };
	struct sample sample;

	if (scan->source->spe)
		spe_visit_block(scan->source->spe, *block, worker, scan->visit, scan->context);
	while (next_sample(scan, block, &sample)) {
		struct access access = {
			.time = sample.time,
			.ip = sample.ip,
			.address = sample.addr,
			.physical = sample.physical,
			.pid = sample.pid,
			.tid = sample.tid,
			.counters = sample_counters(memos, &sample),
			.weight = (u32)MIN(sample.weight, UINT32_MAX),
			.cpu = access_cpu(topology, sample.cpu),
			.event = (u16)sample.event->index,
			.mode = sample.mode,
		};

		scan->visit(scan->context, worker, block->index, &access, &sample);
	}
}

static void visit_timer_run(void *context, unsigned int worker, size_t run)
{
	const struct source_scan *scan = context;
	const struct timer_accesses *timer = scan->source->timer;
	size_t end = MIN((run + 1) * TIMER_RUN_SIZE, timer->nr_accesses);

	for (size_t i = run * TIMER_RUN_SIZE; i < end; i++)
		scan->visit(scan->context, worker, (u32)run, &timer->accesses[i], NULL);
}

bool access_source_scan(struct access_source *source, enum access_filter filter,
			access_visitor *visit, void *context, GError **error)
{
	struct source_scan scan = { source, filter, visit, context };

	if (source->timer) {
		parallel_for(source->session->nr_workers,
			     source->timer->nr_accesses / TIMER_RUN_SIZE + 1, visit_timer_run,
			     &scan);
		return true;
	}
	if (!session_scan(source->session, visit_samples, &scan, error))
		return false;
	if (source->spe)
		spe_note_gaps(source->spe);
	return true;
}
