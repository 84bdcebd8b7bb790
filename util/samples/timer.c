/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/samples/timer.h"

#include <elf.h>

#include "util/samples/timer/scan.h"

#define SECOND UINT64_C(1000000000)

/* The kernel's timer runs no faster; a slower one tells nothing. */
#define MIN_PERIOD 10000
#define MAX_PERIOD (10 * SECOND)

/*
 * A run is conclusive with this many parallel samples, in which a line that takes a tenth of two
 * threads' time begins to show, if they are this share of all...
 */
#define MIN_PARALLEL 600
#define MIN_PARALLEL_SHARE 0.1
/* ...or with this many in any case. */
#define AMPLE_PARALLEL 4000
#define MAX_UNDECODED_SHARE 0.25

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

bool timer_samples_present(const struct recording *recording)
{
	return find_timer(recording) && !has_memory_event(recording);
}

static bool check_timer(const struct recording *recording, const struct event *timer,
			GError **error)
{
	const u64 fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;

	if (recording->machine.arch && recording_elf_machine(recording) != EM_X86_64)
		return fail(
			error,
			"%s: timer samples from %s cannot be read, only those from x86-64; record memory samples there instead",
			recording->name, recording->machine.arch);
	if ((timer->attr.sample_type & fields) != fields)
		return fail(
			error,
			"%s: its timer samples lack code addresses, threads or times; " HOW_TO_RECORD,
			recording->name);
	for (unsigned int reg = 0; reg < X86_NR_REGISTERS; reg++) {
		if (!(timer->attr.sample_regs_user & BIT(x86_perf_register(reg))))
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

static struct tick *tick_at(const struct timer_scan *scan, size_t index)
{
	return &g_array_index(scan->ticks, struct tick, index);
}

/* Where CPUs are unknown, each thread is taken to have its own. */
static struct moment moment_of(const struct tick *tick, bool writes)
{
	u32 cpu = tick->cpu == ACCESS_NO_CPU ? MAX_CPUS + tick->thread : tick->cpu;

	return (struct moment){ tick->time, tick->thread, cpu, writes };
}

static struct company *find_companies(const struct timer_scan *scan, const struct visits *visits)
{
	g_autofree struct moment *moments = g_new(struct moment, scan->ticks->len);

	for (guint i = 0; i < scan->ticks->len; i++)
		moments[i] = moment_of(tick_at(scan, i), true);
	return company_find(visits->partners, moments, scan->ticks->len, visits->period);
}

static bool may_be_contended(const struct timer_scan *scan, const struct touch *touch)
{
	const struct touched_line *line = touch_line(scan, touch);

	return line->has_other_thread && line->written;
}

/* The copies of an instruction in an unrolled loop differ only in their displacements. */
static u64 job_of(const struct x86_function *function, const struct x86_access *access)
{
	const struct x86_memory *memory = access->memory;

	if (memory->rip_relative)
		return (uintptr_t)access->instruction;
	return (uintptr_t)function ^ (u64)memory->base << 56 ^ (u64)memory->writes << 63;
}

/* Adds the visits of @tick, and to @leaders the first touch of each, which speaks for it. */
static void add_visits(const struct timer_scan *scan, const struct tick *tick,
		       struct company company, GArray *visits, GPtrArray *leaders)
{
	guint first = visits->len;

	for (unsigned int i = 0; i < tick->nr_touches; i++) {
		struct touch *touch = tick_touch(scan, tick, i);
		const struct x86_access *access = &tick->site->accesses[touch->access];
		struct visit *visit;
		guint at = first;

		if (!may_be_contended(scan, touch))
			continue;
		while (at < visits->len &&
		       ((struct touch *)leaders->pdata[at])->line != touch->line)
			at++;
		if (at == visits->len) {
			struct visit fresh = { .moment = moment_of(tick, false),
					       .line = touch_line(scan, touch)->key,
					       .code = job_of(tick->site->function, access),
					       .company = company };

			g_array_append_val(visits, fresh);
			g_ptr_array_add(leaders, touch);
		}
		visit = &g_array_index(visits, struct visit, at);
		visit->moment.writes |= access->memory->writes;
		visit->locked |= access->instruction->locked;
		visit->bytes |= UINT64_MAX >> (X86_LINE_SIZE - touch->size)
						      << touch->address % X86_LINE_SIZE;
	}
}

static void find_conflicts(const struct timer_scan *scan, struct timer_summary *summary)
{
	g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct visit));
	g_autoptr(GPtrArray) leaders = g_ptr_array_new();
	AUTO(partners_free)
	struct partners *partners = partners_new(scan->nr_threads, MAX_CPUS + scan->nr_threads);
	struct visits visits = { .nr_threads = scan->nr_threads,
				 .partners = partners,
				 .period = summary->period };
	g_autofree struct company *companies = find_companies(scan, &visits);

	for (guint i = 0; i < scan->ticks->len; i++) {
		summary->nr_parallel += companies[i].parallel;
		add_visits(scan, tick_at(scan, i), companies[i], all, leaders);
	}
	visits.nr_parallel = summary->nr_parallel;
	visits.all = (void *)all->data;
	visits.count = all->len;
	visits_find_conflicts(&visits);
	for (size_t i = 0; i < visits.count; i++)
		((struct touch *)leaders->pdata[i])->conflict = visits.all[i].conflict;
}

static struct access access_of(const struct tick *tick, const struct touch *touch,
			       const struct event *timer)
{
	const struct x86_access *access = &tick->site->accesses[touch->access];

	return (struct access){
		.time = tick->time,
		.ip = access->instruction->address + tick->bias,
		.address = touch->address,
		.stack = tick->stack,
		.pid = tick->pid,
		.tid = tick->tid,
		.counters = COUNTS_AS(COUNT_RECORDS) |
			    (access->memory->reads ? COUNTS_AS(COUNT_LOADS) : 0) |
			    (access->memory->writes ? COUNTS_AS(COUNT_STORES) : 0) |
			    (access->instruction->locked ? COUNTS_AS(COUNT_LOCKED) : 0) |
			    (touch->conflict ? COUNTS_AS(COUNT_CONFLICTS) : 0),
		.weight = touch->blamed,
		.cpu = tick->cpu,
		.size = touch->size,
		.event = timer->index,
		.mode = PERF_RECORD_MISC_USER,
	};
}

/* Accesses that were only nearby are evidence of sharing: on other lines they are left out. */
static void list_accesses(const struct timer_scan *scan, const struct event *event,
			  const struct topology *topology, struct timer_accesses *timer)
{
	struct timer_summary *summary = &timer->summary;

	timer->accesses = g_new(struct access, scan->touches->len);
	for (guint i = 0; i < scan->ticks->len; i++) {
		struct tick *tick = tick_at(scan, i);

		if (tick->cpu >= topology->nr_cpus)
			tick->cpu = ACCESS_NO_CPU;
		for (unsigned int number = 0; number < tick->nr_touches; number++) {
			const struct touch *touch = tick_touch(scan, tick, number);

			if (touch->blamed || may_be_contended(scan, touch))
				timer->accesses[timer->nr_accesses++] =
					access_of(tick, touch, event);
		}
		summary->nr_addressed += !!tick->nr_touches;
		summary->nr_undecoded += !tick->site;
	}
	timer->accesses = g_renew(struct access, timer->accesses, timer->nr_accesses);
}

static char *find_doubt(const struct timer_summary *summary)
{
	double samples = (double)summary->nr_samples, parallel = (double)summary->nr_parallel;

	if (!summary->nr_samples)
		return g_strdup("no sample fell in user code; record a longer run");
	if ((double)summary->nr_undecoded > MAX_UNDECODED_SHARE * samples)
		return g_strdup_printf(
			"the code of %.0f%% of the samples could not be read; make the recorded binaries available",
			100 * (double)summary->nr_undecoded / samples);
	if (summary->nr_threads == 1)
		return g_strdup(
			"only one thread was sampled; record a run in which several are busy");
	if (parallel < MIN_PARALLEL_SHARE * samples && summary->nr_parallel < AMPLE_PARALLEL)
		return g_strdup_printf(
			"the threads hardly ran at the same time (%.0f%% of the samples); give them more work, and a free CPU each",
			100 * parallel / samples);
	if (summary->nr_parallel < MIN_PARALLEL)
		return g_strdup_printf(
			"only %" PRIu64
			" samples were taken while threads ran at the same time; record a longer run, or raise -F",
			summary->nr_parallel);
	return NULL;
}

struct timer_accesses *timer_accesses_infer(struct session *session, struct stacks *stacks,
					    GError **error)
{
	const struct event *event = find_timer(session->recording);
	AUTO(timer_scan_free) struct timer_scan *scan = NULL;
	struct timer_accesses *timer;

	if (!check_timer(session->recording, event, error))
		return NULL;
	scan = timer_scan_new(session, event, stacks, error);
	if (!scan)
		return NULL;

	timer = g_new0(struct timer_accesses, 1);
	timer->summary.nr_samples = scan->ticks->len;
	timer->summary.nr_threads = scan->nr_threads;
	timer->summary.period = period_of(event);
	find_conflicts(scan, &timer->summary);
	list_accesses(scan, event, session->topology, timer);
	timer->summary.doubt = find_doubt(&timer->summary);
	timer->summary.conclusive = !timer->summary.doubt;
	return timer;
}

void timer_accesses_free(struct timer_accesses *timer)
{
	g_free(timer->accesses);
	g_free(timer->summary.doubt);
	g_free(timer);
}
