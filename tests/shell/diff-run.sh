#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# `diff --run`. The commands print a score, so that nothing here depends on the machine's speed.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"

setup() {
	mkdir tmp
}

is_gone() {
	! kill -0 "$1" 2>/dev/null
}

test_the_score_decides_the_check() {
	run 3 "$PERF_C2C" diff --check --run --score 'ops/s' 'echo p99 7 ops/s: 1,250.0' 'echo ops/s: 1000'
	assert_matches out '^  Score +1250 +1000  0.80x \(0.80 to 0.80\)$'
	assert_matches out '^  Wall time +[0-9.]+ m?s +[0-9.]+ m?s  [0-9.]+x \('
	assert_contains out 'Medians of 7 pairs of runs in random order, with 95% confidence intervals.'
	assert_equal "$(tail -n 1 out)" 'Regression: the new build is slower, 0.80x (0.80 to 0.80).'
	c2c diff --check --run --score 'p99 (\S+)' --lower-is-better 'echo p99 1; echo p99 8ms' 'echo p99 2ms'
	assert_contains out 'No regression: the new build is faster, 4.00x (4.00 to 4.00).'
	c2c diff --check --run --score . --tolerance 30 'echo 125' 'echo 100'
	assert_contains out 'No regression: the new build is as fast, 0.80x'
}

test_json() {
	c2c diff --run --json --score '[0-9]+ ops' 'echo run 1: 100 ops' 'echo run 2: 300 ops'
	assert_equal "$(query -c '[.format, .outcome, .speedup.score, .trial.change, .trial.pairs, .trial.after.score]' out)" \
		'[1,"pass",{"estimate":3,"low":3,"high":3},"faster",7,300]'
	assert_equal "$(jq '[.speedup.wall, .speedup.cpu] | all(0 < .low and .low <= .estimate and .estimate <= .high)' out)" true
}

test_each_side_has_a_warm_up_seven_runs_and_a_recording() {
	need_recording
	TMPDIR=$PWD/tmp c2c diff --run --score . 'echo old >>log; echo 1' 'cat; echo new >>log; echo 2' <<<'no input'
	assert_equal "$(sort log | uniq -c | xargs)" '9 new 9 old'
	assert_matches out '^Before  echo old >>log; echo 1: [0-9]+ (timer|hardware) sample'
	assert_matches out '^Contention'
	assert_equal "$(find . -path './tmp/*' -o -name .debug)" ''
}

test_too_few_pairs_are_inconclusive() {
	run 1 "$PERF_C2C" diff --check --run --budget 0.000001 true true
	assert_contains out 'Inconclusive: it takes 7 pairs of runs; raise --budget.'
	c2c diff --check --allow-inconclusive --json --run --budget 0.000001 true true
	assert_equal "$(query -c '[.outcome, .speedup.wall.low, .speedup.wall.high]' out)" '["inconclusive",0,null]'
}

test_a_command_that_fails_is_shown_with_its_output() {
	run 1 "$PERF_C2C" diff --check --run true 'seq 100; printf "\033[2Jno such table" >&2; exit 3'
	assert_empty out
	assert_contains err 'the new command failed with status 3'
	assert_equal "$(tail -n 2 err)" '  | 100'$'\n''  | \x1b[2Jno such table'
	# shellcheck disable=SC2016 # for the command's shell
	run 1 "$PERF_C2C" diff --run 'kill -KILL $$' true
	assert_contains err 'the old command was ended by a signal (Killed)'
	run 1 "$PERF_C2C" diff --run --score ops 'echo ops 1' 'echo nothing'
	assert_contains err "the new command printed no number at 'ops'"
	assert_contains err '  | nothing'
	run 1 "$PERF_C2C" diff --run --score ops 'echo ops 1' 'echo ops 0'
	assert_contains err 'gave the score 0'
	run 1 "$PERF_C2C" diff --run --score ops 'echo ops 900k' 'echo ops 1.2M'
	assert_contains err 'print it in one unit'
}

test_wrong_usage() {
	c2c_fails 2 'takes two commands' diff --run ./old 8 ./new 8
	c2c_fails 2 'need --run' diff --score ops a.data b.data
	c2c_fails 2 '--score: ' diff --run --score '(' true true
	c2c_fails 2 'needs --score' diff --run --lower-is-better true true
}

test_what_a_command_leaves_running_is_ended() {
	local pid
	need_no_emulator 'a process cannot adopt orphans'
	# shellcheck disable=SC2016 # for the command's shell
	c2c diff --run --score . 'setsid sleep 100 & echo $! >>pids; echo 1' 'echo 2'
	while read -r pid; do
		is_gone "$pid"
	done <pids
}

test_an_interrupt_leaves_nothing_behind() {
	local status=0
	need_no_emulator 'a process cannot adopt orphans'
	# shellcheck disable=SC2016 # for the command's shell
	TMPDIR=$PWD/tmp "$PERF_C2C" diff --run true 'setsid sleep 100 & echo $! >pid; wait' >out 2>err &
	wait_until test -s pid
	kill -INT $!
	wait $! || status=$?
	assert_equal $status 130
	is_gone "$(cat pid)"
	assert_equal "$(ls -A tmp)" ''
	assert_empty out
}

run_tests
