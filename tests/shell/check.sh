#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# `check` on this machine, and on made-up ones with a stand-in for perf.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-live.sh
. "$SOURCE/tests/lib-live.sh"

setup() {
	mkdir bin sys tmp
	# It records by copying hardware.data, and fails without that.
	cat >bin/perf <<-'END'
		#!/bin/sh
		[ "$1" != version ] || echo perf version 9.9
		while [ $# -gt 1 ] && [ "$1" != -o ]; do shift; done
		[ "$1" != -o ] || [ "$2" = - ] || cp "$HOME/hardware.data" "$2"
	END
	chmod +x bin/perf
}

# Sets `status`, and leaves the output in `out` as one line.
check() {
	status=0
	PERF_CPUID=none SYSFS_PATH=$PWD/sys PATH=$PWD/bin:$PATH TMPDIR=$PWD/tmp \
		"$PERF_C2C" check >sheet 2>err || status=$?
	squeeze sheet | paste -sd ' ' | tr -s ' ' >out
	assert_empty err
	assert_equal "$(ls tmp)" ''
	assert_equal "$(awk 'length > 80' sheet)" ''
}

need_two_cpus() {
	need_recording
	(($(nproc) > 1)) || skip 'no two CPUs were free: there is only one'
}

with_intel_pmu() {
	local pmu=sys/bus/event_source/devices/cpu
	need_two_cpus
	mkdir -p $pmu/events
	touch $pmu/events/mem-{loads,stores}
}

# hardware_recording SOURCE: one thread's loads come from there, and the other stores beside them.
hardware_recording() {
	generate hardware.data 'program app reader writer conf:64' 'load 10 app' 'fork 10/11 10' 'repeat 200' \
		"sample $1 task=10/10 cpu=0 ip=reader addr=conf" \
		'sample store task=10/11 cpu=1 ip=writer addr=conf+8' end
}

test_the_timer_finds_the_known_false_sharing() {
	need_two_cpus
	check
	assert_contains out 'perf 9.9 System'
	assert_contains out 'Your programs yes'
	assert_contains out 'Memory samples no: this machine offers no memory sampling Timer samples yes'
	assert_lacks out 'can miss any contention'
	if ((status)); then
		record_together -N -- "$PERF_C2C" check --contend 0.3
		seek fail 'two CPUs are free, and it failed:' "$(cat sheet)"
	fi
	assert_matches out 'An atomic (skid [0-7]; )?samples at 0 to 7:( [0-9]+){8} A load'
	assert_contains out 'Timer samples found: false sharing'
	assert_contains out 'perf-c2c finds contention here, with timer samples.'
}

test_hardware_that_finds_it() {
	with_intel_pmu
	hardware_recording hitm
	check
	assert_contains out 'Memory samples yes, through perf'
	assert_contains out 'Memory samples found: false sharing, strong evidence; 200 of 400 samples'
	assert_contains out 'perf-c2c finds contention here, with memory samples.'
	assert_equal $status 0
}

test_hardware_that_misses_it() {
	with_intel_pmu
	hardware_recording l1
	check
	assert_contains out 'Memory samples not found in 400 samples'
	assert_equal $status 1
	if grep -q 'Timer samples found' out; then
		assert_contains out 'Record with --timer here.'
	else
		assert_contains out 'The known false sharing was not found'
	fi
}

test_a_perf_that_fails_is_quoted() {
	with_intel_pmu
	check
	assert_matches out 'Memory samples failed: .* failed with status 1 cp: '
	assert_equal $status 1
}

test_one_cpu_is_too_few() {
	need_recording
	taskset -cp "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" $BASHPID >/dev/null
	check
	assert_contains out 'Contention takes two CPUs, and only one is usable.'
	assert_equal $status 1
	c2c_fails 1 'contention takes two CPUs' check --contend 1
}

test_wrong_usage() {
	c2c_fails 2 'at most 3600 seconds' check --contend 1e9
	c2c_fails 2 now check now
}

run_tests
