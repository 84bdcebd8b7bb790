/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The scan behind a profile: turns samples, branches and blocks into tallies with keys. */
#include "util/base/parallel.h"
#include "util/program/machine/map-cache.h"
#include "util/views/profile/tallies.h"

G_STATIC_ASSERT(MAX_EVENTS <= 1 << 12);

/* A table's key is two numbers, so a tally's is numbered in steps. */
struct worker {
	struct table tasks, cpus, contexts, details;
	struct tallier tallier;
	u64 *nr_samples;
	struct kind_counts kinds;
	bool saw_trace;
	struct map_cache maps;

	/* The sample at hand. */
	struct sample *sample;
	const struct stack *stack; /* or NULL */
	u64 position;
	u32 task;
} WORKER_LOCAL;

struct scan {
	const struct profile *profile;
	const struct machine *machine;
	struct worker *workers;
	bool has_all_branches;	  /* no filter dropped any, so a block starts at the last target */
	struct table tasks, cpus; /* as those of a worker, but of all */

	/* Where samples carry running totals, there is one worker. */
	struct table counters;
	GArray *totals; /* u64: the last value of each of the counters */
};

struct address {
	u64 ip;
	u8 mode;
};

struct located {
	struct address address;
	u64 space; /* its map, or else its mode */
};

/* What a sample, a branch or a run of a block adds. */
struct hit {
	struct located at, from;
	u64 period;
	bool is_block;
	const struct branch *branch;
	const struct stack *stack;
};

static inline struct located locate(const struct scan *scan, struct worker *worker, u8 mode, u64 ip)
{
	const struct map *map = map_cache_find(&worker->maps, scan->machine, mode,
					       worker->sample->pid, worker->sample->time, ip);

	return (struct located){ { ip, mode }, map ? (uintptr_t)map : mode };
}

static bool is_mapped(struct located located)
{
	return located.space != located.address.mode;
}

/* A branch does not say whose address it holds. */
static struct located locate_branch_end(const struct scan *scan, struct worker *worker, u64 ip)
{
	struct located end = locate(scan, worker, PERF_RECORD_MISC_USER, ip);

	if (!is_mapped(end))
		end = locate(scan, worker, PERF_RECORD_MISC_KERNEL, ip);
	return is_mapped(end) ? end : (struct located){ .address.ip = ip };
}

static u32 number_task(const struct scan *scan, struct worker *worker)
{
	unsigned int inputs = scan->profile->order.inputs;
	const struct sample *sample = worker->sample;
	const char *comm = NULL;
	u64 ids = 0;
	u32 task;

	if (inputs & READS_COMM)
		comm = machine_thread_name(scan->machine, sample->tid, sample->time);
	/* A thread without a name goes by its number. */
	if (inputs & READS_THREAD || (inputs & READS_COMM && !comm))
		ids = (u32)sample->tid;
	if (inputs & READS_PROCESS)
		ids |= (u64)(u32)sample->pid << 32;
	task = table_number(&worker->tasks, (struct table_key){ (uintptr_t)comm, ids });
	if (inputs & READS_CPU)
		task = table_number(&worker->cpus, (struct table_key){ task, sample->cpu });
	return task;
}

/* In 20 bits. */
static u64 pack_flags(const struct branch *branch)
{
	return (u64)branch->cycles << 4 | branch->mispredicted << 3 | branch->predicted << 2 |
	       branch->in_transaction << 1 | branch->aborted;
}

static inline struct table_key key_of(const struct scan *scan, struct worker *worker,
				      const struct hit *hit)
{
	unsigned int inputs = scan->profile->order.inputs;
	bool by_code = inputs & READS_CODE || hit->is_block;
	struct table_key context = { by_code ? hit->at.space : 0,
				     (u64)worker->task << 33 | (u64)hit->is_block << 32 |
					     (u64)worker->sample->event->index << 20 };
	u64 detail = TABLE_NONE;

	if (hit->branch && inputs & READS_FLAGS)
		context.b |= pack_flags(hit->branch);
	if (hit->stack)
		detail = stack_number(hit->stack);
	else if (inputs & READS_SOURCE || hit->is_block)
		detail = table_number(&worker->details,
				      (struct table_key){ hit->from.address.ip, hit->from.space });
	return (struct table_key){ by_code ? hit->at.address.ip : 0,
				   detail << 32 | table_number(&worker->contexts, context) };
}

static struct branch_traits traits_of(const struct branch *branch)
{
	return (struct branch_traits){ branch->type,	       branch->new_type,
				       branch->mispredicted,   branch->predicted,
				       branch->in_transaction, branch->aborted,
				       branch->cycles };
}

static inline void add_hit(const struct scan *scan, struct worker *worker, const struct hit *hit)
{
	const struct sample *sample = worker->sample;
	struct table_key key = key_of(scan, worker, hit);
	struct tally *tally = tallier_add(&worker->tallier, key);

	*tally = (struct tally){
		.period = hit->period,
		.count = 1,
		.time = sample->time,
		.position = worker->position++,
		.event = (u16)sample->event->index,
		.task = worker->task,
		.pid = sample->pid,
		.tid = sample->tid,
		.cpu = sample->cpu,
		.is_block = hit->is_block,
		.at = hit->at.address.ip,
		.at_mode = hit->at.address.mode,
		.from_mode = hit->from.address.mode,
	};
	if (scan->profile->view == PROFILE_SAMPLES)
		tally->stack = hit->stack;
	else
		tally->from = hit->from.address.ip;
	if (hit->branch)
		tally->branch = traits_of(hit->branch);
	else
		tally->context = (u32)key.b;
}

/* A branch's cycles are those of the block that it ends, which starts at the next one's target. */
static void add_blocks(const struct scan *scan, struct worker *worker)
{
	struct sample rest = *worker->sample;
	struct branch branch, earlier = { 0 };
	/* As in perf, a stack whose newest entry has no cycles has none to trust. */
	bool more = sample_next_branch(&rest, &branch) && branch.cycles;

	for (; more; branch = earlier) {
		struct hit hit = { .at = locate_branch_end(scan, worker, branch.from),
				   .period = branch.cycles,
				   .is_block = true };

		more = sample_next_branch(&rest, &earlier);
		if (more && scan->has_all_branches)
			hit.from = locate_branch_end(scan, worker, earlier.to);
		if (branch.cycles)
			add_hit(scan, worker, &hit);
	}
}

static void add_branches(const struct scan *scan, struct worker *worker)
{
	struct sample rest = *worker->sample;
	struct branch branch;

	while (sample_next_branch(&rest, &branch)) {
		add_hit(scan, worker,
			&(struct hit){ .at = locate_branch_end(scan, worker, branch.to),
				       .from = locate_branch_end(scan, worker, branch.from),
				       .period = 1,
				       .branch = &branch });
		kind_counts_add(&worker->kinds, branch_kinds(&branch), 1);
	}
	if (scan->profile->view == PROFILE_BLOCKS)
		add_blocks(scan, worker);
}

static void add_sample(const struct scan *scan, struct worker *worker)
{
	const struct sample *sample = worker->sample;

	if (scan->profile->view == PROFILE_SAMPLES)
		add_hit(scan, worker,
			&(struct hit){ .at = locate(scan, worker, sample->mode, sample->ip),
				       .period = sample->period,
				       .stack = worker->stack });
	else if (sample->branches.left)
		add_branches(scan, worker);
	else
		return;
	worker->nr_samples[sample->event->index]++;
}

/* Threads that inherit a counter each count from 0, under one id. */
static u64 take_gain(struct scan *scan, const struct sample *sample, struct event_count count)
{
	u32 thread = sample->event->attr.flags & ATTR_INHERIT ? (u32)sample->tid : 0;
	u32 index = table_add(&scan->counters, (struct table_key){ count.id, thread });
	u64 *last, gain;

	g_array_set_size(scan->totals, scan->counters.count);
	last = &g_array_index(scan->totals, u64, index);
	gain = count.value >= *last ? count.value - *last : count.value;
	*last = count.value;
	return gain;
}

static void add_alone(const struct scan *scan, unsigned int number)
{
	struct worker *worker = &scan->workers[number];

	if (scan->profile->stacks)
		worker->stack = stacks_capture(scan->profile->stacks, number, worker->sample);
	add_sample(scan, worker);
}

/* With `:S`, one record is a sample of each counter that has moved since its last record. */
static void add_counts(struct scan *scan, unsigned int number)
{
	struct sample *sample = scan->workers[number].sample, rest = *sample;
	struct event_count count;

	if (!sample->counts.left || !(sample->event->attr.read_format & PERF_FORMAT_ID)) {
		add_alone(scan, number);
		return;
	}
	while (rest.counts.left && sample_next_count(&rest, &count)) {
		sample->event = recording_find_event(scan->profile->session->recording, count.id);
		sample->period = sample->event ? take_gain(scan, &rest, count) : 0;
		if (sample->period)
			add_alone(scan, number);
	}
}

static void add_samples(struct scan *scan, unsigned int number, struct sample *samples,
			size_t count)
{
	bool has_counts = scan->profile->session->recording->sample_types & PERF_SAMPLE_READ;
	const struct stack *stacks[MAX_CAPTURES] = { 0 };
	struct worker *worker = &scan->workers[number];

	if (scan->profile->stacks && !has_counts)
		stacks_capture_all(scan->profile->stacks, number, samples, count, stacks);
	for (size_t i = 0; i < count; i++) {
		worker->sample = &samples[i];
		worker->stack = stacks[i];
		worker->task = number_task(scan, worker);
		if (has_counts)
			add_counts(scan, number);
		else
			add_sample(scan, worker);
	}
}

static bool has_trace(struct block block)
{
	struct record record;

	while (block_next_other(&block, &record)) {
		if (record.type == RECORD_AUXTRACE)
			return true;
	}
	return false;
}

static void visit_block(void *context, unsigned int number, struct block *block)
{
	struct scan *scan = context;
	struct worker *worker = &scan->workers[number];
	struct sample samples[MAX_CAPTURES];

	worker->saw_trace = worker->saw_trace || has_trace(*block);
	worker->position = (u64)block->index << 32;
	while (block->records.left) {
		size_t count = 0;

		while (count < MAX_CAPTURES && block_next_sample(block, &samples[count]))
			count++;
		add_samples(scan, number, samples, count);
	}
}

static bool has_all_branches(const struct recording *recording)
{
	for (unsigned int i = 0; i < recording->nr_events; i++) {
		if (recording->events[i]->attr.branch_sample_type & PERF_SAMPLE_BRANCH_ANY)
			return true;
	}
	return false;
}

/* Gives the @tallies of @worker the numbers that their tasks have in all workers. */
static void renumber_tasks(struct scan *scan, const struct worker *worker, struct pile tallies)
{
	bool by_cpu = scan->profile->order.inputs & READS_CPU;
	u32 count = by_cpu ? worker->cpus.count : worker->tasks.count;
	g_autofree u32 *numbers = g_new(u32, count);

	for (u32 i = 0; i < count; i++) {
		struct table_key key = by_cpu ? worker->cpus.keys[i] : (struct table_key){ i, 0 };

		key.a = table_number(&scan->tasks, worker->tasks.keys[key.a]);
		numbers[i] = table_number(&scan->cpus, key);
	}
	for (size_t i = 0; i < tallies.count; i++) {
		struct tally *tally = (struct tally *)tallies.items + i;

		tally->task = numbers[tally->task];
	}
}

/* Moves what @worker counted to @tallies and @profile. */
static void finish_worker(struct scan *scan, struct worker *worker, struct tallies *tallies,
			  struct profile *profile)
{
	struct pile own = tallier_finish(&worker->tallier);

	renumber_tasks(scan, worker, own);
	g_array_append_val(tallies->piles, own);
	for (unsigned int i = 0; i < profile->session->recording->nr_events; i++)
		tallies->nr_samples[i] += worker->nr_samples[i];
	for (enum branch_kind kind = 0; kind < NR_BRANCH_KINDS; kind++)
		profile->kinds.of[kind] += worker->kinds.of[kind];
	tallies->skipped_trace |= worker->saw_trace;
	free(worker->nr_samples);
	table_clear(&worker->tasks);
	table_clear(&worker->cpus);
	table_clear(&worker->contexts);
	table_clear(&worker->details);
}

static bool run_scan(struct profile *profile, struct tallies *tallies, GError **error)
{
	struct session *session = profile->session;
	const struct recording *recording = session->recording;
	g_autoptr(GArray) totals = g_array_new(false, true, sizeof(u64));
	struct scan scan = { profile, session->machine,
			     workers_new(struct worker, session->nr_workers),
			     has_all_branches(recording), .totals = totals };
	bool done;

	for (unsigned int i = 0; i < session->nr_workers; i++) {
		scan.workers[i].tallier.has_stacks = profile->stacks;
		scan.workers[i].nr_samples =
			workers_new(u64, recording->nr_events + WORKER_ALIGNMENT / sizeof(u64));
	}
	/* A counter writes to one buffer, so its records are in order in the file. */
	done = (recording->sample_types & PERF_SAMPLE_READ ? session_scan_serial : session_scan)(
		session, visit_block, &scan, error);
	for (unsigned int i = 0; i < session->nr_workers; i++)
		finish_worker(&scan, &scan.workers[i], tallies, profile);
	free(scan.workers);
	table_clear(&scan.counters);
	table_clear(&scan.tasks);
	table_clear(&scan.cpus);
	return done;
}

struct tallies *tallies_collect(struct profile *profile, GError **error)
{
	AUTO(tallies_free)
	struct tallies *tallies = tallies_new(profile->session->recording->nr_events);

	if (!session_load(profile->session, error) ||
	    (profile->stacks && !stacks_prepare(profile->stacks, error)) ||
	    !run_scan(profile, tallies, error))
		return NULL;
	if (profile->stacks)
		stacks_finish(profile->stacks);
	return g_steal_pointer(&tallies);
}
