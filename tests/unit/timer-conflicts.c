/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which patterns of visits count as contention. Each is simulated with several seeds. */
#include "util/samples/timer/conflicts.h"

#include "tests/unit.h"

#define PERIOD 250000
#define NR_TICKS 4000
#define NR_SEEDS 5

/* Two threads, each sampled once a period, visit random lines of an array. */
struct pattern {
	const char *name;
	int nr_lines;
	int one_in;	 /* of this many samples, one is a visit; 0 for all */
	int turn;	 /* periods after which the other thread has the array; 0 for never */
	int half;	 /* periods after which the threads swap halves of it; 0 for never */
	int nr_readers;	 /* threads that do not write */
	bool same_bytes; /* both use any word of a line, not a word each */
	bool locked, one_cpu, own_memory;
	int least, most; /* percent of the visits that are conflicts */
};

static struct visit make_visit(const struct pattern *pattern, GRand *random, u32 thread, int tick)
{
	u64 line = g_rand_int_range(random, 0, pattern->nr_lines);
	u32 word = pattern->same_bytes ? (u32)g_rand_int_range(random, 0, 8) : thread;

	if (pattern->half)
		line = line / 2 * 2 + (tick / pattern->half + thread) % 2;
	return (struct visit){
		.moment = { .time = (u64)tick * PERIOD + thread * PERIOD / 3,
			    .thread = thread,
			    .cpu = pattern->one_cpu ? 0 : thread,
			    .writes = (int)thread >= pattern->nr_readers },
		.line = { line, pattern->own_memory ? thread : 0 },
		.code = thread,
		.bytes = UINT64_C(0xff) << 8 * word,
		.locked = pattern->locked,
		.company = { 1.0F / AROUND, !pattern->one_cpu, !pattern->one_cpu },
	};
}

static double percent_in_conflict(const struct pattern *pattern, u32 seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autofree struct visit *all = g_new(struct visit, 2 * NR_TICKS);
	AUTO(partners_free) struct partners *partners = partners_new(2, 2);
	struct visits visits = { all, 0, 2, partners, PERIOD, 2 * (u64)NR_TICKS };
	size_t nr_conflicts = 0;

	for (int i = 0; i < 2 * NR_TICKS; i++) {
		int thread = i % 2, tick = i / 2;

		if ((!pattern->turn || tick / pattern->turn % 2 == thread) &&
		    (!pattern->one_in || !g_rand_int_range(random, 0, pattern->one_in)))
			all[visits.count++] = make_visit(pattern, random, thread, tick);
	}
	visits_find_conflicts(&visits);
	for (size_t i = 0; i < visits.count; i++)
		nr_conflicts += all[i].conflict;
	return 100.0 * (double)nr_conflicts / (double)visits.count;
}

static void check(const struct pattern *patterns, size_t count)
{
	for (size_t i = 0; i < count * NR_SEEDS; i++) {
		const struct pattern *pattern = &patterns[i / NR_SEEDS];
		double percent = percent_in_conflict(pattern, i % NR_SEEDS);

		if (percent < pattern->least || percent > pattern->most)
			fail_msg("%s, seed %zu: %.1f%%", pattern->name, i % NR_SEEDS, percent);
	}
}

TEST(contention_is_found)
{
	static const struct pattern patterns[] = {
		{ "two writers", 1, .least = 100, .most = 100 },
		{ "a reader and a writer", 1, .nr_readers = 1, .least = 100, .most = 100 },
		{ "a tenth of the time", 1, .one_in = 10, .least = 5, .most = 15 },
		{ "a few lines", 8, .least = 10, .most = 15 },
		{ "a small array", 256, .least = 99, .most = 100 },
		{ "an array", 1024, .nr_readers = 1, .least = 95, .most = 100 },
		{ "a large array", 4096, .least = 55, .most = 70 },
		{ "atomic bins", 1024, .same_bytes = true, .locked = true, .least = 95,
		  .most = 100 },
		{ "a short queue", 100, .same_bytes = true, .nr_readers = 1, .least = 50,
		  .most = 100 },
	};

	check(patterns, G_N_ELEMENTS(patterns));
}

TEST(other_sharing_is_not)
{
	static const struct pattern patterns[] = {
		{ "two readers", 1, .nr_readers = 2 },
		{ "one CPU", 1, .one_cpu = true },
		{ "two processes", 1, .own_memory = true },
		{ "long turns", 1, .turn = NR_TICKS / 2 },
		{ "short turns", 1, .turn = 3 },
		{ "turns on an array", 1024, .turn = 20 },
		{ "turns on a large array", 8192, .turn = 20 },
		{ "turns on atomic bins", 1024, .turn = 20, .same_bytes = true, .locked = true },
		{ "swapping halves", 256, .half = 10 },
		{ "handing over buffers", 4096, .same_bytes = true, .nr_readers = 1 },
	};

	check(patterns, G_N_ELEMENTS(patterns));
}

TEST(partners_are_in_reach_and_elsewhere)
{
	static const struct moment moments[] = {
		{ 0, 0, 0, true },   { 10, 1, 1, false },  { 11, 2, 2, false },
		{ 100, 0, 0, true }, { 101, 0, 1, true },  { 200, 0, 0, true },
		{ 201, 1, 0, true }, { 300, 1, 1, false }, { 300, 2, 2, false },
	};
	static const u32 expected[] = { 1, 1, 0, 0, 0, 0, 0, 0, 0 };
	AUTO(partners_free) struct partners *partners = partners_new(3, 3);
	u32 counts[G_N_ELEMENTS(moments)];

	for (int round = 0; round < 2; round++) {
		partners_count(partners, moments, G_N_ELEMENTS(moments), 10, counts);
		assert_memory_equal(counts, expected, sizeof(expected));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(contention_is_found),
		cmocka_unit_test(other_sharing_is_not),
		cmocka_unit_test(partners_are_in_reach_and_elsewhere),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
