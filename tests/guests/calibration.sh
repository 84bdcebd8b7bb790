#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# An emulator's timer does not show what a thread waits for, and the recorder must find that out.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"

# is_found_blind WHY OPTION...
is_found_blind() {
	need_x86_64
	GUEST_BOOT_LIMIT=600 run 1 "$SOURCE/tests/guests/guest" "${@:2}" . \
		"'$PERF_C2C' record -qN -F 250 '$BUILD/workloads/local' 2 && '$PERF_C2C' check -F 250"
	squeeze out | paste -sd ' ' >sheet
	assert_contains sheet "perf-c2c can miss any contention on this machine: $1"
	c2c explain --json
	assert_value '.doubt_cause, .findings' 'blind-timer []'
	assert_contains err "$1"
}

test_interrupts_after_a_branch() {
	is_found_blind 'its timer interrupts code only after a branch'
}

test_exact_interrupts() {
	is_found_blind 'its timer samples do not gather at the accesses that wait' --exact
}

run_tests
