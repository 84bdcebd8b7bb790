#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Machines whose timers land at other distances from a stalled access, or not near it at all.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"
# shellcheck source=tests/lib-timer.sh
. "$SOURCE/tests/lib-timer.sh"
# shellcheck source=tests/lib-recorder.sh
. "$SOURCE/tests/lib-recorder.sh"

readonly CALIBRATION=19
readonly FINDINGS='.conclusive, (.findings[] | .title, .verdict, .strength, (.time_share * 20 | round))'

# Each instruction but `ret` takes 4 bytes. In %rsi and %rdx are pointers to a thread's own memory.
setup() {
	x86_cc -nostdlib -pie -Wl,--build-id,-e,serve -o app -x assembler - <<-'END'
		.macro function name
		.type \name, @function
		.globl \name
		\name:
		.endm
		.macro end name
		ret; .size \name, . - \name
		.endm
		.macro variable name
		.balign 256
		.type \name, @object
		\name: .zero 128
		.size \name, 128
		.endm
		.macro idle count
		.fill \count, 4, 0x00401f0f
		.endm
		function serve                  # two atomics and other accesses, back to back
			mov 8(%rsi), %rax
			lock incq (%rdi)        # +4
			mov 16(%rsi), %rax
			lock incq (%rbx)        # +12
			mov %rax, 8(%rdx)
			mov 24(%rsi), %rax
			idle 3
		end serve
		function spin                   # a loop that is shorter than some skids
		1:	lock incq (%rdi)
			mov 8(%rsi), %rax
			sub $1, %rcx
			jnz 1b
		end spin
		function outer                  # the atomic is just before the return
			call inner
			idle 6
		end outer
		function inner
			lock incq (%rdi)
		end inner
		.bss
		variable hits
		variable misses
	END
}

# calibration SKID...: a line for the generator. The samples are spread evenly over these skids.
calibration() {
	local landed=(0 0 0 0 0 0 0 0) skid
	for skid; do
		landed[skid]=$((120 / $#))
	done
	attachment $CALIBRATION 0 1 300 0 "${landed[@]}" "${landed[@]}"
}

# explain_ticks GAP LINE IP...: two threads are sampled at each IP in turn. Their words of `hits` and
# of `misses` are GAP bytes apart.
explain_ticks() {
	local ips thread
	ips=$(IFS=, && echo "${*:3}")
	for thread in 0 1; do
		echo "sample count=600 task=10/1$thread cpu=$thread time=1000000+250000*turn+$thread*999" \
			"ip=$ips regs=di:hits+$1*$thread,bx:misses+$1*$thread,si:0x10000000+4096*$thread,dx:0x10008000+4096*$thread"
	done | generate perf.data 'event cpu-clock timer' 'clock at=1' 'load 10 app' \
		'mmap 10 0x10000000 0x10000' "$2" -
	c2c explain --json
}

# explain_serve GAP SKID LINE: three quarters of the time go to `hits`, and the rest to `misses`.
explain_serve() {
	local hit="serve+4+4*$2" miss="serve+12+4*$2"
	explain_ticks "$1" "$3" "$hit" "$hit" "$hit" "$miss"
}

test_samples_that_land_zero_to_four_late_give_the_same_findings() {
	local expected skid
	explain_serve 8 1 ''
	assert_value '.conclusive, (.findings[] | .title[:4], .verdict, .time_share)' \
		'true hits false-sharing 0.75 miss false-sharing 0.25'
	expected=$(value "$FINDINGS")
	for skid in 0 1 2 3 4 5; do
		explain_serve 8 $skid "$(calibration $skid)"
		assert_value "$FINDINGS" "$expected"
		explain_serve 64 $skid "$(calibration $skid)"
		assert_value '.conclusive, .findings' 'true []'
	done
	# It takes the calibration.
	explain_serve 8 3 ''
	[[ $(value "$FINDINGS") != "$expected" ]] || fail 'the skid makes no difference'
}

test_late_samples_go_round_a_short_loop() {
	local skid
	for skid in 0 1 2 3 4 5; do
		explain_ticks 8 "$(calibration $skid)" "spin+4*$((skid % 4))"
		assert_value '.findings[] | .verdict, .time_share' 'false-sharing 1'
		explain_ticks 64 "$(calibration $skid)" "spin+4*$((skid % 4))"
		c2c report --stats
		assert_equal "$(statistic 'Locked Load/Store Operations')" 1200
	done
}

test_a_skid_that_varies() {
	explain_ticks 8 "$(calibration 0 1 2 3 4)" serve+{4,8,12,16,20}
	assert_value '.findings[0] | .title[:4], .verdict, .strength' 'hits false-sharing strong'
}

test_samples_that_land_past_a_return_are_no_all_clear() {
	explain_ticks 8 "$(calibration 1)" outer+9
	assert_value '.conclusive, .findings' 'true []'
	explain_ticks 8 "$(calibration 3)" outer+9
	assert_value '.doubt_cause, .findings' 'no-address []'
}

test_a_blind_timer_gives_no_all_clear_but_its_findings_stand() {
	local flat=(4 4 4 4 4 4 4 4)
	explain_serve 64 1 "$(attachment $CALIBRATION 0 1 300 300 "${flat[@]/4/0}" "${flat[@]/4/0}")"
	assert_value '.conclusive, .doubt_cause, .detection_limit' 'false blind-timer null'
	c2c explain
	assert_lacks out 'No contention'
	assert_contains err 'a known contention did not show on the recorded machine: its timer interrupts code only after a branch'

	explain_serve 8 1 "$(attachment $CALIBRATION 0 1 300 4 "${flat[@]}" "${flat[@]}")"
	assert_value '.doubt_cause, .findings[].verdict' 'blind-timer false-sharing false-sharing'
	assert_contains err 'its timer samples do not gather at the accesses that wait'
}

test_a_damaged_calibration_is_ignored() {
	explain_serve 64 1 "$(attachment $CALIBRATION 0 1 300 300)"
	assert_value .conclusive true
}

is_calibrated() {
	c2c record --timer -qN true
	compgen -G '.cache/perf-c2c/calibration-*' >/dev/null
}

test_record_calibrates_once_and_stores_the_result() {
	local file
	need_recording
	unset PERF_C2C_NO_CALIBRATION
	wait_until is_calibrated
	assert_empty err
	# Now it says that all 256 samples fell after the branch.
	file=$(echo .cache/perf-c2c/calibration-*)
	{
		printf '\1\0\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0\1\0\0\0\0\0\0'
		head -c 128 /dev/zero
	} | tee "$file" >planted
	c2c record --timer -qN true
	cmp "$file" planted
	c2c explain --json
	assert_value .doubt_cause blind-timer
}

test_the_calibration_is_over_before_whole_cpus_are_recorded() {
	local recorder
	need_recording
	need_whole_cpus
	env -u PERF_C2C_NO_CALIBRATION "$PERF_C2C" record --timer -qNa sleep 0.1 &
	recorder=$!
	wait $recorder
	c2c profile --stdio --no-children -g none -s tgid,sym
	assert_equal "$(grep -cE " $recorder:.* arch_stall" out || true)" 0
}

run_tests
