#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What a run without findings says of itself: what it could not see, and what it would have found.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"
# shellcheck source=tests/lib-timer.sh
. "$SOURCE/tests/lib-timer.sh"

readonly FIRST='sample task=10/10 cpu=0' SECOND='sample task=10/11 cpu=1'
readonly OWN=("$FIRST ip=bump+4 regs=di:conf" "$SECOND ip=bump+4 regs=di:conf+64")

setup() {
	assemble_app
}

# explain_timer LINE...: the lines give the samples of two threads that run side by side.
explain_timer() {
	generate perf.data "event cpu-clock timer ${EVENT:-}" 'load 10 app' 'clock tick=125000' "$@"
	c2c explain --json
}

# plant SHARE SEED: each thread has this share of its samples on a line of both, at random times.
plant() {
	awk -v share="$1" -v seed="$2" 'BEGIN {
		srand(seed)
		for (i = 0; i < 8000; i++)
			printf "sample task=10/%d cpu=%d ip=bump+4 regs=di:conf+%d\n", 10 + i % 2, i % 2,
				rand() < share ? 128 + 8 * (i % 2) : 64 * (i % 2)
	}' | explain_timer -
}

test_contention_at_twice_the_detection_limit_is_found() {
	local limit seed
	plant 0 1
	assert_value '.conclusive, .findings, (.detection_limit | . > 0.02 and . < 0.05)' 'true [] true'
	limit=$(value '2 * .detection_limit')
	for seed in {1..10}; do
		plant "$limit" "$seed"
		assert_value '.findings[].verdict' false-sharing
	done
}

# with_user_time MILLISECONDS LINE...: the samples stand for 200 ms of that time.
with_user_time() {
	local cpu_time=1
	explain_timer 'repeat 400' "${OWN[@]}" end "$(attachment $cpu_time 0 $(($1 * 1000000)) 0)" "${@:2}"
}

test_time_that_the_timer_missed_is_no_all_clear() {
	with_user_time 500
	assert_value .conclusive true
	with_user_time 1000
	assert_value .doubt_cause few-samples
	assert_contains err 'the samples cover only 20% of the time in user code; the program may have moved'
	with_user_time 1000 'clock tick=1000' 'repeat 2000' 'fork 10/100+turn 10' 'exit 10/100+turn' end
	assert_contains err '2000 threads ended before their first timer sample (0.25 ms); record as root'
}

test_the_lines_that_came_nearest_are_named() {
	explain_timer 'repeat 20' 'repeat 25' "${OWN[@]}" end "$FIRST ip=bump+4 regs=di:conf+128" \
		"${OWN[1]}" 'repeat 25' "${OWN[@]}" end "${OWN[0]}" "$SECOND ip=bump+4 regs=di:conf+136" end
	assert_value '.findings, .nearest[].name, (.nearest[0].time_share * 1000 | round)' '[] conf+0x80 19'
	c2c explain
	assert_same out <<-'END'
		No contention in 2080 timer samples.
		A line with 7.8% of the CPU time would have shown. The kernel was not sampled.
		The shared lines that came nearest: conf+0x80 (1.9%).
	END
}

test_samples_without_an_address_are_unseen() {
	explain_timer 'repeat 500' "$FIRST ip=tls+4" "$SECOND ip=peek+7" end
	assert_value '.conclusive, .doubt_cause, .unseen.no_address' 'false no-address 0.5'
	explain_timer 'repeat 100' "$FIRST ip=tls+4" "${OWN[1]}" 'repeat 4' "${OWN[@]}" end end
	assert_value '.conclusive, .unseen.no_address' 'true 0.1'
}

# 0x40 is the zero flag.
test_the_flags_tell_whether_a_branch_skipped_an_access() {
	local join="$SECOND ip=skip+5 regs=di:conf+8"
	explain_timer 'repeat 500' "${OWN[0]}" "$join,flags:0x202" end
	assert_value '.findings[].verdict' false-sharing
	explain_timer 'repeat 500' "${OWN[0]}" "$join,flags:0x242" end
	assert_value '.findings, .conclusive, .unseen.no_address' '[] true 0'
}

test_time_in_the_kernel_is_unseen_and_its_functions_are_named() {
	EVENT=flags=sample-id-all explain_timer 'kernel fget fput fdget' 'repeat 400' "${OWN[@]}" "${OWN[@]}" \
		"$FIRST ip=fget count=10" "$SECOND ip=fput count=5" "$SECOND ip=fdget" end
	assert_value '.conclusive, .doubt_cause, .unseen.kernel' 'false kernel 0.8'
	assert_contains err 'most of the CPU time is in the kernel (fget 50%, fput 25%), where'
	assert_lacks err 'hardly ran'
}

test_lost_samples_are_unseen() {
	explain_timer 'repeat 500' "${OWN[@]}" end 'lost 1000'
	assert_value '.conclusive, .doubt_cause, .unseen.lost' 'false lost 0.5'
}

test_throttling_is_reported() {
	explain_timer 'repeat 500' "${OWN[@]}" end 'record 5 u64:1,u64:1,u64:1 count=3'
	assert_contains err 'the kernel throttled sampling 3 times'
}

# quiet_machine OPTIONS: loads that all hit their own cache.
quiet_machine() {
	generate perf.data "machine $1" 'sample l1 addr=0x1000 task=10/10,10/11 cpu=0,1 count=5000'
	c2c explain --json
}

test_hardware_that_cannot_show_contention_gives_no_all_clear() {
	local model
	for model in 0 1 15 32 33 80 95; do
		quiet_machine "cpuid=AuthenticAMD,25,$model,1 release=6.8.0"
		assert_value '.conclusive, .doubt_cause' 'false blind-hardware'
	done
	assert_contains err "AMD Zen 3 does not report loads that hit a line modified by another core; record with 'perf-c2c record --timer'"
	run 1 "$PERF_C2C" diff --check perf.data perf.data
	for model in 25,17 25,31 25,96 23,49 26,2; do
		quiet_machine "cpuid=AuthenticAMD,$model,1 release=6.1.0-18-amd64"
		assert_value .conclusive true
	done
	c2c diff --check perf.data perf.data
	quiet_machine 'cpuid=AuthenticAMD,25,17,1 release=5.14.0-427.el9'
	assert_value .conclusive true
	generate perf.data 'machine cpuid=AuthenticAMD,25,17,1 release=5.15.0-91-generic' 'sample 0 count=50'
	c2c explain --json
	assert_contains err 'before Linux 6.1'
	assert_value .doubt_cause blind-hardware
}

run_tests
