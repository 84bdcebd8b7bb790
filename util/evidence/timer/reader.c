/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Memory accesses inferred from timer samples with registers: Documentation/timer-samples.md.
 *
 * A sample gives at most one blamed instruction (weight 1), and the accesses around it whose
 * addresses the registers still tell (weight 0). At most one of them is a conflict. The others
 * still tell who reads and writes what.
 */
#include "util/evidence/evidence.h"

#include "util/base/memory.h"
#include "util/base/parallel.h"
#include "util/evidence/thresholds.h"
#include "util/evidence/timer/run.h"

#define SECOND UINT64_C(1000000000)

/* The kernel's timer runs no faster; a slower one tells nothing. */
#define MIN_PERIOD 10000
#define MAX_PERIOD (10 * SECOND)

/* Comparing two turns takes the product of their lengths. */
#define MAX_TURN_TRAPS 64

#define MEMO_BITS 8

#define HOW_TO_RECORD "record again with 'perf-c2c record --timer'"

static const struct event *find_timer(const struct recording *recording)
{
	for (unsigned int i = 0; i < recording->nr_events; i++) {
		const struct event_attr *attr = &recording->events[i]->attr;

		if (attr->type == PERF_TYPE_SOFTWARE && attr->sample_period &&
		    (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
		     attr->config == PERF_COUNT_SW_TASK_CLOCK) &&
		    (attr->sample_type & PERF_SAMPLE_REGS_USER))
			return recording->events[i];
	}
	return NULL;
}

static bool has_timer(const struct recording *recording)
{
	return find_timer(recording);
}

static bool check_timer(const struct recording *recording, const struct event *timer,
			GError **error)
{
	const u64 fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	const struct arch *arch = arch_of_elf_machine(recording_elf_machine(recording));

	if (!arch_decodes(arch))
		return fail(
			error,
			"%s: timer samples from %s cannot be read, only those from " DECODED_CPUS
			"; record memory samples there instead",
			recording->name, recording->machine.arch ?: "this machine");
	if ((timer->attr.sample_type & fields) != fields)
		return fail(
			error,
			"%s: its timer samples lack code addresses, threads or times; " HOW_TO_RECORD,
			recording->name);
	for (unsigned int reg = 0; reg < arch->nr_registers; reg++) {
		if (!(timer->attr.sample_regs_user & BIT(arch->sampled_as[reg])))
			return fail(
				error,
				"%s: its timer samples lack some general registers; " HOW_TO_RECORD,
				recording->name);
	}
	if (!(timer->attr.sample_type & PERF_SAMPLE_CPU))
		notes_add(
			recording->notes,
			"the timer samples name no CPUs, so threads that shared one may seem to conflict; " HOW_TO_RECORD);
	return true;
}

static u64 period_of(const struct event *timer)
{
	u64 period = timer->attr.sample_period;

	if (timer->attr.flags & ATTR_FREQ)
		period = SECOND / period;
	return CLAMP(period, MIN_PERIOD, MAX_PERIOD);
}

/* A sample's time goes to its conflict if it has one, and else to what it is blamed on. */
static ALWAYS_INLINE bool is_timed(const struct ticks *ticks, const struct timer_sample *sample,
				   const struct timer_access *access)
{
	for (unsigned int i = 0;
	     sample->nr_accesses > 1 && access->blamed && i < sample->nr_accesses; i++) {
		if (timer_access_at(ticks, sample, i)->conflict)
			return access->conflict;
	}
	return access->blamed | access->conflict;
}

static u32 counters_of(const struct instruction *instruction, const struct memory_operand *memory)
{
	return COUNTS_AS(COUNT_RECORDS) | (memory->reads ? COUNTS_AS(COUNT_LOADS) : 0) |
	       (memory->writes ? COUNTS_AS(COUNT_STORES) : 0) |
	       (instruction->locked ? COUNTS_AS(COUNT_LOCKED) : 0);
}

static struct access access_of_trap(const struct timer_run *timer, const struct trap *trap)
{
	const struct timer_place *place = place_at(&timer->samples->places->known, trap->place);
	const struct instruction *instruction = place->site->trapped;
	struct table_key thread = timer->samples->threads.keys[trap->thread];

	return (struct access){
		.time = trap->time,
		.ip = instruction->address + place->bias,
		.address = trap->address,
		.stack = trap->stack,
		.pid = (s32)thread.a,
		.tid = (s32)thread.b,
		.counters = counters_of(instruction, &instruction->memory[0]),
		.cpu = access_cpu(timer->session->topology, trap->cpu),
		.size = trap->size,
		.mode = PERF_RECORD_MISC_USER,
		.is_trap = true,
	};
}

/* What an access has from its instruction, which takes five loads in a row to find out. */
struct code_memo {
	u64 key; /* the place and the access in its site; 0 if the memo is empty */
	u64 ip;
	u32 counters;
	u8 mode;
};

static u64 memo_key(const struct timer_sample *sample, const struct timer_access *inferred)
{
	return ((u64)sample->place + 1) << 8 | inferred->in_site;
}

static struct code_memo memo_of(const struct timer_samples *samples,
				const struct timer_sample *sample,
				const struct timer_access *inferred)
{
	const struct timer_place *place = place_at(&samples->places->known, sample->place);
	const struct site_access *decoded = &place->site->accesses[inferred->in_site];

	return (struct code_memo){
		memo_key(sample, inferred),
		decoded->instruction->address + place->bias,
		counters_of(decoded->instruction, decoded->memory),
		place->site->function->is_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
	};
}

/* In place: a copy from the stack would wait for each of its small fields. */
static ALWAYS_INLINE void fill_access(struct access *restrict access, const struct timer_run *timer,
				      const struct ticks *ticks, const struct timer_sample *sample,
				      const struct timer_access *inferred,
				      const struct code_memo *code)
{
	struct table_key thread = timer->samples->threads.keys[sample->thread];

	access->time = sample->time;
	access->ip = code->ip;
	access->address = inferred->address;
	access->physical = 0;
	access->stack = ticks->stacks ? ticks->stacks[sample - ticks->all] : NULL;
	access->pid = (s32)thread.a;
	access->tid = (s32)thread.b;
	access->counters = code->counters | (u32)inferred->conflict << COUNT_CONFLICTS;
	access->weight = inferred->blamed;
	access->cpu = access_cpu(timer->session->topology, sample->cpu);
	access->size = inferred->size;
	access->mode = code->mode;
	access->is_trap = false;
	access->is_timed = is_timed(ticks, sample, inferred);
	access->is_alone = sample->is_alone;
}

/* Accesses that were only nearby are evidence of sharing: on other lines they are left out. */
static bool is_wanted(const struct timer_access *access, enum access_filter filter)
{
	return filter == CONTENDED_ACCESSES ? access->conflict : access->blamed | access->is_shared;
}

/* Indexes in some ticks. */
struct pick {
	u32 sample, access;
};

struct scanner {
	struct ticks ticks;
	struct pile picks;
	struct code_memo memos[1 << MEMO_BITS];
} WORKER_LOCAL;

/* Lists the wanted accesses without a branch, as that cannot be predicted. Returns how many. */
static size_t pick_wanted(const struct ticks ticks, enum access_filter filter, struct pick *picks)
{
	size_t count = 0;

	for (u32 sample = 0, access = 0; sample < ticks.count; sample++) {
		for (u32 end = access + ticks.all[sample].nr_accesses; access < end; access++) {
			picks[count] = (struct pick){ sample, access };
			count += is_wanted(&ticks.accesses[access], filter);
		}
	}
	return count;
}

struct timer_scan {
	const struct timer_run *timer;
	enum access_filter filter;
	access_visitor *visit;
	void *context;
	struct scanner *scanners; /* by worker */
};

/* The first of the traps that comes after the ticks before the pack @index. */
static const struct trap *traps_from(const struct timer_samples *samples, size_t index)
{
	const struct trap *traps = (const struct trap *)samples->traps->data;
	size_t low = index == samples->packs->len ? samples->traps->len : 0;
	size_t high = index ? samples->traps->len : 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (traps[middle].time < timer_pack(samples, index)->first_time)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? traps + low : traps;
}

static void visit_trap(const struct timer_scan *scan, struct access_batch *batch,
		       const struct trap *trap)
{
	if (scan->filter != CONTENDED_ACCESSES &&
	    timer_line(scan->timer->samples, trap->line)->is_contended)
		*access_batch_add(batch, scan->visit, scan->context) =
			access_of_trap(scan->timer, trap);
}

/* Ticks and traps come in one order of time, which spares sorting each line. */
static void visit_pack(void *context, unsigned int worker, size_t index)
{
	const struct timer_scan *scan = context;
	const struct trap *trap = traps_from(scan->timer->samples, index);
	const struct trap *last = traps_from(scan->timer->samples, index + 1);
	struct scanner *scanner = &scan->scanners[worker];
	const struct ticks *ticks = &scanner->ticks;
	struct access_batch batch;
	struct pick *picks;

	ticks_load(&scanner->ticks, scan->timer->samples, index);
	if (scan->filter == EVERY_ACCESS_ONCE)
		pack_discard(timer_pack(scan->timer->samples, index));
	picks = pile_reserve(&scanner->picks, ticks->nr_accesses + 1, struct pick);
	access_batch_start(&batch, worker, (u32)index);
	for (size_t i = 0, count = pick_wanted(*ticks, scan->filter, picks); i < count; i++) {
		const struct timer_sample *sample = &ticks->all[picks[i].sample];
		const struct timer_access *inferred = &ticks->accesses[picks[i].access];
		struct code_memo *memo =
			&scanner->memos[hash_quickly(memo_key(sample, inferred), MEMO_BITS)];

		for (; trap != last && trap->time < sample->time; trap++)
			visit_trap(scan, &batch, trap);
		if (G_UNLIKELY(memo->key != memo_key(sample, inferred)))
			*memo = memo_of(scan->timer->samples, sample, inferred);
		fill_access(access_batch_add(&batch, scan->visit, scan->context), scan->timer,
			    ticks, sample, inferred, memo);
	}
	for (; trap != last; trap++)
		visit_trap(scan, &batch, trap);
	access_batch_flush(&batch, scan->visit, scan->context);
}

static bool scan_timer(void *state, enum access_filter filter, access_visitor *visit, void *context,
		       GError **error G_GNUC_UNUSED)
{
	const struct timer_run *timer = state;
	const struct timer_samples *samples = timer->samples;
	unsigned int nr_workers = timer->session->nr_workers;
	g_autofree struct scanner *scanners = workers_new(struct scanner, nr_workers);

	parallel_for(nr_workers, samples->packs->len, visit_pack,
		     &(struct timer_scan){ timer, filter, visit, context, scanners });
	for (unsigned int i = 0; i < nr_workers; i++) {
		ticks_clear(&scanners[i].ticks);
		pile_clear(&scanners[i].picks);
	}
	return true;
}

static struct near_miss near_miss_on(const struct timer_run *timer, u32 index)
{
	const struct timer_samples *samples = timer->samples;
	const struct sampled_line *line = timer_line(samples, index);
	struct near_miss miss = { .nr_samples = line->nr_stalls };
	size_t pack = samples->packs->len - 1;
	const struct timer_sample *sample;
	const struct timer_access *access;
	struct code_memo code;
	SCOPED_TICKS(ticks);

	while (timer_pack(samples, pack)->first_sample > line->first_stall)
		pack--;
	ticks_load(ticks, samples, pack);
	sample = &ticks->all[line->first_stall - ticks->first_sample];
	for (access = timer_access_at(ticks, sample, 0); access->line != index;)
		access++;
	code = memo_of(samples, sample, access);
	fill_access(&miss.access, timer, ticks, sample, access, &code);
	return miss;
}

static void find_nearest(const struct timer_run *timer, struct coverage *coverage)
{
	const struct timer_samples *samples = timer->samples;
	u32 nearest[MAX_NEAREST + 1];

	for (u32 index = 0; index < samples->lines->len; index++) {
		const struct sampled_line *line = timer_line(samples, index);
		unsigned int at = coverage->nr_nearest;

		if (line->is_contended || line->nr_stalls < MIN_NEAR_SAMPLES)
			continue;
		coverage->nr_nearest = MIN(at + 1, MAX_NEAREST);
		for (; at && timer_line(samples, nearest[at - 1])->nr_stalls < line->nr_stalls;
		     at--)
			nearest[at] = nearest[at - 1];
		nearest[at] = index;
	}
	for (unsigned int i = 0; i < coverage->nr_nearest; i++)
		coverage->nearest[i] = near_miss_on(timer, nearest[i]);
}

static void *open_timer(struct session *session, struct stacks *stacks, GError **error)
{
	struct timer_run timer = { session, .event = find_timer(session->recording) };

	if (!check_timer(session->recording, timer.event, error))
		return NULL;
	timer.samples = timer_samples_decode(session, timer.event, stacks, error);
	if (!timer.samples)
		return NULL;
	timer.period = period_of(timer.event);
	timer_infer_conflicts(&timer);

	/* Now, since a scan may use the samples up. */
	coverage_init(&timer.coverage);
	timer_assess(&timer, &timer.coverage);
	find_nearest(&timer, &timer.coverage);
	timer_assess_experiment(&timer, &timer.coverage);
	return g_memdup2(&timer, sizeof(timer));
}

static void close_timer(void *state)
{
	struct timer_run *timer = state;

	coverage_clear(&timer->coverage);
	timer_samples_free(timer->samples);
	g_free(timer);
}

static void assess_timer(void *state, const struct access_totals *totals G_GNUC_UNUSED,
			 struct coverage *coverage)
{
	*coverage = ((const struct timer_run *)state)->coverage;
	coverage->doubt_text = g_strdup(coverage->doubt_text);
}

/*
 * The accesses of one tick have its time. Traps miss no access, so what a thread touches in the
 * middle of its turn on the line is never next to another thread's trap, and would look private.
 * Hence a whole turn counts as one sample.
 */
static bool continues_sample(const struct access *before, const struct access *access,
			     size_t nr_before)
{
	u64 gap = access->time - before->time;

	if (before->is_trap != access->is_trap)
		return false;
	return access->is_trap ? gap <= MAX_TURN_GAP && nr_before < MAX_TURN_TRAPS : !gap;
}

const struct evidence_kind timer_evidence = {
	.is_present = has_timer,
	.open = open_timer,
	.scan = scan_timer,
	.assess = assess_timer,
	.close = close_timer,
	.continues_sample = continues_sample,
	.samples_a_meeting = 2,
	.inferred = true,

	.samples = "timer samples",
	.contended = "conflict",
	.contended_short = "conflict",
	.contended_title = "Conflicts",
	.weight = "samples of loads",
	.weight_title = "Samples",
	.cost = "cpu",
	.cost_unit = "nanoseconds",
	.period = "cpu",
	.period_unit = "nanoseconds",
	.bound = "",
	.origin = ", inferred from timer samples",
	.caveat = "Conflicts are inferred from timer samples; their share is not a cost.",
	.nothing_found = "no contention: no two threads conflicted on a line",
	.gain_command = "record --cost",
};
