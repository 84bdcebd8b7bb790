#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# `make demo` ends in a report, even where a live recording gives nothing.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"

# demo_with_perf COMMANDS: they stand in for perf.
demo_with_perf() {
	mkdir bin
	printf '#!/bin/sh\n%s\n' "$1" >bin/perf
	chmod +x bin/perf
	cp "$BUILD/demo/server" .
	PATH=$PWD/bin:$PATH run 0 "$SOURCE/demo/run" "$PERF_C2C" "$BUILD/tests/generate" .
}

test_where_recording_fails() {
	demo_with_perf 'exit 1'
	assert_contains err 'Recording is not possible here: using a generated recording'
	assert_equal "$(statistic 'Load Local HITM')" 2160
	c2c explain
	assert_contains out server.bytes_sent
	assert_contains out next_id
}

test_where_the_run_shows_nothing() {
	need_recording
	demo_with_perf "'$BUILD/tests/generate' perf.data 'sample l1 task=1 ip=1 addr=64'"
	assert_contains err 'That run was inconclusive: using a generated recording'
	assert_equal "$(statistic 'Load Local HITM')" 2160
}

run_tests
