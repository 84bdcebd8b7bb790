/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which patterns of samples count as contention. Each is simulated with several seeds. */
#include "tests/unit.h"
#include "util/base/numbering.h"
#include "util/evidence/timer/coincidences.h"
#include "util/evidence/timer/run.h"
#include "util/evidence/timer/sorter.h"
#include "util/program/machine/state.h"

#define PERIOD 250000
#define NR_PERIODS 4000
#define NR_SEEDS 5
#define ARRAY 0x100000
#define NR_JOBS 2

/* Two threads, each sampled once a period, use random lines of an array. */
struct pattern {
	const char *name;
	int nr_lines;
	int one_in;	 /* of this many samples, one is on the array; 0 for all */
	int turn;	 /* periods after which the other thread has the array; 0 for never */
	int half;	 /* periods after which the threads swap halves of it; 0 for never */
	int nr_periods;	 /* 0 for NR_PERIODS */
	int nr_readers;	 /* threads that do not write */
	bool same_bytes; /* both use any word of a line, not a word each */
	bool locked, one_cpu, own_memory;
	int least; /* percent of the samples that must be conflicts; 0 if none may be */
};

/* Samples made up one by one, at instructions that each do another job. */
struct simulation {
	struct session session;
	struct timer_run timer;
	struct decoded_function function;
	struct instruction instructions[NR_JOBS];
	struct site_access accesses[NR_JOBS];
	struct sample_site site;
	bool own_memory;    /* each thread is a process */
	struct ticks ticks; /* in time order; after count_conflicts(), with what that found */
};

static struct simulation *simulation_new(size_t most, unsigned int nr_workers, bool locked)
{
	struct simulation *run = g_new0(struct simulation, 1);
	struct timer_samples *samples = timer_samples_new(nr_workers);

	run->session = (struct session){ .machine = machine_new(), .nr_workers = nr_workers };
	machine_index(run->session.machine, 1);
	run->timer = (struct timer_run){ &run->session, .samples = samples, .period = PERIOD };
	for (int i = 0; i < NR_JOBS; i++) {
		run->instructions[i] = (struct instruction){ .address = i, .locked = locked };
		run->instructions[i].memory->pc_relative = true;
		run->accesses[i] = (struct site_access){ .instruction = &run->instructions[i],
							 .memory = run->instructions[i].memory };
	}
	run->site = (struct sample_site){ &run->function, .accesses = run->accesses };
	place_at(&samples->places->known, NO_PLACE)->site = &run->site;
	ticks_make_room(&run->ticks, most, 2 * most, false);
	return run;
}

static void simulation_free(struct simulation *run)
{
	timer_samples_free(run->timer.samples);
	ticks_clear(&run->ticks);
	machine_free(run->session.machine);
	g_free(run);
}
DEFINE_AUTO(struct simulation, simulation_free)

static void add_sample(struct simulation *run, u64 time, u32 thread, u16 cpu)
{
	struct timer_samples *samples = run->timer.samples;

	run->ticks.all[run->ticks.count++] = (struct timer_sample){
		time,
		.first_access = (u32)run->ticks.nr_accesses,
		.thread = number_of(&samples->threads, run->own_memory ? thread : 0, thread),
		.cpu = cpu,
	};
}

/* To the last sample. */
static void add_access(struct simulation *run, u64 line, u32 word, bool writes, u8 job)
{
	run->ticks.accesses[run->ticks.nr_accesses++] =
		(struct timer_access){ ARRAY + line * TIMER_LINE_SIZE + word * sizeof(u64),
				       .in_site = job, .size = sizeof(u64), .writes = writes };
	run->ticks.all[run->ticks.count - 1].nr_accesses++;
}

static void sort_ticks(struct simulation *run)
{
	const struct ticks *ticks = &run->ticks;
	struct sorter *sorter = sorter_new(run->session.nr_workers, ticks->count, 0,
					   ticks->all[ticks->count - 1].time, false);

	for (const struct timer_sample *sample = ticks->all; sample < ticks->all + ticks->count;
	     sample++)
		ticks_add(sorter_room(sorter, 0, sample->time), sample,
			  timer_access_at(ticks, sample, 0), NULL);
	run->timer.samples->sorter = sorter;
	assert_true(sorter_finish(sorter, run->timer.samples));
}

static void append_ticks(void *all, struct ticks *pack)
{
	for (size_t i = 0; i < pack->count; i++)
		ticks_add(all, &pack->all[i], timer_access_at(pack, &pack->all[i], 0), NULL);
}

static size_t count_conflicts(struct simulation *run)
{
	size_t count = 0;

	sort_ticks(run);
	timer_infer_conflicts(&run->timer);
	ticks_empty(&run->ticks);
	timer_samples_visit_in_order(run->timer.samples, append_ticks, &run->ticks);
	for (size_t i = 0; i < run->ticks.nr_accesses; i++)
		count += run->ticks.accesses[i].conflict;
	return count;
}

static u64 time_of(int period, u32 thread)
{
	return (u64)period * PERIOD + thread * PERIOD / 3;
}

static void use_array(struct simulation *run, const struct pattern *pattern, GRand *random,
		      u32 thread, int period)
{
	u64 line = g_rand_int_range(random, 0, pattern->nr_lines);
	u32 word = pattern->same_bytes ? (u32)g_rand_int_range(random, 0, 8) : thread;

	if (pattern->half)
		line = line / 2 * 2 + (period / pattern->half + thread) % 2;
	add_access(run, line, word, (int)thread >= pattern->nr_readers, thread);
}

static double percent_in_conflict(const struct pattern *pattern, u32 seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	AUTO(simulation_free)
	struct simulation *run = simulation_new(2 * (size_t)NR_PERIODS, 2, pattern->locked);
	size_t nr_accesses;

	run->own_memory = pattern->own_memory;
	for (int i = 0; i < 2 * (pattern->nr_periods ?: NR_PERIODS); i++) {
		int thread = i % 2, period = i / 2;

		add_sample(run, time_of(period, thread), thread, pattern->one_cpu ? 0 : thread);
		if ((!pattern->turn || period / pattern->turn % 2 == thread) &&
		    (!pattern->one_in || !g_rand_int_range(random, 0, pattern->one_in)))
			use_array(run, pattern, random, thread, period);
	}
	nr_accesses = run->ticks.nr_accesses;
	return percent_of(count_conflicts(run), nr_accesses);
}

static void check(const struct pattern *patterns, size_t count)
{
	for (size_t i = 0; i < count * NR_SEEDS; i++) {
		const struct pattern *pattern = &patterns[i / NR_SEEDS];
		double percent = percent_in_conflict(pattern, i % NR_SEEDS);

		if (percent < pattern->least || (!pattern->least && percent > 0))
			fail_msg("%s, seed %zu: %.1f%%", pattern->name, i % NR_SEEDS, percent);
	}
}

TEST(contention_is_found)
{
	static const struct pattern patterns[] = {
		{ "two writers", 1, .least = 100 },
		{ "a reader and a writer", 1, .nr_readers = 1, .least = 100 },
		{ "a tenth of the time", 1, .one_in = 10, .least = 5 },
		{ "a few lines", 8, .least = 10 },
		{ "a small array", 256, .least = 80 },
		{ "an array", 1024, .nr_readers = 1, .least = 65 },
		{ "a large array", 4096, .least = 40 },
		{ "atomic bins", 1024, .same_bytes = true, .locked = true, .least = 65 },
		{ "a short queue", 100, .same_bytes = true, .nr_readers = 1, .least = 50 },
	};

	check(patterns, G_N_ELEMENTS(patterns));
}

TEST(other_sharing_is_not)
{
	static const struct pattern patterns[] = {
		{ "two readers", 1, .nr_readers = 2 },
		{ "one CPU", 1, .one_cpu = true },
		{ "two processes", 1, .own_memory = true },
		{ "long turns", 1, .turn = NR_PERIODS / 2 },
		{ "short turns", 1, .turn = 3 },
		{ "turns on an array", 1024, .turn = 20 },
		{ "turns on a large array", 8192, .turn = 20 },
		{ "turns on atomic bins", 1024, .turn = 20, .same_bytes = true, .locked = true },
		{ "swapping halves", 256, .half = 10 },
		{ "atomics whose tasks change threads", 2, .one_in = 8, .half = 1000,
		  .same_bytes = true, .locked = true },
		{ "a short run of a few such tasks", 4, .one_in = 5, .half = 12, .nr_periods = 300,
		  .same_bytes = true, .locked = true },
		{ "handing over buffers", 4096, .same_bytes = true, .nr_readers = 1 },
	};

	check(patterns, G_N_ELEMENTS(patterns));
}

/* One thread updates its own line all the time, and the other is caught there twice. */
TEST(conflicts_do_not_outnumber_their_causes)
{
	AUTO(simulation_free)
	struct simulation *run = simulation_new(2 * (size_t)NR_PERIODS, 2, true);

	for (int i = 0; i < 2 * NR_PERIODS; i++) {
		bool peeks = i / 2 % (NR_PERIODS / 2) == 100 * (1 + i % 2);

		add_sample(run, time_of(i / 2, i % 2), i % 2, i % 2);
		add_access(run, i % 2 ^ peeks, i % 2, !peeks, peeks);
	}
	assert_in_range(count_conflicts(run), 0, 8);
}

/* It takes them over. */
static struct crowd crowd_with_ticks(struct simulation *run)
{
	struct crowd crowd = crowd_of(run->timer.samples, PERIOD);

	crowd.ticks = run->ticks;
	run->ticks = (struct ticks){ 0 };
	return crowd;
}

TEST(neighbours_are_in_reach_and_elsewhere)
{
	static const struct {
		u32 time, thread;
		u16 cpu;
		bool writes;
		u32 expected;
	} cases[] = {
		{ 0, 0, 0, true, 1 },
		{ 10, 1, 1, false, 1 },
		{ 11, 2, 2, false, 0 },
		{ 100, 0, 0, true, 0 },
		{ 101, 0, 1, true, 0 },
		{ 200, 0, 0, true, 0 },
		{ 201, 1, 0, true, 0 },
		{ 300, 1, 1, false, 0 },
		{ 300, 2, 2, false, 0 },
		{ 400, 1, ACCESS_NO_CPU, true, 1 },
		{ 400, 2, ACCESS_NO_CPU, true, 1 },
	};
	AUTO(simulation_free)
	struct simulation *run = simulation_new(G_N_ELEMENTS(cases), 1, false);
	struct crowd crowd;
	struct line_use uses[G_N_ELEMENTS(cases)];

	for (u32 i = 0; i < G_N_ELEMENTS(cases); i++) {
		add_sample(run, cases[i].time, cases[i].thread, cases[i].cpu);
		uses[i] = (struct line_use){ i, .writes = cases[i].writes };
	}
	crowd = crowd_with_ticks(run);
	for (int round = 0; round < 2; round++) {
		struct window window =
			window_open(&crowd, 0, TRACK_USES, uses, G_N_ELEMENTS(uses), 10);

		for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
			assert_int_equal(window_count(&window, i).all, cases[i].expected);
		window_close(&window);
	}
	crowd_clear(&crowd);
}

TEST(a_sample_is_parallel_if_it_has_neighbours)
{
	enum {
		COUNT = 10000
	};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	AUTO(simulation_free) struct simulation *run = simulation_new(COUNT, 1, false);
	struct concurrency sums;
	struct window window;
	struct crowd crowd;

	for (u64 i = 0, time = 0; i < COUNT; i++, time += g_rand_int_range(random, 0, PERIOD / 2))
		add_sample(run, time, g_rand_int_range(random, 0, 2),
			   i % 7 ? g_rand_int_range(random, 0, 2) : ACCESS_NO_CPU);
	crowd = crowd_with_ticks(run);
	sums = concurrency_find(&crowd, 0, COUNT);
	assert_in_range(sums.nr_parallel, COUNT / 2, COUNT - COUNT / 10);
	window = window_open(&crowd, 0, TRACK_SAMPLES, NULL, COUNT, same_time_reach(PERIOD));
	for (size_t i = 0; i < COUNT; i++)
		assert_int_equal(crowd.ticks.all[i].parallel, window_count(&window, i).all > 0);
	crowd_clear(&crowd);
}

/* Which worker and which scan finds a sample's addresses differs from run to run. */
TEST(samples_of_one_time_have_one_order)
{
	enum {
		COUNT = 3
	};

	for (u32 first = 0; first < COUNT; first++) {
		AUTO(simulation_free) struct simulation *run = simulation_new(COUNT, 1, false);

		for (u32 i = 0; i < COUNT; i++) {
			add_sample(run, PERIOD, 0, 0);
			add_access(run, (first + i) % COUNT, 0, true, 0);
		}
		count_conflicts(run);
		for (u64 i = 0; i < COUNT; i++)
			assert_int_equal(run->ticks.accesses[i].address,
					 ARRAY + i * TIMER_LINE_SIZE);
	}
}

/* Over several batches. Each thread has a busy line, a thin array and lines of its own. */
static struct simulation *simulate_crowd(unsigned int nr_workers)
{
	enum {
		COUNT = 200000,
		THREADS = 16
	};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct simulation *run = simulation_new(COUNT, nr_workers, true);

	for (u64 i = 0, time = 0; i < COUNT; i++, time += g_rand_int_range(random, 0, PERIOD / 4)) {
		u32 thread = g_rand_int_range(random, 0, i / 1000 % 4 ? THREADS : 1);
		u64 lines[] = { thread / 8, 2 + g_rand_int_range(random, 0, 4096), 8192 + i };

		add_sample(run, time, thread, thread);
		for (int left = g_rand_int_range(random, 0, 3); left; left--)
			add_access(run, lines[g_rand_int_range(random, 0, 3)], thread % 8,
				   g_rand_boolean(random), 0);
	}
	return run;
}

TEST(conflicts_are_the_same_on_any_number_of_workers)
{
	AUTO(simulation_free) struct simulation *alone = simulate_crowd(1);
	AUTO(simulation_free) struct simulation *together = simulate_crowd(5);
	const struct ticks *a = &alone->ticks, *b = &together->ticks;

	assert_in_range(count_conflicts(alone), a->count / 4, a->count / 2);
	count_conflicts(together);
	for (size_t i = 0; i < a->count; i++)
		assert_int_equal(a->all[i].steady, b->all[i].steady);
	for (size_t i = 0; i < a->nr_accesses; i++) {
		assert_int_equal(a->accesses[i].conflict, b->accesses[i].conflict);
		assert_int_equal(a->accesses[i].line, b->accesses[i].line);
		if (a->accesses[i].address >= ARRAY + 8192 * TIMER_LINE_SIZE)
			assert_false(a->accesses[i].is_shared);
	}
}

TEST(batches_judge_as_if_all_samples_were_at_hand)
{
	AUTO(simulation_free) struct simulation *batched = simulate_crowd(2);
	AUTO(simulation_free) struct simulation *whole = simulate_crowd(1);
	struct crowd crowd = crowd_with_ticks(whole);
	struct ticks *ticks = &crowd.ticks;
	struct concurrency concurrency = concurrency_find(&crowd, 0, ticks->count);
	struct use_list uses;

	count_conflicts(batched);
	assert_int_equal(batched->timer.nr_parallel, concurrency.nr_parallel);
	for (size_t i = 0; i < ticks->count; i++)
		assert_int_equal(batched->ticks.all[i].marks, ticks->all[i].marks);
	for (size_t i = 0; i < ticks->nr_accesses; i++) {
		ticks->accesses[i].line = batched->ticks.accesses[i].line;
		ticks->accesses[i].is_shared = batched->ticks.accesses[i].is_shared;
	}
	uses = use_list_of(batched->timer.samples);
	use_list_fill(&uses, ticks);
	for (size_t index = 0; index < uses.groups.count; index++) {
		struct group line = use_list_group(&uses, index);
		struct sweep sweep = sweep_open(&crowd, line, 0);

		for (size_t i = 0; i < line.count; i++)
			assert_int_equal(batched->ticks.accesses[line.uses[i].access].coincides,
					 meetings_of(&crowd, &sweep, i).all.now > 0);
		sweep_close(&sweep);
	}
	use_list_clear(&uses);
	crowd_clear(&crowd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(contention_is_found),
		cmocka_unit_test(other_sharing_is_not),
		cmocka_unit_test(conflicts_do_not_outnumber_their_causes),
		cmocka_unit_test(neighbours_are_in_reach_and_elsewhere),
		cmocka_unit_test(a_sample_is_parallel_if_it_has_neighbours),
		cmocka_unit_test(samples_of_one_time_have_one_order),
		cmocka_unit_test(conflicts_are_the_same_on_any_number_of_workers),
		cmocka_unit_test(batches_judge_as_if_all_samples_were_at_hand),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
