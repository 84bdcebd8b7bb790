#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The means by which the other tests decide to skip: a fault in them would hide every other fault.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-live.sh
. "$SOURCE/tests/lib-live.sh"

# run_sample STATUS [VARIABLE=VALUE...]: runs the cases on standard input through a copy of tests/run.
run_sample() {
	mkdir -p tests/shell
	cp "$SOURCE"/tests/{run,lib*.sh} tests/
	# shellcheck disable=SC2016 # for that test's shell
	printf '%s\n' '. "$SOURCE/tests/lib.sh"' '. "$SOURCE/tests/lib-live.sh"' "$(cat)" run_tests \
		>tests/shell/sample.sh
	run "$1" env -u EXPECTED_SKIPS "${@:2}" tests/run
}

test_ci_fails_on_a_skip_that_it_does_not_expect() {
	local cases='test_busy() { skip "no two CPUs were free"; }; test_tool() { need no-such-tool; }'
	run_sample 0 <<<"$cases"
	assert_contains out '0 passed, 0 failed, 2 skipped'
	run_sample 1 EXPECTED_SKIPS="$SOURCE/.ci/expected-skips" <<<"$cases"
	assert_contains out 'not ok - tool: skipped unexpectedly: needs no-such-tool'
	assert_contains out '0 passed, 1 failed, 1 skipped'
}

test_a_failure_of_record_is_no_skip() {
	need_recording
	run_sample 1 PERF_C2C=/bin/false <<<'test_live() { need_recording; record_together -- true; }'
	assert_contains out '0 passed, 1 failed'
}

# Each check counts its tries in a file, and holds from the second on.
test_only_a_search_is_tried_again() {
	run_sample 1 TRIES="$PWD" <<-'END'
		count_ticks() { echo 0 0; }
		holds_at_last() { echo >>"$TRIES/$1"; (($(wc -l <"$TRIES/$1") > 1)); }
		test_search() { seek holds_at_last search; }
		test_alarm() { seek true; holds_at_last alarm; }
		test_vain() { echo >>"$TRIES/vain"; seek false; }
	END
	assert_contains out '1 passed, 2 failed'
	assert_contains out 'not ok - alarm'
	assert_equal "$(wc -l <search) $(wc -l <alarm) $(wc -l <vain)" '2 1 3'
}

# Others have a fifth of this machine.
test_a_busy_machine_excuses_only_a_search() {
	run_sample 1 <<-'END'
		count_ticks() { echo >>clock; echo $((100 * $(wc -l <clock))) $((20 * $(wc -l <clock))); }
		test_alarm() { seek true; false; }
		test_vain() { seek false; }
	END
	assert_contains out 'not ok - alarm'
	assert_contains out '0 passed, 1 failed, 1 skipped'
}

test_the_time_of_its_own_cases_is_not_taken() {
	mkdir -p proc/$$
	echo 'cpu  500 20 100 300 40 3 7 30 0 0' >proc/stat
	echo "$$ (bash) S 1 1 1 0 -1 0 0 0 0 0 1 2 400 50 20 0" >proc/$$/stat
	assert_equal "$(count_ticks proc)" '1000 200'
}

test_record_is_refused_only_where_the_probe_is() {
	need_decoded_cpu
	need_perf
	local status=0
	"$BUILD/tests/machine/may-sample" || status=$?
	# perf itself may have been given capabilities.
	((status == 0)) || [[ ! $(getcap "$(command -v perf)") ]] || skip 'perf has capabilities'
	run $status "$PERF_C2C" record --timer true
}

test_a_contended_program_on_one_cpu_is_skipped() {
	need_recording
	local cpu
	cpu=$(awk -F '[\t,-]' '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
	run_sample 0 <<<"test_pinned() {
		record_together --timer -N -- taskset -c $cpu '$BUILD/workloads/atomics' 0.05
	}"
	assert_contains out 'SKIP no two CPUs were free: the threads ran together for 0% of the time'
}

test_cpu_time_beyond_the_wall_time_was_spent_together() {
	assert_equal "$(percent_together <(echo 200000 380000))" 90
	assert_equal "$(percent_together <(echo 200000 150000))" 0
}

test_the_cpu_time_includes_child_processes() {
	local wall cpu
	# The kernel ends the loop after a second of CPU time, however busy the machine is.
	run 3 "$BUILD/tests/machine/run-timed" run.times \
		bash -c '(ulimit -c 0 -t 1; while :; do :; done); exit 3'
	read -r wall cpu <run.times
	((cpu >= 500000 && wall >= 500000)) || fail "wall time $wall, CPU time $cpu"
}

run_tests
