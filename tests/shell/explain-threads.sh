#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# `explain` on several workers.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"
# shellcheck source=tests/lib-threads.sh
. "$SOURCE/tests/lib-threads.sh"
# shellcheck source=tests/lib-timer.sh
. "$SOURCE/tests/lib-timer.sh"

test_workers_do_not_change_the_findings() {
	generate perf.data 'server samples=8000 hot=100' >/dev/null
	c2c explain --json --threads 1
	assert_contains out '"verdict": "mixed"'
	mv out alone
	c2c explain --json --threads 5
	assert_same out alone
}

test_workers_do_not_change_what_timer_samples_show() {
	timer_crowd 8 24000 'container interleave=5'
	assert_threads_agree explain --json
	assert_value '[.findings[].verdict] | sort' '["false-sharing","true-sharing"]'
	assert_value '[.findings[].samples] | sort' '[8000,8000]'
	assert_threads_agree report --stdio
}

# `explain` holds a busy line folded, and `report` does not. The samples span several batches.
test_a_large_crowd_loses_no_sample_on_any_number_of_threads() {
	timer_crowd 64 96000 'container interleave=3'
	assert_threads_agree explain --json
	assert_value '[.findings[] | [.verdict, .samples, .contended, (.timeline | add)]] | sort' \
		'[["false-sharing",32000,32000,32000],["true-sharing",32000,32000,32000]]'
	c2c report --json
	assert_value '[.lines[].counts.conflicts] | add' 64000
	c2c explain --html page.html
	assert_contains page.html bump
}

# shellcheck disable=SC2119 # no lines go before the records
# Two threads share each of 9,000 lines falsely. Standard input has more samples.
record_wide_array() {
	record_app < <(
		echo 'mmap 10 0x10000000 0x100000
		repeat 9000
		let line 0x10000000+64*turn
		sample hitm+locked task=10/11,10/12 cpu=0,1 ip=one addr=line,line+8 count=12
		end'
		cat
	)
}

test_a_sample_of_many_like_lines_counts_for_all() {
	record_wide_array </dev/null
	assert_threads_agree explain --json
	assert_verdicts false-sharing
	assert_value '.findings[0] | .contended, .lines_left_out, .pairs, .threads.cells, (.timeline | add)' \
		'108000 7976 [{"reader":"one","writer":"one","contended":108000}] [0,54000,54000,0] 108000'
}

test_lines_that_differ_from_many_others_are_all_found() {
	record_wide_array <<-'END'
		repeat 100
		let line 0x100a0000+64*turn
		sample hitm+locked task=10/11,10/12 cpu=0,1 ip=one addr=line count=40
		end
	END
	assert_verdicts 'false-sharing true-sharing'
	assert_value '.findings[].contended' '108000 4000'
}

run_tests
