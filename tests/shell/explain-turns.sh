#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Tasks that change threads between two ticks of the timer look contended. Traps show if they are.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"
# shellcheck source=tests/lib-timer.sh
. "$SOURCE/tests/lib-timer.sh"

readonly MILLISECOND=1000000 BURST=5
readonly FIRST='task=10/10 cpu=0' SECOND='task=10/11 cpu=1'

setup() {
	assemble_app
}

# ticks OFFSETS: for 200 ms, each offset in turn is updated by one thread, and at once by the other.
ticks() {
	local addresses=conf+${1//,/,conf+}
	printf '%s\n' 'event cpu-clock timer' 'event watchpoint timer type=5 sample=+addr' 'clock at=1' \
		'load 10 app' 'set ip=bump+4' 'repeat 800' "let address $addresses" \
		"sample event=0 $FIRST time=$MILLISECOND+250000*turn regs=di:address" \
		"sample event=0 $SECOND time=$MILLISECOND+250000*turn+100000 regs=di:address" end
}

# burst NUMBER THREAD OFFSET [THREAD OFFSET DELAY]: TRAPS (20) of each thread, 5 microseconds apart.
# WORDS is the mask of the watched words, and PARTIAL=1 says that some threads were not watched.
burst() {
	local start=$((10 * $1 * MILLISECOND))
	attachment $BURST $start $((start + 400000)) 0 "${WORDS:-15}" 400000 "${PARTIAL:-0}"
	echo "sample event=1 $2 count=${TRAPS:-20} time=$start+1+5000*turn addr=conf+$3 regs=di:conf+$3"
	[[ ! ${4:-} ]] ||
		echo "sample event=1 $4 count=${TRAPS:-20} time=$start+$6+5000*turn addr=conf+$5 regs=di:conf+$5"
}

# quiet_bursts OFFSET...: one for each, of the two threads in turn.
quiet_bursts() {
	local threads=("$FIRST" "$SECOND") i
	for ((i = 1; i <= $#; i++)); do
		burst $i "${threads[i % 2]}" "${!i}"
	done
}

# assert_lines COUNT: so many lines of the recording on standard input are contended.
assert_lines() {
	generate perf.data
	c2c report --stats
	assert_equal "$(statistic 'Total Shared Cache Lines')" "$1"
}

test_quiet_bursts_clear_a_job_that_changes_threads() {
	cat <(ticks 0) <(quiet_bursts 0 0 0 0 0) | assert_lines 0
	c2c explain --json
	assert_value .conclusive true
}

test_too_few_quiet_bursts_leave_it_open() {
	local bursts
	for bursts in 0 '0 0 0' '0 64'; do
		# shellcheck disable=SC2086 # a list
		cat <(ticks 0,64) <(quiet_bursts $bursts) | assert_lines 0
		c2c explain --json
		assert_value '.doubt_cause, .detection_limit' 'few-samples null'
		assert_contains err ' samples are on lines that threads either contend for or use in quick turns'
	done
	cat <(ticks 0,64) <(quiet_bursts 0 64) <(burst 9 "$FIRST" 0 "$SECOND" 0 2500) | assert_lines 2
	# No job explains threads that keep to their own bytes.
	cat <(ticks 0 | sed '/10\/11/s/$/+8/') <(quiet_bursts 0 0 0) | assert_lines 1
}

# So short a run predicts too few coincidences for their lack to prove anything.
test_jobs_on_which_threads_dwell_are_no_array() {
	local i start
	for i in {0..11}; do
		start=$((MILLISECOND + i * 2 * 250000))
		echo "sample $FIRST count=2 time=$start+250000*turn regs=di:0x10000000+64*$i"
		echo "sample $SECOND count=2 time=$start+250000*turn+100000 regs=di:0x10000000+64*$(((i + 6) % 12))"
	done >samples
	printf '%s\n' 'event cpu-clock timer' 'clock at=1' 'load 10 app' 'mmap 10 0x10000000 4096' 'set ip=bump+4' |
		cat - samples | assert_lines 0
}

# swapped_jobs TURN DRIFT [COUNT]: the threads swap two jobs every TURN nanoseconds. The second one's timer
# starts 3 microseconds late, and loses DRIFT nanoseconds in each period.
swapped_jobs() {
	local i first second
	printf '%s\n' 'event cpu-clock timer' 'clock at=1' 'load 10 app' 'set ip=bump+4'
	for ((i = 0; i < ${3:-800}; i++)); do
		first=$((MILLISECOND + 250000 * i)) second=$((MILLISECOND + 3000 + (250000 + $2) * i))
		echo "sample $FIRST time=$first regs=di:conf+64*$((first / $1 % 2))"
		echo "sample $SECOND time=$second regs=di:conf+64*$((1 - second / $1 % 2))"
	done
}

test_gaps_between_samples_clear_short_turns_without_traps() {
	swapped_jobs 230000 700 | assert_lines 0
	swapped_jobs 90000 700 | assert_lines 0
	swapped_jobs 230000 0 | assert_lines 0
	# The line now changes hands within the gap of close samples.
	swapped_jobs 7001 700 | assert_lines 2
	swapped_jobs 1301 0 | assert_lines 2
}

test_a_few_gaps_clear_nothing() {
	swapped_jobs 230000 1000 200 | assert_lines 2
	swapped_jobs 230000 400 200 | assert_lines 0
}

test_turns_of_under_three_times_the_gap_between_close_samples_are_cleared() {
	swapped_jobs 59000 700 4000 | assert_lines 0
}

# As with short phases between barriers: each burst catches only the thread that the recorder held up.
test_quiet_bursts_do_not_clear_threads_that_meet_on_their_own_bytes() {
	local close='s/+100000 /+5000 /'
	cat <(ticks 0 | sed "$close"'; /10\/11/s/$/+8/') <(quiet_bursts 0 8 0 8 0 8) | assert_lines 1
	cat <(ticks 0 | sed "$close") <(quiet_bursts 0 0 0 0 0 0) | assert_lines 0
}

test_one_trading_burst_outweighs_them() {
	cat <(ticks 0) <(quiet_bursts 0 0 0 0 0 0) <(burst 9 "$FIRST" 0 "$SECOND" 0 2500) | assert_lines 1
}

test_bursts_that_could_not_see_contention_clear_nothing() {
	local i
	cat <(ticks 0) <(PARTIAL=1 quiet_bursts 0 0 0 0 0 0) | assert_lines 1
	cat <(ticks 56) <(quiet_bursts 0 0 0 0 0 0) | assert_lines 1
	cat <(ticks 0) <(for i in {1..8}; do burst "$i" "$FIRST" 0; done) | assert_lines 1
	# These come after the samples that coincide.
	cat <(ticks 0) <(for i in 30 32 34 36; do
		burst $i "$FIRST" 0
		burst $((i + 1)) "$SECOND" 0
	done) | assert_lines 1
}

test_a_burst_that_sees_a_turn_pass_needs_no_samples_around_it() {
	local i
	cat <(ticks 0) <(for i in {30..34}; do burst "$i" "$FIRST" 0 "$SECOND" 0 200000; done) | assert_lines 0
}

test_a_short_turn_is_a_hand_over() {
	local i
	cat <(ticks 0) <(for i in {30..34}; do TRAPS=4 burst "$i" "$FIRST" 0 "$SECOND" 0 200000; done) | assert_lines 1
}

test_the_bursts_on_some_jobs_speak_for_all() {
	cat <(ticks 0,64,128) <(quiet_bursts 0 0 0 64 64 64) | assert_lines 0
	# Once the same code is seen to contend, a line that was not watched is not cleared.
	cat <(ticks 0,64,128,192) <(quiet_bursts 0 0 0 64 64 64) <(burst 9 "$FIRST" 128 "$SECOND" 128 2500) |
		assert_lines 2
}

test_elements_that_no_trap_covers_are_judged_as_those_that_one_does() {
	cat <(ticks 0,8,40,48,64,72) <(burst 1 "$FIRST" 0 "$SECOND" 8 2500) <(burst 2 "$FIRST" 8 "$SECOND" 0 2500) |
		generate perf.data
	assert_verdicts false-sharing
	cat <(ticks 0,8,40,48) <(burst 1 "$FIRST" 0 "$SECOND" 0 2500) <(burst 2 "$FIRST" 8 "$SECOND" 8 2500) |
		generate perf.data
	assert_verdicts mixed
}

run_tests
