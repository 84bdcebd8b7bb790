#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Our own recorder: whom it records, its file, and the habits that it shares with perf.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-recorder.sh
. "$SOURCE/tests/lib-recorder.sh"

setup() {
	need_recording
	build_spin
}

test_it_needs_neither_perf_nor_privilege() {
	drop_privileges
	need_recording "${as_user[@]}"
	run 0 "${as_user[@]}" env PATH=/nowhere "$PERF_C2C" record -F 1000 ./spin 200
	assert_between "$(samples_in in_main)" 100 400
}

test_perf_reads_every_form() {
	need_perf
	local options id
	id=$(readelf -n spin | awk '/Build ID/ { print $3 }')
	for options in '' -g --call-graph=dwarf,1024 '-z -m 64' '-c 500000'; do
		# shellcheck disable=SC2086 # several words
		c2c record --timer $options ./spin 50 mremap
		run 0 perf report --stdio -n --no-children -g none -s sym
		assert_empty err
		assert_matches out " $(samples_in in_main) +\[\.\] in_main"
		run 0 perf buildid-list
		assert_contains out "$id $PWD/spin"
	done
	"$PERF_C2C" record --timer -q ./spin 50 2>err | perf report --stdio -i - >out
	assert_contains out in_main
	assert_matches err '^[0-9]+$'
}

test_call_chains_need_no_privilege() {
	local option
	drop_privileges
	need_recording "${as_user[@]}"
	for option in -g --call-graph=dwarf; do
		run 0 "${as_user[@]}" "$PERF_C2C" record --timer $option ./spin 50
		c2c profile --stdio --children -g none -s sym
		assert_matches out '^ +([5-9].|100)\...% +[0-9]\...% +\[\.\] main'
	done
}

test_the_workload_keeps_its_output_and_status() {
	run 7 "$PERF_C2C" record --timer sh -c 'cat; echo oops >&2; exit 7' <<<hello
	assert_same out <<<hello
	assert_contains err oops
	run 138 "$PERF_C2C" record --timer sh -c 'kill -USR1 $$'
}

test_the_workload_keeps_its_signals_limits_and_descriptors() {
	local look='grep "^Sig[BI]" /proc/self/status; ulimit -n; ls /proc/self/fd'
	ulimit -Sn 100
	sh -c "$look" >expected
	c2c record --timer sh -c "$look"
	assert_same out expected
}

test_an_interrupt_leaves_a_whole_recording() {
	local status=0
	set -m
	"$PERF_C2C" record --timer ./spin 60000 >out 2>err &
	wait_until has_samples_in in_main
	kill -INT -- -$!
	wait $! || status=$?
	assert_equal $status 130
	assert_contains err 'Captured and wrote'
}

test_a_killed_recorder_leaves_a_whole_recording() {
	start_spin 60000
	"$PERF_C2C" record --timer -z -p "$spinner" &
	wait_until has_samples_in in_main
	kill -KILL $!
	wait $! || true
	c2c profile --stdio
	assert_contains out in_main
	assert_no_other_notes
}

test_a_mistake_destroys_no_recording() {
	echo first >perf.data
	c2c record --timer true
	assert_same perf.data.old <<<first
	cp perf.data second
	c2c_fails 255 'cannot run ./spim: No such file' record --timer ./spim
	c2c_fails 1 'there is no process 4194305' record --timer -p 4194305
	c2c_fails 1 'cannot write none/perf.data' record --timer -o none/perf.data touch ran
	cmp perf.data second
	assert_same perf.data.old <<<first
	assert_equal "$(echo perf.data* ran*)" 'perf.data perf.data.old ran*'
}

# record_until 'SYMBOL...' OPTION...: records until each of them has samples.
record_until() {
	local symbol
	rm -f perf.data
	"$PERF_C2C" record --timer -q "${@:2}" &
	for symbol in $1; do
		wait_until has_samples_in "$symbol"
	done
	kill $!
	wait $! || true
}

test_a_running_process_comes_with_its_threads_and_children() {
	start_spin 60000 family
	record_until 'in_main in_thread in_child' -p "$spinner"
	record_until in_thread -t "$(cat spin.out)"
	assert_equal "$(samples_in in_main) $(samples_in in_child)" '0 0'
}

test_it_ends_with_the_process() {
	start_spin 60000
	"$PERF_C2C" record --timer -p "$spinner" sleep 600 &
	wait_until has_samples_in in_main
	kill "$spinner"
	wait $!
}

test_whole_cpus() {
	need_whole_cpus
	local cpu
	cpu=$(awk -F '[\t,-]' '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
	c2c record --timer -N -C "$cpu" taskset -c "$cpu" ./spin 50
	has_samples_in in_main
	c2c profile --stdio -s cpu
	assert_equal "$(awk '/%/ && !/^#/ { print $1, $2 + 0 }' out)" "100.00% $cpu"
	c2c_fails 1 'CPU 8000 is not online' record --timer -C 8000 true
}

test_the_binary_is_cached() {
	c2c record --timer -N ./spin 20
	[[ ! -e .debug ]]
	c2c record --timer ./spin 20
	rm spin
	has_samples_in in_main
}

test_a_map_that_mremap_made_is_recorded() {
	need_perf
	c2c record --timer ./spin 300 mremap
	run 0 perf script --show-mmap-events
	assert_matches out 'MMAP2.*\[0x200000000000\(0x1000\).* rw-s '
}

test_losses_are_recorded() {
	# shellcheck disable=SC2016 # for that shell
	c2c record --timer -m 1 -F 4000 sh -c 'kill -STOP $PPID; ./spin 200; kill -CONT $PPID'
	assert_matches err '[0-9]{3} records were lost'
	c2c profile --stdio
	assert_matches err '[0-9]{3} samples .* lost while recording'
}

# At 10 samples a second, no run of this test could lose thousands.
test_lost_maps_are_not_counted_as_samples() {
	cc -o mapper -x c - <<-'END'
		#include <sys/mman.h>
		int main(void) { for (int i = 0; i < 50000; i++) munmap(mmap(0, 1, 1, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1); }
	END
	# shellcheck disable=SC2016 # for that shell
	c2c record --timer -m 1 -F 10 sh -c 'kill -STOP $PPID; ./mapper; kill -CONT $PPID; sleep 0.1; ./spin 20'
	assert_matches err '[0-9]{5} records were lost'
	run 0 "$PERF_C2C" profile --stdio
	assert_equal "$(grep -cE '[0-9]{5} samples .* lost' err)" 0
}

run_tests
