#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Recordings on either side of the thresholds that keep chance from passing for a result.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"
# shellcheck source=tests/lib-timer.sh
. "$SOURCE/tests/lib-timer.sh"

readonly FIRST='sample task=10/10 cpu=0' SECOND='sample task=10/11 cpu=1'
readonly OWN="$FIRST ip=bump+4 regs=di:conf"$'\n'"$SECOND ip=bump+4 regs=di:conf+64"
readonly HEAP=0x10000000 BURST=5 ALONE=7 PROGRESS=8

setup() {
	assemble_app
}

# record LINE...: each of two threads has a sample every 250 microseconds.
record() {
	generate perf.data 'event cpu-clock timer' "${EVENT:-}" 'clock at=1 tick=125000' 'load 10 app' \
		"mmap 10 $HEAP 0x10000000" 'set event=0' "$@"
}

assert_lines() {
	c2c report --stats
	assert_equal "$(statistic 'Total Shared Cache Lines')" "$1"
}

assert_doubt() {
	c2c explain --json
	assert_contains out "\"doubt_cause\": \"$1\""
}

# meet COUNT CODE FIRST SECOND [PAUSE]: so often, the threads are at these addresses at one time.
meet() {
	record "repeat $1" "repeat ${5:-100}" "$OWN" end "$FIRST ip=$2 regs=di:$3" "$SECOND ip=$2 regs=di:$4" end
}

test_a_line_takes_three_meetings() {
	meet 2 bump+4 conf+128 conf+136
	assert_lines 0
	c2c explain --json
	assert_value '[.nearest[].name]' '["conf+0x80"]'
	meet 3 bump+4 conf+128 conf+136
	assert_lines 1
	meet 1 bump+4 conf+128 conf+136
	c2c explain --json
	assert_value .nearest '[]'
}

test_a_pool_of_lines_takes_five() {
	meet 4 bump+4 "$HEAP+64*turn" "$HEAP+64*turn+8"
	assert_lines 0
	meet 5 bump+4 "$HEAP+64*turn" "$HEAP+64*turn+8"
	assert_lines 5
}

test_a_rare_hand_over_is_no_contention() {
	meet 6 both+3 "$HEAP+64*turn" "$HEAP+64*turn" 100
	assert_lines 6
	meet 6 both+3 "$HEAP+64*turn" "$HEAP+64*turn" 1000
	assert_lines 0
}

test_a_few_samples_do_not_show_that_threads_keep_to_their_own_bytes() {
	meet 6 both+3 "$HEAP+64*turn" "$HEAP+64*turn+8" 1000
	assert_lines 0
	meet 30 both+3 "$HEAP+64*turn" "$HEAP+64*turn+8" 1000
	assert_lines 30
}

# hide SAMPLES OTHERS: a third thread's samples show no address, while two more have OTHERS each.
hide() {
	record "repeat $2" "$OWN" end "sample task=10/12 cpu=2 ip=tls+4 count=$1 time=1000000+250000*turn"
}

test_a_busy_thread_that_hides_its_samples_spoils_the_all_clear() {
	hide 200 1000
	assert_doubt no-address
	hide 60 1000
	assert_doubt none
	hide 200 8000
	assert_doubt none
}

test_a_long_serial_phase_does_not_spoil_it() {
	record 'repeat 2500' "$OWN" end "$FIRST ip=bump+4 regs=di:conf count=50000"
	assert_doubt none
	record 'repeat 500' "$OWN" end "$FIRST ip=bump+4 regs=di:conf count=10000"
	assert_doubt not-parallel
}

test_long_sleeps_are_not_taken_for_time_in_the_kernel() {
	record 'repeat 400' "$OWN" "clock skip=$((4 * 250000))" end
	assert_doubt kernel
	record 'repeat 400' "$OWN" "clock skip=$((100 * 250000))" end
	assert_doubt none
}

test_watchpoints_lower_the_detection_limit_once_they_had_time() {
	local EVENT='event watchpoint timer type=5 sample=+addr'
	record 'repeat 200' "$OWN" end
	assert_doubt few-samples
	record 'repeat 250' "$OWN" end
	assert_doubt none
	assert_value '.detection_limit * 500 | round' 20
}

# trade TRAPS: only one thread has samples on a line, but a burst has so many traps of each, in turns.
trade() {
	local EVENT='event watchpoint timer type=5 sample=+addr' trap="event=1 ip=bump+4 count=$1"
	record 'repeat 400' "$OWN" end "$(attachment $BURST 50000000 50020000 0 15)" \
		"$FIRST $trap time=50000001+2000*turn addr=conf regs=di:conf" \
		"$SECOND $trap time=50001001+2000*turn addr=conf+8 regs=di:conf+8"
}

test_one_burst_must_have_many_transfers() {
	trade 4
	assert_lines 0
	trade 8
	assert_lines 1
	trade 20
	c2c explain --json
	assert_value '.findings[0].transfers' 39
	jq '.findings[0].strength = "fair"' out >fair.json
	c2c explain -i fair.json
	assert_matches out 'air evidence: [0-9]+ conflicts?, 39 transfers'
}

# experiment SAMPLES PROGRESS...: `record --cost` took so many samples alone. Each PROGRESS is a
# thread's speed-up in millionths, or 0, and whether it spins. It prints the whole gain, or why not.
experiment() {
	local thread lines=()
	for thread in "${@:2}"; do
		lines+=("$(attachment $PROGRESS 1 100000000 "${thread% *}"{,,} "${thread#* }")")
	done
	record 'repeat 400' "$FIRST ip=bump+4 regs=di:conf" "$SECOND ip=bump+4 regs=di:conf+8" end \
		"$(attachment $ALONE 1000000000 2000000000)" 'clock at=1000000001' \
		"$FIRST ip=bump+4 regs=di:conf count=$1" "${lines[@]}"
	c2c explain
}

test_an_experiment_that_shows_too_little_gives_no_gain() {
	experiment 60 '4000000 0' '4000000 0'
	assert_contains out 'removing it gains'
	experiment 20 '4000000 0' '4000000 0'
	assert_contains err 'too few trials'
	experiment 60 '4000000 0' '0 0' '0 0'
	assert_contains err 'nothing in the program'
	experiment 60 '4000000 0' '0 1'
	assert_contains err 'the threads wait for each other'
	experiment 60 '500000 0' '500000 0'
	assert_contains err 'the threads wait for each other'
}

# shellcheck disable=SC2119 # no lines go before the records
test_the_busiest_bytes_are_shared_with_a_thread_that_often_visits() {
	record_app <<-'END'
		repeat 200
		sample hitm+locked task=10/11 cpu=0 ip=one addr=data count=9
		sample hitm+locked task=10/12 cpu=1 ip=two addr=data,data+8,data+8,data+8
		end
	END
	c2c explain --json
	assert_value '[.findings[0].fields[].shared]' '[true,false]'
}

run_tests
