#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# `profile` gives the same output on any number of threads. CI runs this under ThreadSanitizer too.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-profile.sh
. "$SOURCE/tests/lib-profile.sh"
# shellcheck source=tests/lib-threads.sh
. "$SOURCE/tests/lib-threads.sh"

test_samples_with_chains() {
	generate perf.data 'container interleave=3' 'server samples=5000 callchains' >/dev/null
	assert_threads_agree profile --group -n -s tid,symbol
	assert_equal "$(rows | awk '/^[0-9]/ { sum += $5 + $6 } END { print sum }')" 5000
}

test_branches() {
	record_app perf.data <<-'END'
		container interleave=3
		event cycles sample=+branches
		start
		sample ip=main..rare cpu=0..7 count=5000 branches=parse..rare/main..emit/1..9/1..6,main..rare/parse..emit/1..9/1..6
	END
	assert_threads_agree profile -n
	assert_equal "$(rows | awk '/^[0-9]/ { sum += $2 } END { print sum }')" 10000
	assert_threads_agree profile --total-cycles
	assert_threads_agree profile --branch-history
}

run_tests
