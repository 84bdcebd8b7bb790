#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What our own recorder does beside a program whose threads run at the same time.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"
# shellcheck source=tests/lib-live.sh
. "$SOURCE/tests/lib-live.sh"

setup() {
	need_recording
	cc -O2 -g -pthread -D_GNU_SOURCE -o relocate "$SOURCE/tests/recorded/relocate.c"
}

explain_live() {
	record_together --timer -N "$@"
	c2c explain --json
	seek_finding
}

test_generated_code_is_saved() {
	explain_live -- ./relocate generate 0.3
	assert_value '.findings[0] | .verdict, .title' 'false-sharing pair.first, pair.second'
	assert_value '.unseen.unreadable_code < 0.01' true
}

test_code_that_was_moved_keeps_its_names() {
	local how
	for how in mmap mremap; do
		explain_live -- ./relocate $how 0.3
		assert_value '.findings[0] | .verdict, .title, .pairs[0].reader' \
			'false-sharing pair.first, pair.second bump'
	done
}

test_the_code_of_a_deleted_program_is_saved() {
	explain_live -- sh -c 'cp relocate doomed; ./doomed stay 0.3; rm doomed'
	assert_value '.findings[0].verdict, .unseen.unreadable_code < 0.01' 'false-sharing true'
}

test_the_programs_data_is_not_saved() {
	SECRET=sesame$RANDOM$RANDOM
	export SECRET
	explain_live -- ./relocate generate 0.2
	assert_lacks perf.data "$SECRET"
}

# Each thread's traps come in one long run, so those of the middle fields never meet the other's.
test_fields_that_all_update_under_one_lock_stay_together() {
	cc -O1 -g -pthread -D_GNU_SOURCE -o ledger "$SOURCE/tests/recorded/ledger.c"
	explain_live -F 4000 -- ./ledger 2
	assert_value '[.findings[].verdict] | unique' '["true-sharing"]'
}

test_watchpoints_can_be_left_out() {
	explain_live --no-watch -- ./relocate stay 0.3
	assert_value '.findings[0].verdict' false-sharing
	c2c report --stdio
	assert_lacks out watchpoint
}

# The outer recorder has all four debug registers.
test_it_goes_on_without_watchpoints_that_are_taken() {
	explain_live -o outer.data -- "$PERF_C2C" record --timer -N -o perf.data ./relocate stay 0.3
	assert_value '.findings[0].verdict' false-sharing
	assert_contains err 'while recording: recording without watchpoints'
}

test_cost_gives_each_finding_its_part() {
	explain_live --cost -- "$BUILD/workloads/twice" 1.5
	assert_value '[.findings[:2][] | .gain | 1 <= .low and .low <= .estimate and .estimate <= .high]' '[true,true]'
	assert_value '.gain.estimate > .findings[0].gain.estimate' true
	c2c explain
	assert_matches out '^   [0-9.]+% of the CPU time; removing it gains [0-9.]+x \([0-9.]+ to [0-9.]+\)$'
}

test_threads_that_spin_for_each_other_get_no_gain() {
	explain_live --cost -- "$BUILD/workloads/striped" 1
	assert_value '.findings[0].gain' null
	assert_contains err 'on one CPU the threads spin for each other'
}

cpus_of() {
	cat /proc/"$1"/task/*/status | awk '/^Cpus_allowed_list/ { print $2 }' | paste -sd ' '
}

has_cpus() {
	[[ $(cpus_of "$1") =~ ^$2$ ]]
}

# The recorder is stopped, and let go again, until it is caught holding all threads to one CPU.
is_caught_confining() {
	kill -STOP "$1"
	! has_cpus "$2" '([0-9]+) \1 \1' || return 0
	kill -CONT "$1"
	return 1
}

test_threads_get_their_cpus_back_when_the_recorder_is_killed() {
	local program own
	record_together --timer -N -- ./relocate stay 0.1
	./relocate stay 60 &
	program=$!
	# shellcheck disable=SC2064 # this process
	trap "kill $program" EXIT
	wait_until has_cpus $program '[^ ]+ [0-9]+ [0-9]+'
	own=$(cpus_of $program)
	"$PERF_C2C" record --cost -q -N -p $program &
	wait_until is_caught_confining $! $program
	kill -KILL $!
	wait_until has_cpus $program "$own"
}

test_alloc_names_a_stripped_programs_blocks() {
	cp "$BUILD/workloads/blocks" .
	explain_live --alloc -- ./blocks 0.3
	assert_value '.findings[0].fields[0].allocated | .function, .size' 'new_scratch 24'
	strip blocks
	explain_live --alloc -- ./blocks 0.3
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
