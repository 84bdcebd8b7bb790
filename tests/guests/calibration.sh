#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# An emulator's timer does not show what a thread waits for, and the recorder must find that out.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"

test_interrupts_after_a_branch() {
	need_x86_64
	GUEST_BOOT_LIMIT=600 run 1 "$SOURCE/tests/guests/guest" . \
		"'$PERF_C2C' record -qN -F 250 '$BUILD/workloads/local' 1 && '$PERF_C2C' check"
	squeeze out | paste -sd ' ' >guest.out
	assert_contains guest.out 'perf-c2c can miss any contention on this machine'
	c2c explain --json
	assert_value '.doubt_cause, .findings' 'blind-timer []'
	assert_contains err 'its timer interrupts code only after a branch'
}

run_tests
