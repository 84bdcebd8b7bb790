/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel, and not the recorder, bounds what watchpoints and brakes can do to a thread. */
#include <linux/hw_breakpoint.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/unit.h"
#include "util/record/cost/brake.h"
#include "util/record/recorder/watchpoints.h"

#define MANY 20000
#define EVENT_ID 77

static _Alignas(64) volatile u64 line[8];

static struct perf_event_attr attr = {
	.type = PERF_TYPE_BREAKPOINT,
	.bp_type = HW_BREAKPOINT_RW,
	.bp_len = HW_BREAKPOINT_LEN_8,
	.sample_period = 1,
	.sample_type = PERF_SAMPLE_IDENTIFIER,
	.exclude_kernel = true,
	.exclude_hv = true,
};

struct trap_record {
	struct perf_event_header header;
	u64 id;
};

/* With exclusives, each trap makes the update start again, so it ends only once they are spent. */
#ifdef __aarch64__
__attribute__((target("arch=armv8-a,no-outline-atomics")))
#endif
static void
add_atomically(int word)
{
	__atomic_fetch_add(&line[word], 1, __ATOMIC_SEQ_CST);
}

static size_t count_traps(int word)
{
	struct watchpoints points;
	NATIVE_BYTES(records);

	assert_true(watchpoints_open(&points, attr, 0, (uintptr_t)line, 0xf));
	line[word] = 0; /* it is not armed yet */
	watchpoints_arm(&points);
	for (int i = 0; i < MANY; i++)
		add_atomically(word);
	watchpoints_close(&points, EVENT_ID, &records);
	assert_int_equal(line[word], MANY);
	if (records.size)
		assert_int_equal(((struct trap_record *)records.data)->id, EVENT_ID);
	return records.size / sizeof(struct trap_record);
}

TEST(a_burst_that_nobody_ends_has_few_traps)
{
	assert_int_equal(count_traps(0), MAX_TRAPS);
	assert_int_equal(count_traps(3), MAX_TRAPS);
	assert_int_equal(count_traps(4), 0);
}

TEST(a_burst_takes_the_registers_that_a_debugger_has_left)
{
	struct watchpoints debugger, ours, none;
	NATIVE_BYTES(records);

	assert_true(watchpoints_open(&debugger, attr, 0, (uintptr_t)line, 0x1));
	assert_true(watchpoints_open(&ours, attr, 0, (uintptr_t)line, 0xf0));
	assert_int_equal(ours.words, 0x70);
	assert_false(watchpoints_open(&none, attr, 0, (uintptr_t)line, 0xf));
	watchpoints_close(&ours, EVENT_ID, &records);
	watchpoints_close(&debugger, EVENT_ID, &records);
}

static void step(void)
{
	line[7]++;
}

TEST(a_brake_that_nobody_releases_wears_out)
{
	void (*volatile run)(void) = step;
	int brake = brake_open(0, (uintptr_t)step);

	brake_apply(brake, 100);
	for (int i = 0; i < MANY; i++)
		run();
	assert_int_equal(brake_release(brake), 100);
	assert_int_equal(line[7], MANY);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_burst_that_nobody_ends_has_few_traps),
		cmocka_unit_test(a_burst_takes_the_registers_that_a_debugger_has_left),
		cmocka_unit_test(a_brake_that_nobody_releases_wears_out),
	};
	int fd = brake_open(0, (uintptr_t)step);

	if (fd < 0) {
		puts("ok - breakpoints # SKIP the kernel refuses perf_event_open for breakpoints");
		return 0;
	}
	close(fd);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
