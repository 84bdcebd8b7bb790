#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Any number of threads gives the same output. CI runs this under ThreadSanitizer too.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-report.sh
. "$SOURCE/tests/lib-report.sh"
# shellcheck source=tests/lib-threads.sh
. "$SOURCE/tests/lib-threads.sh"

# record CONTAINER [OPTION]: enough for several blocks.
record() {
	generate perf.data "container interleave=3 $1" "server samples=20000 ${2:-}" >totals
}

test_file() {
	record file
	assert_threads_agree report --stdio --show-all
	assert_totals totals
	assert_threads_agree report --function
	assert_contains out handle_request
}

test_call_chains() {
	record file callchains
	assert_threads_agree report --stdio
	assert_totals totals
}

test_zstd() {
	record 'pipe zstd=2'
	assert_threads_agree report --stdio -c tid,iaddr
	assert_totals totals
}

test_directory() {
	record 'directory zstd=1'
	assert_threads_agree report --stdio -NN
	assert_totals totals
}

run_tests
