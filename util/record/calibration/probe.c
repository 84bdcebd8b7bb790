/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/calibration/probe.h"

#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/evidence/thresholds.h"
#include "util/program/machine/topology.h"
#include "util/record/ring.h"

#define NR_SIDES 2
#define SETS (MAX_CPUS / CPU_SETSIZE)

/* Between two looks at the clock: some microseconds, or in a slow emulator some milliseconds. */
#define ROUNDS_A_LOOK 200

/* No CPU has longer lines, or fetches more at once. */
#define LONGEST_LINE 256

#define TICK_SIZE (sizeof(struct perf_event_header) + sizeof(struct probe_tick))
#define RING_SIZE (8 << 10)
G_STATIC_ASSERT(PROBE_TICKS *TICK_SIZE < RING_SIZE);

/* Factor. On a busy machine a thread may take so much longer to get its ticks. */
#define PATIENCE 5

struct side {
	pthread_t thread;
	cpu_set_t cpus[SETS];
	u64 duration, period; /* no timer without a period */
	u64 *own;
	const u64 *other;

	struct stall_loop loop;
	GArray *ticks;
	bool has_run;
};

struct probe {
	struct {
		_Alignas(LONGEST_LINE) u64 count;
		u64 setting;
	} lines[NR_SIDES];
	_Alignas(LONGEST_LINE) struct side sides[NR_SIDES];
};

static void take_ticks(const struct ring *ring, GArray *ticks)
{
	NATIVE_BYTES(records);

	ring_drain(ring, &records);
	for (size_t at = 0; at < records.size; at += record_size_at(&records, at)) {
		const struct perf_event_header *header = (const void *)(records.data + at);
		const u64 *fields = (const u64 *)(header + 1);

		if (header->type == PERF_RECORD_SAMPLE)
			g_array_append_val(ticks, ((struct probe_tick){ fields[1], fields[0] }));
	}
}

static bool has_all_ticks(const struct ring *ring)
{
	return ring && __atomic_load_n(&ring->control->data_head, __ATOMIC_RELAXED) >=
			       PROBE_TICKS * TICK_SIZE;
}

/* Each thread decides for itself when to end, so that neither waits for the other to get a CPU. */
static void stall(struct side *side, const struct ring *ring)
{
	s64 end = g_get_monotonic_time() + (s64)(side->duration / 1000);
	struct stall_loop loop = { 0 };
	bool runs;

	do
		runs = arch_stall(side->own, side->other, ROUNDS_A_LOOK, &loop);
	while (runs && !has_all_ticks(ring) && g_get_monotonic_time() < end);
	side->loop = loop;
	side->has_run = runs;
}

static void stall_under_timer(struct side *side)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_CPU_CLOCK,
					.sample_period = side->period,
					.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME,
					.exclude_kernel = true,
					.exclude_hv = true };
	int fd = event_open(&attr, 0, -1, -1);
	struct ring ring;

	if (fd < 0)
		return;
	if (ring_map(&ring, fd, RING_SIZE)) {
		ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
		stall(side, &ring);
		ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
		take_ticks(&ring, side->ticks);
		ring_unmap(&ring);
	}
	close(fd);
}

static void *run_side(void *argument)
{
	struct side *side = argument;

	/* Under `chrt`, a spinning thread would keep all others off its CPU. */
	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
	if (side->period)
		stall_under_timer(side);
	else
		stall(side, NULL);
	return NULL;
}

static bool start_side(struct side *side)
{
	pthread_attr_t attributes;
	bool has_started;

	if (!CPU_COUNT_S(sizeof(side->cpus), side->cpus) || pthread_attr_init(&attributes))
		return false;
	has_started = !pthread_attr_setaffinity_np(&attributes, sizeof(side->cpus), side->cpus) &&
		      !pthread_create(&side->thread, &attributes, run_side, side);
	pthread_attr_destroy(&attributes);
	return has_started;
}

/* Each side gets half of the CPUs: they never share one, and the scheduler picks idle ones. */
static void run_probe(struct probe *probe, const GArray *cpus, u64 duration, u64 period)
{
	bool has_started[NR_SIDES];

	for (guint i = 0; i < cpus->len; i++)
		CPU_SET_S(g_array_index(cpus, s32, i), sizeof(probe->sides->cpus),
			  probe->sides[i % NR_SIDES].cpus);
	for (size_t i = 0; i < NR_SIDES; i++) {
		struct side *side = &probe->sides[i];

		side->duration = duration;
		side->period = period;
		side->own = &probe->lines[i].count;
		side->other = &probe->lines[!i].setting;
		has_started[i] = start_side(side);
	}
	for (size_t i = 0; i < NR_SIDES; i++) {
		if (has_started[i])
			pthread_join(probe->sides[i].thread, NULL);
	}
}

static void count_tick(const struct stall_loop *loop, u64 ip, struct attached_calibration *counts)
{
	if (ip < loop->start || ip >= loop->end)
		return;
	counts->nr_samples++;
	counts->nr_after_branch += ip == loop->start;
	for (size_t kind = 0; kind < NR_STALL_KINDS; kind++) {
		for (size_t skid = 0; skid < NR_MEASURED_SKIDS; skid++)
			counts->nr_landed[kind][skid] += ip == loop->landings[kind][skid];
	}
}

static u64 time_of(const GArray *ticks, guint index)
{
	return g_array_index(ticks, struct probe_tick, index).time;
}

/*
 * A tick counts as together if the other thread kept its beat around it. The clock is the guest's
 * own, so this also holds where it is the host that is busy.
 */
struct attached_calibration probe_count(const struct stall_loop *loop, GArray *const ticks[2],
					u64 period)
{
	struct attached_calibration all = { 0 }, together = { .is_together = true };

	for (size_t side = 0; side < NR_SIDES; side++) {
		const GArray *others = ticks[!side];
		guint next = 0;

		for (guint i = 0; i < ticks[side]->len; i++) {
			struct probe_tick tick = g_array_index(ticks[side], struct probe_tick, i);

			while (next < others->len && time_of(others, next) <= tick.time)
				next++;
			count_tick(loop, tick.ip, &all);
			if (next && next < others->len &&
			    time_of(others, next) - time_of(others, next - 1) <=
				    STEADY_PERIODS * period)
				count_tick(loop, tick.ip, &together);
		}
	}
	return together.nr_samples >= MIN_CALIBRATION_SAMPLES ? together : all;
}

bool probe_measure(const GArray *cpus, u64 period, struct attached_calibration *calibration)
{
	g_autoptr(GArray) first = g_array_new(false, false, sizeof(struct probe_tick));
	g_autoptr(GArray) second = g_array_new(false, false, sizeof(struct probe_tick));
	struct probe probe = { .sides = { { .ticks = first }, { .ticks = second } } };

	run_probe(&probe, cpus, period * PROBE_TICKS * PATIENCE, period);
	*calibration = probe_count(&probe.sides->loop, (GArray *[]){ first, second }, period);
	return probe.sides->has_run;
}

bool probe_contend(const GArray *cpus, u64 duration, GError **error)
{
	struct probe probe = { 0 };

	if (cpus->len < NR_SIDES)
		return fail(error, "contention takes two CPUs, and this process may use only one");
	run_probe(&probe, cpus, duration, 0);
	return (probe.sides[0].has_run && probe.sides[1].has_run) ||
	       fail(error, "the two threads of the known false sharing cannot run here");
}

GArray *probe_allowed_cpus(void)
{
	GArray *cpus = g_array_new(false, false, sizeof(s32));
	cpu_set_t allowed[SETS] = { 0 };

	sched_getaffinity(0, sizeof(allowed), allowed);
	for (s32 cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (CPU_ISSET_S(cpu, sizeof(allowed), allowed))
			g_array_append_val(cpus, cpu);
	}
	return cpus;
}
