#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Records programs that sleep on locks. They hardly need a CPU, so a busy machine changes little.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"
# shellcheck source=tests/lib-live.sh
. "$SOURCE/tests/lib-live.sh"
# shellcheck source=tests/lib-recorder.sh
. "$SOURCE/tests/lib-recorder.sh"

readonly LOCKS='[.findings[] | select(.wait) | [.title, .wait.waiters[0].function, (.wait.holders[0] | .function, .doing)]] | sort'

setup() {
	need_recording
	cc -O2 -g -pthread -o locks "$SOURCE/tests/recorded/locks.c"
	cc -O0 -g -pthread -o plain-locks "$SOURCE/tests/recorded/locks.c"
}

record() {
	run 0 "${as_user[@]}" "$PERF_C2C" record -N -o perf.data "$@"
	mv out printed
	c2c explain --json
}

# The time asleep lacks that of waiting for a CPU afterwards, which the program counts.
slept_as_long_as_it_says() {
	assert_value "$(cat printed) as \$own | .thread_time | .on_locks < 1.25 * \$own and .on_locks + .runnable > 0.75 * \$own" true
}

test_a_mutex_without_privilege() {
	drop_privileges
	record --timer ./locks mutex 600
	seek assert_value "$LOCKS" '[["struct store.mutex","count","flush","usleep"]]'
	seek slept_as_long_as_it_says
	seek assert_value '[.other_waits[].function]' '["idle"]'
}

test_processes_and_frame_pointers() {
	record --timer ./plain-locks semaphore 600 processes
	seek assert_value "$LOCKS" '[["struct store.gate","pass","dwell","usleep"]]'
	assert_contains out 'Processes sleep'
}

test_a_mutex_of_c11() {
	record --timer ./locks c11 500
	seek assert_value "$LOCKS" '[["struct store.standard","stamp","archive","usleep"]]'
}

# The holder is 3 to its mutex, and to the recorder that is `unshare`.
test_a_holder_in_a_container() {
	local apart=(unshare --pid --fork)
	"${apart[@]}" --mount-proc true || skip 'the kernel refuses pid namespaces'
	as_user=("${apart[@]}" --mount-proc)
	record --timer "${apart[@]}" sh -c './locks mutex 500; true'
	assert_value '[.findings[].wait.holders[]?.function] - ["flush", "count"]' '[]'
	seek assert_value "$LOCKS" '[["struct store.mutex","count","flush","usleep"]]'
}

test_a_holder_that_runs() {
	record --timer --no-watch ./locks rwlock 600
	seek assert_value "$LOCKS" '[["struct store.rwlock","look_up","rebuild","compute"]]'
}

# On two CPUs the recorder has none to itself, and must still see the sleeps of both threads.
test_sleeps_of_microseconds() {
	cc -O2 -g -pthread -o arena "$SOURCE/tests/recorded/arena.c"
	MALLOC_ARENA_MAX=1 record_together --timer -qN -- ./arena
	mv out printed
	c2c explain --json
	seek assert_value '.findings[0].wait.waiters[0].function' churn
	seek slept_as_long_as_it_says
}

# Most of these threads are never looked at. A sanitized recorder lags while thousands start.
test_thousands_of_waiters_and_short_lived_ones() {
	local batches
	cc -O2 -g -pthread -o batches "$SOURCE/tests/recorded/batches.c"
	for batches in '3000 1 1000' '8 300 300'; do
		# shellcheck disable=SC2086 # three words
		record --timer ./batches $batches
		seek assert_value "$(cat printed) as \$own | .thread_time | .on_locks < 1.5 * \$own and .on_locks + .runnable > 0.5 * \$own" true
	done
}

test_the_twin_and_a_queue_have_no_lock() {
	record --timer ./locks twin 300
	assert_value "$LOCKS" '[]'
	record --timer ./locks queue 300
	assert_value "$LOCKS" '[]'
	record --timer --no-waits ./locks mutex 50
	assert_value .thread_time null
}

test_rust() {
	need rustc
	rustc --edition 2021 -O -g -o locks "$SOURCE/tests/recorded/locks.rs"
	record --timer ./locks
	seek assert_value "$LOCKS | map(.[:3])" '[["struct locks::Shop.ledger","locks::sell","locks::audit"]]'
}

test_java() {
	need java javac
	javac -J-XX:TieredStopAtLevel=1 -d . "$SOURCE/tests/recorded/Locks.java"
	record --timer java Locks
	seek assert_value "$LOCKS | map(.[1])" '["Locks.peek","Locks.find","Locks.check","Locks.post"]'
	seek assert_value "$LOCKS | map(.[0])" '["ReentrantLock","ReentrantReadWriteLock","StampedLock","monitor of Locks"]'
	# A StampedLock names no owner, and here four threads have some lock.
	seek assert_value "$LOCKS | del(.[2]) | map(.[2]), (map(.[3]) | unique)" '["Locks.settle","Locks.rebuild","Locks.audit"] ["Locks.store"]'
}

# A made-up CPU has memory sampling, for which the real perf is given a software event.
test_beside_perf() {
	need perf
	# With many processes on the machine, it is slow to list the threads.
	for _ in {1..300}; do sleep 5 & done >/dev/null 2>&1
	mkdir -p bin sys/bus/event_source/devices/cpu/events
	touch sys/bus/event_source/devices/cpu/events/mem-{loads,stores}
	cat >bin/perf <<-END
		#!/bin/bash
		exec $(command -v perf) "\${@/#cpu\/mem-*/cpu-clock}"
	END
	chmod +x bin/perf
	PERF_CPUID=none SYSFS_PATH=$PWD/sys PATH=$PWD/bin:$PATH record --hardware -u sh -c 'sleep 0.1; exec ./locks mutex 1200'
	jobs -p | xargs -r kill 2>/dev/null || true
	cp out json
	run 0 perf report --stdio --header -i perf.data
	assert_contains out '# hostname'
	assert_lacks err 'failed'
	cp json out
	seek assert_value "$LOCKS" '[["struct store.mutex","count","flush","usleep"]]'
}

run_tests
