#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Names come from the file that was mapped, or from none. Each remedy that is offered is followed.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-symbols.sh
. "$SOURCE/tests/lib-symbols.sh"

readonly FULL='work app app.c:2'
readonly HERE="machine hostname=$HOSTNAME"
readonly CHANGED='app (it has changed since the recording). Record again; or put the recorded'

setup() {
	pair_program
	gcc -g app.c -o whole
	gcc -g -Dwork=wrong app.c -o other
	cp whole app
}

# after_the_recording COMMAND...: files' times are coarse, so this waits for them to move on.
after_the_recording() {
	until touch now && [[ now -nt perf.data ]]; do :; done
	"$@"
}

test_file_replaced_after_the_recording() {
	local change
	for change in 'gcc -g -Dwork=wrong app.c -o app' 'cp other app' 'install -p other app'; do
		record_at work "$HERE" 'load 10 app no-build-id'
		assert_found d "$FULL"
		# shellcheck disable=SC2086 # a command
		after_the_recording $change
		c2c report --stdio
		# Where the file system keeps no time of birth, an old file in a reused inode is in doubt.
		[[ $change == install* && $(stat -c %W app) == 0 ]] || assert_unnamed "$CHANGED"
		cp whole app
		assert_names "$FULL" --symfs /
	done
}

test_file_that_may_have_changed() {
	record_at work "$HERE" 'load 10 app no-build-id'
	after_the_recording chmod 700 app
	assert_names "$FULL"
	assert_contains err "names may be wrong in $PWD/app: the recording has no build id"
	record_at work "$HERE" 'load 10 app build-id-in-mmap'
	after_the_recording touch app
	assert_found d "$FULL"
}

test_library_of_another_machine_in_call_chains() {
	gcc -g -shared -fPIC -Dwork=caller app.c -o theirs.so
	generate perf.data 'memory-events sample=+callchain' 'load 10 app' \
		"load 10 theirs.so base=0x7f0000000000 as=$PWD/lib.so no-build-id" \
		'sample hitm task=10 ip=work callers=caller+4 addr=0x7000 count=5'
	gcc -g -shared -fPIC -Dwork=wrong app.c -o lib.so
	touch perf.data
	c2c report --stdio -g
	assert_lacks out wrong
	assert_contains err "lib.so (recorded on another machine, without a build id). Give a copy"
	put app "root$PWD/app"
	put theirs.so "root$PWD/lib.so"
	c2c report --stdio -g --symfs root
	assert_contains out caller
}

test_stale_debug_file_of_a_program_without_a_build_id() {
	gcc -g -Wl,--build-id=none app.c -o whole
	strip whole -o app
	put other .debug/app
	record_at work "$HERE" "load 10 whole as=$PWD/app"
	assert_unnamed 'app (stripped)'
	rm app
	assert_unnamed "no symbols for $PWD/app"
}

test_two_builds_at_one_path() {
	generate perf.data 'load 10 whole as=/in/app cache' 'load 20 other as=/in/app cache' \
		'sample hitm task=10 ip=work addr=0x7000 count=5'
	assert_unnamed 'no symbols for /in/app'
	generate perf.data 'load 10 whole as=/in/app cache build-id-in-mmap' \
		'load 20 other as=/in/app cache build-id-in-mmap' \
		'sample hitm task=10 ip=work addr=0x7000 count=5'
	assert_found B "$FULL"
}

test_recorded_build_put_back() {
	record_at work "$HERE" 'load 10 app'
	cp other app
	assert_unnamed 'another build id). Put the recorded build back, or record again.'
	cp whole app
	assert_found d "$FULL"
}

# start COMMAND...: runs a program that waits, with its pid in `waiter`.
start() {
	"$@" >started &
	waiter=$!
	trap 'kill $waiter' EXIT
	wait_until test -s started
}

build_waiting() {
	printf '%s\n' '#include <unistd.h>' 'int main(void) { write(1, "", 1); pause(); }' >waits.c
	gcc -g -c -Dmain=unused app.c
	gcc app.o waits.c "${@:2}" -o "$1"
}

# record_waiter IP LINE...
record_waiter() {
	generate perf.data "$HERE" "${@:2}" "sample hitm task=$waiter cpu=0 ip=$1 addr=0x7000 count=5"
}

test_running_program_outlives_a_rebuild() {
	local option
	need_no_emulator '/proc/PID/exe is the emulator'
	build_waiting whole
	for option in '' no-build-id; do
		install whole app
		start ./app
		record_waiter work "load $waiter app $option"
		install other app
		touch perf.data
		assert_found d "$FULL"
		kill "$waiter"
		wait "$waiter" || true
		trap - EXIT
		assert_unnamed "no symbols for $PWD/app"
		rm started
	done
}

test_files_of_a_process_in_a_container() {
	local inner
	unshare -Urmpf true 2>/dev/null || skip 'the kernel refuses user namespaces'
	# The mount hides /tmp, and with it the libraries of an emulator that is run from there.
	build_waiting waits -static
	objcopy --only-keep-debug whole app.debug
	objcopy --strip-all --add-gnu-debuglink=app.debug whole app
	start unshare -Urmpf --kill-child sh -ec 'mount -t tmpfs none /tmp
		cp app app.debug /tmp && echo 10000 40 generated >/tmp/perf-1.map && exec ./waits'
	# unshare ignores SIGTERM.
	trap 'kill -KILL $waiter' EXIT
	inner=$(grep -ls "^PPid:.$waiter\$" /proc/[0-9]*/status | cut -d / -f 3) || true
	waiter=$inner record_waiter work "load $inner whole as=/tmp/app"
	assert_found l "$FULL"
	waiter=$inner record_waiter 0x10010 "mmap $inner 0x10000 4096 //anon prot=rwx"
	assert_found j "generated [JIT] tid $inner generated+16"
	# A process that is younger than the recording only has the same pid.
	touch -d '1 hour ago' perf.data
	assert_unnamed "/tmp/perf-$inner.map"
}

# write_jit_map DATE: for a pid that no process can have.
write_jit_map() {
	jit_pid=$((5000000 + $$))
	trap 'rm -f /tmp/perf-$jit_pid.map' EXIT
	echo '10000 40 generated' >/tmp/perf-$jit_pid.map
	touch -d "$1" /tmp/perf-$jit_pid.map
}

# record_jit MACHINE [LINE...]: the process starts now, and the LINEs follow its samples.
record_jit() {
	generate perf.data "$1" "clock at=$(cut -d . -f 1 /proc/uptime)000000000" \
		"comm $jit_pid node exec" "mmap $jit_pid 0x10000 4096 //anon prot=rwx" \
		"sample hitm task=$jit_pid ip=0x10010 addr=0x7000 count=5" "${@:2}"
}

test_jit_map_of_another_process_with_the_pid() {
	local named
	write_jit_map now
	named="generated [JIT] tid $jit_pid generated+16"
	record_jit "$HERE" "exit $jit_pid"
	touch -r perf.data /tmp/perf-$jit_pid.map
	assert_found j "$named"
	# By then the machine was up, but the process was not.
	write_jit_map "$((2 + $(cut -d . -f 1 /proc/uptime) / 2)) seconds ago"
	assert_unnamed 'map (it was written before the recorded process started). If that map'
	assert_found j "$named" --symfs /
	write_jit_map '1 minute'
	assert_unnamed 'map (it was written after the recorded process ended)'
	# A process that outlives the recording may be asked for its map later.
	record_jit "$HERE"
	assert_found j "$named"
	record_jit 'machine hostname=elsewhere'
	assert_unnamed 'map (recorded on another machine'
	mkdir root
	assert_unnamed 'map (recorded on another machine' --symfs root
}

build_spinner() {
	printf '%s\n' '#include <time.h>' 'volatile long count;' \
		"void $1(void) { for (int i = 0; i < 1000000; i++) count++; }" \
		"int main(void) { while (clock() < CLOCKS_PER_SEC / 20) $1(); }" >spin.c
	gcc -g "${@:2}" spin.c -o app
}

assert_rebuild_noticed() {
	c2c profile --stdio
	assert_contains out ' recorded'
	assert_lacks err "$PWD/app"
	after_the_recording build_spinner rebuilt
	c2c profile --stdio
	assert_lacks out rebuilt
	# A newer perf has put the recorded build in its cache.
	grep -q ' recorded' out || assert_contains err "$PWD/app ("
}

test_rebuild_after_a_live_recording() {
	local record=(perf record -q -e cpu-clock:u --no-bpf-event)
	need_recording
	need_perf
	build_spinner recorded
	"${record[@]}" -z -o perf.data ./app
	assert_rebuild_noticed
	build_spinner recorded
	"${record[@]}" -o - ./app >perf.data
	assert_rebuild_noticed
	build_spinner recorded -Wl,--build-id=none
	"${record[@]}" -o perf.data ./app
	assert_rebuild_noticed
}

run_tests
