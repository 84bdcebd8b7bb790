/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When the traps of watchpoints make conflicts of a line's stalls. */
#include "tests/unit.h"
#include "util/base/numbering.h"
#include "util/evidence/timer/run.h"

#define LINE (PRIVATE_LINE + 1)
#define NR_STALLS 1000
#define TRAPS_IN_BURST 100
#define TRAP_TIME 3000ULL
#define BURST_TIME 600000ULL
#define BURST_PERIOD (30 * BURST_TIME)

/* Each thread has its own CPU. With two, they write in turns. */
static void add_burst(struct timer_samples *samples, u32 nr_threads)
{
	u64 start = BURST_PERIOD * (samples->bursts->len + 1);
	struct burst burst = { start, start + BURST_TIME, BURST_TIME, .words = 0xf };

	g_array_append_val(samples->bursts, burst);
	for (u32 i = 0; i < TRAPS_IN_BURST; i++) {
		struct trap trap = { .time = start + i * TRAP_TIME,
				     .thread = number_of(&samples->threads, 0, i % nr_threads),
				     .line = LINE,
				     .cpu = (u16)(i % nr_threads),
				     .writes = true };

		g_array_append_val(samples->traps, trap);
	}
}

static void mark_parallel(void *context G_GNUC_UNUSED, struct ticks *ticks)
{
	for (size_t i = 0; i < ticks->count; i++)
		ticks->all[i].parallel = true;
}

static void add_stalls(struct timer_samples *samples)
{
	struct packer packer = { 0 };
	SCOPED_TICKS(ticks);

	ticks_make_room(ticks, NR_STALLS, NR_STALLS, false);
	for (u32 i = 0; i < NR_STALLS; i++)
		ticks_add(ticks, &(struct timer_sample){ .nr_accesses = 1 },
			  &(struct timer_access){ .line = LINE, .blamed = true }, NULL);
	timer_samples_add_packs(samples, ticks_make_packs(ticks, &packer));
	packer_clear(&packer);
	timer_samples_seal(samples);
	timer_samples_visit(samples, mark_parallel, NULL);
}

static void add_conflicts(void *count, struct ticks *ticks)
{
	for (size_t i = 0; i < ticks->nr_accesses; i++)
		*(unsigned int *)count += ticks->accesses[i].conflict;
}

/* Every sample stalls on the line, and none coincides with another. */
static unsigned int count_conflicts(unsigned int nr_trading, unsigned int nr_quiet)
{
	AUTO(timer_samples_free) struct timer_samples *samples = timer_samples_new(1);
	unsigned int count = 0;

	samples->trap_time = 2 * TRAP_TIME;
	g_array_set_size(samples->lines, LINE + 1);
	timer_line(samples, LINE)->trapped = true;
	add_stalls(samples);
	for (unsigned int i = 0; i < nr_trading + nr_quiet; i++)
		add_burst(samples, i < nr_trading ? 2 : 1);
	watched_lines_judge(samples, 4 * (u64)NR_STALLS);
	timer_samples_visit_in_order(samples, add_conflicts, &count);
	return count;
}

static void a_line_that_always_trades_is_contended(G_GNUC_UNUSED void **state)
{
	assert_in_range(count_conflicts(3, 0), NR_STALLS / 10, NR_STALLS);
}

static void a_few_quiet_bursts_do_not_clear_it(G_GNUC_UNUSED void **state)
{
	assert_in_range(count_conflicts(8, 3), NR_STALLS / 20, NR_STALLS);
}

static void trading_only_as_a_turn_passes_is_no_contention(G_GNUC_UNUSED void **state)
{
	assert_int_equal(count_conflicts(3, 30), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_line_that_always_trades_is_contended),
		cmocka_unit_test(a_few_quiet_bursts_do_not_clear_it),
		cmocka_unit_test(trading_only_as_a_turn_passes_is_no_contention),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
