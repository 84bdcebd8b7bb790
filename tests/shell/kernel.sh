#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The kernel's time by system call and caller, on this machine. tests/guests/kernel.sh has the rest.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"
# shellcheck source=tests/lib-live.sh
. "$SOURCE/tests/lib-live.sh"

setup() {
	need_recording
	run 0 cc -O2 -g -pthread "$SOURCE/tests/recorded/kernel-calls.c" -o calls
	run 0 cc -O2 -g -pthread -static "$SOURCE/tests/recorded/kernel-calls.c" -o static
}

explain_run() {
	c2c record --timer -qN -F 5000 -o perf.data "$@"
	c2c explain --json
}

need_kernel_samples() {
	((EUID == 0 || $(</proc/sys/kernel/perf_event_paranoid) <= 1)) || skip 'the kernel may not be sampled'
}

# callers_of NAME: a filter for the first caller of that call.
callers_of() {
	echo "[.kernel.calls[]? | select(.name == \"$1\") | .callers[0].function]"
}

test_time_goes_to_the_call_and_its_caller() {
	local program
	need_kernel_samples
	for program in calls static; do
		explain_run ./$program 0.25 read /dev/zero
		seek assert_value "$(callers_of read) + $(callers_of lseek)" '["reread","reread"]'
		assert_value '.kernel | .timed, ([.calls[].share] | add) <= .share + 0.001' 'true true'
		assert_value '.kernel.calls[] | select(.name == "read") | .callers[0].source | test("^kernel-calls.c:")' true
	done
	c2c explain
	tr '\n' ' ' <out >joined
	seek assert_matches joined 'is in the kernel: .*% in read, called from reread \(kernel-calls.c:[0-9]+\)'
}

test_a_number_is_followed_through_the_function_that_makes_any_call() {
	need_kernel_samples
	explain_run ./calls 0.25 number
	seek assert_value "$(callers_of getppid)" '["ask_by_number"]'
}

test_faults_go_to_the_function_that_touches_the_page() {
	need_kernel_samples
	explain_run ./calls 0.25 fault
	seek assert_value "$(callers_of 'faults and interrupts')" '["touch_anew"]'
}

test_without_samples_in_the_kernel_frequent_calls_still_show() {
	explain_run -u ./calls 0.25 read /dev/zero
	seek assert_value "$(callers_of read)" '["reread"]'
	assert_value '.kernel | .timed, .lock_share, .functions, (.limit | test("without -u"))' 'false null [] true'
}

test_the_copy_of_the_stack_is_not_stored() {
	need_perf
	explain_run ./calls 0.1 read /dev/zero
	run 0 perf evlist -v -i perf.data
	assert_contains out REGS_USER
	assert_lacks out STACK_USER
	run 0 perf script -i perf.data -F comm,ip
	assert_contains out calls
}

run_tests
