#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# `explain` on generated timer samples.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"
# shellcheck source=tests/lib-timer.sh
. "$SOURCE/tests/lib-timer.sh"

setup() {
	assemble_app
}

# read_beside COUNT WRITER: one thread reads conf while another is sampled with these options.
read_beside() {
	generate perf.data 'event cpu-clock timer' 'load 10 app' 'clock tick=125000' "repeat $1" \
		'sample task=10/10 cpu=0 ip=peek+7' "sample task=10/11 cpu=1 $2" end
}

test_conflicts_rank_by_their_number() {
	read_beside 300 'ip=bump+4 regs=di:conf+8'
	assert_verdicts false-sharing
	assert_value '.evidence, .ranked_by, .conclusive, .samples, .parallel, .period,
		(.findings[0] | .contended, .latency, .pairs)' \
		'timer samples true 600 600 250000 600 0 [{"reader":"peek","writer":"bump","contended":600}]'
	c2c explain
	assert_contains out '100% of the CPU time; strong evidence: 600 conflicts, 2 threads'
}

test_the_size_of_an_access_decides() {
	read_beside 300 'ip=bump+4 regs=di:conf+4'
	assert_verdicts true-sharing
}

test_a_short_run_is_inconclusive() {
	read_beside 20 'ip=bump+4 regs=di:conf+64'
	assert_verdicts ''
	assert_value '.conclusive, .doubt == .notes[-1]' 'false true'
	assert_contains err "$(value .doubt)"
}

test_a_sample_counts_once_for_the_line_that_it_waited_for() {
	generate perf.data 'event cpu-clock timer' 'load 10 app' 'clock tick=125000' 'repeat 600' \
		'set ip=both+3,both+3,both+3,both+6,both+6,both+9' \
		'sample task=10/10 cpu=0 regs=di:conf,si:conf+64,dx:conf+128' \
		'sample task=10/11 cpu=1 regs=di:conf+8,si:conf+72,dx:conf+136' end
	c2c report --json
	assert_value '.lines[].counts.conflicts' '600 400 200'
	c2c explain --json
	assert_value '.contended, .samples' '1200 1200'
	c2c diff perf.data perf.data
	assert_contains out '100.00%'
}

test_the_cost_comes_first() {
	read_beside 600 'ip=bump+4,tls+4,tls+4,tls+4 regs=di:conf+8'
	mv perf.data before.data
	c2c explain -i before.data --json
	assert_value '.cpu_time, .time_share, (.findings[0] | .time_share, .share, .gain, .worth)' \
		'0.3 0.625 0.625 1 null unclear'
	c2c explain -i before.data
	assert_matches <(head -n 1 out) '^6[23]% of the CPU time is spent on contended lines'
	read_beside 300 'ip=bump+4 regs=di:conf+64'
	c2c diff before.data perf.data
	assert_equal "$(head -n 1 out)" 'CPU time went from 0.30 s to 0.15 s (-50%),'
	assert_matches out "^and contention's share of it from 6[23]% to none.$"
}

# Two threads spend all their time on two lines, and are eight times as fast alone.
test_findings_that_hide_each_others_gain_get_one_for_both() {
	local start alone=7 progress=8 second=1000000000
	{
		printf '%s\n' 'event cpu-clock timer' 'load 10 app' 'clock tick=125000' \
			'repeat 400' 'sample task=10/10 cpu=0 ip=bump+4 regs=di:conf' \
			'sample task=10/11 cpu=1 ip=bump+4 regs=di:conf+8' \
			'sample task=10/10 cpu=0 ip=both+3 regs=di:conf+64' \
			'sample task=10/11 cpu=1 ip=both+3 regs=di:conf+72' end
		for start in 1 2 3; do
			attachment $alone $((start * second)) $((start * second + second / 2))
			echo "sample task=10/10 cpu=0 ip=maybe count=20 time=$((start * second + 1))+250000*turn"
		done
		attachment $progress $((4 * second)) $((second * 4 / 10)) 8000000 7000000 9000000 0
	} | generate perf.data
	c2c explain --json
	assert_value '[.findings[].gain.estimate < 2.1], .gain.estimate > 8' '[true,true] true'
	assert_contains out "fixing findings 1 and 2 together gains $(printf %.1f "$(value .gain.estimate)")x."
}

# held_run TID CPU_TIME [LINE...]: 0.4 s on one line, and three holds in which threads ran for 0.05 s each.
held_run() {
	local start cpu_time=1 alone=7 second=1000000000
	{
		printf '%s\n' 'event cpu-clock timer' 'load 10 app' 'clock tick=125000' \
			'repeat 800' 'sample task=10/10 cpu=0 ip=bump+4 regs=di:conf' \
			'sample task=10/11 cpu=1 ip=bump+4 regs=di:conf+8' end "${@:3}"
		for start in 1 2 3; do
			attachment $alone $((start * second)) $((start * second + second / 2)) |
				sed "s/u32:0xffffffff,u64/u32:$1,u64/"
			echo "sample task=10/10 cpu=0 ip=bump+4 regs=di:conf count=200 time=$((start * second + 1))+250000*turn"
		done
		attachment $cpu_time $((4 * second)) "$2" 0
	} | generate perf.data
}

test_the_work_in_holds_counts_as_if_it_had_been_contended() {
	local progress
	progress=$(attachment 8 4000000000 400000000 4000000 3900000 4100000 0)
	# A hold of all threads, on one CPU, is part of the stored time. One with a free thread is not.
	held_run 0xffffffff 550000000 "$progress"
	mv perf.data one-cpu.data
	held_run 10 400000000 "$progress"
	c2c diff --json one-cpu.data perf.data
	assert_value '.before.cpu_time, .after.cpu_time | . > 0.99 and . < 1.1' 'true true'
	held_run 10 400000000
	c2c diff one-cpu.data perf.data
	assert_lacks out 'CPU time'
}

run_tests
