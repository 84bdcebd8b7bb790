#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The recorder on other kernels, and on many CPUs. An emulator shows no overhead, and no gain.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"
# shellcheck source=tests/lib-recorder.sh
. "$SOURCE/tests/lib-recorder.sh"
# shellcheck source=tests/lib-live.sh
. "$SOURCE/tests/lib-live.sh"
# shellcheck source=tests/lib-guest.sh
. "$SOURCE/tests/lib-guest.sh"

setup() {
	need_x86_64
	need_perf
	build_crowd
}

count_events() {
	run 0 perf script -i "$1" -F event
	grep -c "$2" out || true
}

# finds_the_sharing RECORDING...: on this machine, and with traps.
finds_the_sharing() {
	local file
	for file; do
		c2c explain --json -i "$file"
		assert_value '[.findings[] | select(.strength != "hint" and .verdict != "false-sharing")]' '[]'
	done
	need_unstarved_guest
	for file; do
		c2c explain --json -i "$file"
		seek_finding
		assert_value '.findings[0].title' 'counters[0], counters[1]'
		seek assert_between "$(count_events "$file" watchpoint)" 1 1000000
	done
}

# As root there is a timer for each CPU, and as a user one for each thread.
records_on() {
	chmod 777 .
	in_guest "$@" <<-END
		sysctl -qw kernel.perf_event_paranoid=2
		c2c record -qN -o root.data ./crowd 2 2 20
		setpriv --bounding-set=-all '$PERF_C2C' record -qN -o user.data ./crowd 2 2 20
		c2c record --cost -qN -o cost.data ./crowd 1 2
		CMOCKA_MESSAGE_OUTPUT=TAP '$BUILD/tests/unit/breakpoints'
	END
	assert_equal "$(grep -c 'moved 0$' guest.out) $(grep -c '^ok ' guest.out)" '3 3'
	assert_equal "$(perf evlist -i user.data | xargs)" 'cpu-clock:u watchpoint:u'
	finds_the_sharing root.data user.data
}

test_linux_5_10() {
	records_on --suite bullseye --cpus 12
}

test_linux_6_1() {
	records_on --suite bookworm
}

test_linux_6_12() {
	records_on --suite trixie
}

test_64_cpus_and_500_threads() {
	in_guest --cpus 64 --smt 2 --nodes 2 <<-'END'
		ulimit -n 4096
		c2c record -qN -o started.data ./crowd 2 2 500
		./crowd 600 2 500 >running &
		until [ -s running ]; do sleep 0.1; done
		c2c record -qN -o attached.data -p $! sleep 2
		kill $!
	END
	finds_the_sharing started.data attached.data
}

# The recorder is kept off the program's CPUs, which the scouts must then find.
test_a_program_on_other_cpus_than_the_recorder() {
	in_guest --cpus 16 <<-END
		sysctl -qw kernel.perf_event_paranoid=2
		moved='taskset -c 14,15 ./crowd 2 2'
		taskset -c 0 '$PERF_C2C' record -qN -o root.data sh -c "sleep 0.5; \$moved"
		taskset -c 0 setpriv --bounding-set=-all '$PERF_C2C' record -qN -o user.data \$moved
	END
	finds_the_sharing root.data user.data
}

run_tests
