#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# A recorded program does what it does alone, and the recording gives away none of its data.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-recorder.sh
. "$SOURCE/tests/lib-recorder.sh"

setup() {
	need_recording
	build_spin
	cc -O2 -o secret "$SOURCE/tests/recorded/secret.c"
}

# The program runs on until it has seen the recorder's message.
test_a_full_disk_ends_the_recording_and_not_the_program() {
	run 1 prlimit --fsize=200000 "$PERF_C2C" record --timer sh -c \
		'until grep -q "goes on" err; do ./spin 100; done; ./spin 20; echo finished'
	assert_contains err 'cannot write perf.data: File too large; the recording stops here'
	assert_contains out finished
	c2c profile --stdio
	assert_contains out in_main
	assert_no_other_notes
}

# interrupt TARGET [WRAPPER...]: sends SIGINT to the recorder, or with - to its group, as Ctrl-C does.
interrupt() {
	local status=0
	rm -f ready
	set -m
	"$PERF_C2C" record --timer -q "${@:2}" bash -c '
		trap "sleep 0.3; echo cleaned up; exit" INT
		trap "echo terminated; exit" TERM
		touch ready
		while :; do sleep 0.02; done' >out 2>err &
	wait_until test -e ready
	kill -INT -- "$1$!"
	wait $! || status=$?
	assert_equal $status 130
}

test_ctrl_c_is_left_to_the_programs_handler() {
	interrupt -
	assert_same out <<<'cleaned up'
	interrupt - setsid
	assert_same out <<<'cleaned up'
	interrupt ''
	assert_same out <<<terminated
}

test_the_quit_key_is_left_to_the_program() {
	set -m
	"$PERF_C2C" record --timer -q bash -c 'trap "echo threads" QUIT; kill -QUIT 0; ./spin 100' >out 2>err &
	wait $!
	assert_contains out threads
	has_samples_in in_main
}

test_other_processes_are_not_recorded() {
	cp spin bystander
	./bystander 60000 >/dev/null &
	# shellcheck disable=SC2064 # this process
	trap "kill $!" EXIT
	c2c record --timer ./spin 100
	has_samples_in in_main
	assert_lacks perf.data bystander
	c2c profile --stdio -s comm
	assert_equal "$(awk '/%/ && !/^#/ { print $1, $2 }' out)" '100.00% spin'
}

test_processes_outside_the_pid_namespace_are_not_recorded() {
	local apart=(unshare --pid --fork --mount-proc)
	"${apart[@]}" true || skip 'the kernel refuses pid namespaces'
	cp spin bystander
	while true; do ./bystander 5 >/dev/null; done &
	# shellcheck disable=SC2064 # this process
	trap "kill $!" EXIT
	run 0 "${apart[@]}" "$PERF_C2C" record --timer ./spin 200
	has_samples_in in_main
	assert_lacks perf.data bystander
}

test_a_grandchild_that_left_its_parent_is_recorded() {
	c2c record --timer sh -c '( (setsid ./spin 100; touch ended) & ); until [ -e ended ]; do sleep 0.02; done'
	assert_between "$(samples_in in_main)" 40 400
}

test_a_proc_of_another_namespace_is_not_believed() {
	local apart=(unshare --user --map-root-user --pid --fork)
	"${apart[@]}" true || skip 'the kernel refuses user namespaces'
	need_recording "${apart[@]}"
	run 1 "${apart[@]}" "$PERF_C2C" record --timer -p 1
	assert_contains err '/proc is not that of this pid namespace'
	run 0 "${apart[@]}" "$PERF_C2C" record --cost ./spin 100
	has_samples_in in_main
}

test_registers_give_away_no_data() {
	export SECRET=sesame01sesame02sesame03sesame04
	c2c record --timer -g ./secret
	has_samples_in main
	assert_lacks perf.data sesame0
}

test_a_copy_of_the_stack_ends_before_the_environment() {
	# Lazy binding saves the vector registers in a frame, with any string that was just compared.
	export SECRET=sesame LD_BIND_NOW=1
	# shellcheck disable=SC2016 # for the inner shell
	c2c record --timer --call-graph dwarf,65528 sh -c './spin 100 open"$SECRET"'
	assert_equal "$(grep -caE 'SECRET=|opensesame' perf.data)" 0
	c2c profile --stdio --children -g none -s sym
	assert_matches out ' \[\.\] main'
}

test_only_its_owner_can_read_a_recording() {
	install -m 666 /dev/null empty
	c2c record --timer -o empty true
	(umask 0 && "$PERF_C2C" record --timer -q -o - true >redirected)
	assert_equal "$(stat -c %a empty redirected | xargs)" '600 600'
}

# Most bytes of zstd's output are literals, whose damage only a checksum shows.
# Prints the start and the middle of each compressed record.
places_in_compressed() {
	local at length end type size
	read -r at length < <(od -An -tu8 -j40 -N16 perf.data)
	for ((end = at + length; at < end; at += size)); do
		read -r type _ _ size < <(od -An -tu2 -j"$at" -N8 perf.data)
		((type != 81)) || echo "$at $((at + size / 2))"
	done
}

# assert_noticed OFFSET BYTES
assert_noticed() {
	cp perf.data damaged
	printf %b "$2" | dd of=damaged bs=1 seek="$1" conv=notrunc status=none
	c2c profile --stdio -i damaged </dev/null
	assert_matches err 'damaged|zstd rejects|another type'
}

test_damage_to_a_compressed_recording_is_noticed() {
	local start middle
	c2c record --timer -z ./spin 300
	places_in_compressed | sed -n '1,4p; $p' >places
	assert_matches places '^[0-9]+ [0-9]+$'
	while read -r start middle; do
		assert_noticed "$middle" '\x01\x02\x03\x04\x05\x06\x07\x08'
		assert_noticed "$start" '\x11' # another record's type, which no checksum covers
	done <places
}

run_tests
