#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What our own recorder does beside a program whose threads run at the same time.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"
# shellcheck source=tests/lib-recorder.sh
. "$SOURCE/tests/lib-recorder.sh"
# shellcheck source=tests/lib-live.sh
. "$SOURCE/tests/lib-live.sh"

setup() {
	need_recording
	cc -O2 -g -pthread -D_GNU_SOURCE -o relocate "$SOURCE/tests/recorded/relocate.c"
	build_crowd
}

explain_live() {
	record_together --timer -N "$@"
	c2c explain --json
	seek_finding
}

test_generated_code_is_saved() {
	explain_live -- ./relocate generate "$(run_time 0.3)"
	assert_value '.findings[0] | .verdict, .title' 'false-sharing pair.first, pair.second'
	assert_value '.unseen.unreadable_code < 0.01' true
}

test_code_that_was_moved_keeps_its_names() {
	local how
	for how in mmap mremap; do
		explain_live -- ./relocate $how "$(run_time 0.3)"
		assert_value '.findings[0] | .verdict, .title, .pairs[0].reader' \
			'false-sharing pair.first, pair.second bump'
	done
}

test_the_code_of_a_deleted_program_is_saved() {
	explain_live -- sh -c 'cp relocate doomed; ./doomed stay 0.3; rm doomed'
	assert_value '.findings[0].verdict, .unseen.unreadable_code < 0.01' 'false-sharing true'
}

# Each thread's traps come in one long run, so those of the middle fields never meet the other's.
test_fields_that_all_update_under_one_lock_stay_together() {
	cc -O1 -g -pthread -D_GNU_SOURCE -o ledger "$SOURCE/tests/recorded/ledger.c"
	explain_live -F 4000 -- ./ledger 2
	assert_value '[.findings[].verdict] | unique' '["true-sharing"]'
}

test_watchpoints_can_be_left_out() {
	explain_live --no-watch -- ./relocate stay "$(run_time 0.3)"
	assert_value '.findings[0].verdict' false-sharing
	c2c report --stdio
	assert_lacks out watchpoint
}

test_it_goes_on_without_watchpoints_that_are_taken() {
	cc -o debugger -x c - <<-'END'
		#include <linux/hw_breakpoint.h>
		#include <linux/perf_event.h>
		#include <sys/syscall.h>
		#include <unistd.h>
		int main(int argc, char **argv)
		{
			struct perf_event_attr attr = { PERF_TYPE_BREAKPOINT, sizeof(attr), .inherit = 1,
				.exclude_kernel = 1, .bp_type = HW_BREAKPOINT_W, .bp_addr = 4096, .bp_len = 8 };

			while (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) >= 0)
				continue;
			return execv(argv[1], argv + 1);
		}
	END
	explain_live -- ./debugger ./relocate stay "$(run_time 0.3)"
	assert_value '.findings[0].verdict' false-sharing
	seek assert_contains err 'while recording: recording without watchpoints'
}

test_idle_threads_are_never_watched() {
	need_perf
	explain_live -- ./crowd "$(run_time 0.4)" 2 300
	assert_value '.findings[0].verdict' false-sharing
	perf script -F tid,event | awk '/watchpoint/ { print $1 }' | sort -u >trapped
	seek assert_equal "$(wc -l <trapped)" 2
}

test_short_lived_threads_are_sampled_with_privilege() {
	need_whole_cpus
	explain_live -- ./crowd "$(run_time 0.5)" 2 0 300
	assert_value '.findings[0].verdict' false-sharing
}

# A round takes a few milliseconds, and without the kernel's limits it would take the whole stop.
test_a_recorder_that_is_stopped_or_killed_leaves_the_program_alone() {
	local stop
	record_together --timer -N -- ./crowd 0.1 2
	start_crowd 60 2
	"$PERF_C2C" record --cost -q -N -p "$crowd" &
	for stop in 1 2 3 4; do
		wait_until is_caught_trapping $!
		sleep 0.25
		kill -"$( ((stop < 4)) && echo CONT || echo KILL)" $!
	done
	end_crowd
	((slowest < 125)) || fail "a round took $slowest ms"
	assert_equal "$nr_moved" 0
}

# With huge pages for shared memory, some exist even when it runs alone.
test_pages_that_the_program_never_uses_are_not_read() {
	cc -O2 -g -pthread -o untouched "$SOURCE/tests/recorded/untouched.c"
	./untouched >alone
	record_together --cost -qN -- ./untouched
	assert_same out alone
}

test_cost_gives_each_finding_its_part() {
	explain_live --cost -- "$BUILD/workloads/twice" "$(run_time 1.5)"
	assert_value '[.findings[:2][] | .gain | 1 <= .low and .low <= .estimate and .estimate <= .high]' '[true,true]'
	assert_value '.gain.estimate >= .findings[0].gain.estimate' true
	# On a noisy host the trials may show no gain at all, and then both are 1.
	seek assert_value '.gain.estimate > .findings[0].gain.estimate' true
	c2c explain
	assert_matches out '^   [0-9.]+% of the CPU time; removing it gains [0-9.]+x \([0-9.]+ to [0-9.]+\)$'
}

test_threads_that_spin_for_each_other_get_no_gain() {
	cc -O2 -g -pthread -D_GNU_SOURCE -I"$SOURCE/tests/workloads" -o rally -x c - <<-'END'
		#include "workload.h"
		static atomic_long ball;
		static void hit(int thread)
		{
			for (int spins = 0; spins < 100 * ROUND; spins++)
				if (ball % 2 == thread)
					ball++;
				else
					__builtin_ia32_pause();
		}
		int main(int argc, char **argv) { return run_workload(argc, argv, hit, hit); }
	END
	explain_live --cost -- ./rally "$(run_time 0.6)"
	seek assert_value '.findings[0].gain' null
	assert_contains err "'perf-c2c fix' times the fix itself"
}

test_alloc_names_a_stripped_programs_blocks() {
	cp "$BUILD/workloads/blocks" .
	explain_live --alloc -- ./blocks "$(run_time 0.3)"
	assert_value '.findings[0].fields[0].allocated | .function, .size' 'new_scratch 24'
	strip blocks
	explain_live --alloc -- ./blocks "$(run_time 0.3)"
	assert_value '.findings[0].fields[0] | .key, .allocated.size' 'block(blocks, 24) 24'
	assert_contains out 'Each thread has a block of its own'
}

test_alloc_sees_new_with_each_allocator() {
	local allocator
	for allocator in libc.so.6 libjemalloc.so.2 libtcmalloc_minimal.so.4; do
		explain_live --alloc -- sh -c "LD_PRELOAD=\$LD_PRELOAD:$allocator exec $BUILD/workloads/journal 0.3"
		assert_value '.findings[0].fields[0].allocated | .function, .size' 'main 16'
	done
	c2c_fails 2 '--alloc needs a command' record --alloc -p 1
}

run_tests
