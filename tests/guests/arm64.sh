#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The archive for arm64 records in a guest, and this machine's program reads what it wrote. No access
# stalls in an emulator, so only workloads that do little but touch their data can show.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"
# shellcheck source=tests/lib-live.sh
. "$SOURCE/tests/lib-live.sh"

readonly ARM64=$BUILD/aarch64
readonly GUEST=("$SOURCE/tests/guests/guest" --arch arm64 --with libstdc++6)
# The guest's clock counts instructions, of 2 ns each. So its interrupts are exact, and its CPUs run
# side by side however busy this machine is.
readonly BY_COUNT='-icount shift=1'
readonly WITH_ATOMICS=(atomics{,-padded} shared journal{,-padded} accounts{,-padded} goroutines{,-padded})

setup() {
	need jq aarch64-linux-gnu-gcc
	mkdir -p root/{usr,opt}
	ln -s "$("${GUEST[@]}" --sysroot)/usr/lib" root/usr/
	tar xf "$BUILD"/perf-c2c-*-aarch64.tar.gz -C root --strip-components=1
}

# on_arm64: runs the script on standard input there. Its files are those of the folder
# `root`, copied into memory, since an emulator is slow to read the host's.
on_arm64() {
	{
		# shellcheck disable=SC2016 # the guest expands them
		echo 'set -e; host=$PWD; mkdir /opt; cp -a root/bin root/lib root/opt/* /opt; cd /opt
			record() { name=$1; shift; bin/perf-c2c record -qNu -o "$host/$name.data" "$@"; }'
		cat
	} >script
	GUEST_BOOT_LIMIT=600 GUEST_QEMU="$BY_COUNT ${GUEST_QEMU-}" run 0 "${GUEST[@]}" . sh script
	mv out guest.out
}

explain() {
	c2c explain --json --symfs root -i "$1.data"
}

# build NAME: compiles that program of tests/recorded for the guest.
build() {
	aarch64-linux-gnu-gcc -O2 -g -D_GNU_SOURCE -pthread -o "root/opt/$1" "$SOURCE/tests/recorded/$1.c"
}

# check_workloads FORM NAME...: each is what truth.tsv says.
check_workloads() {
	local name expected
	(cd "$ARM64/$1" && cp "${@:2}" "$OLDPWD/root/opt")
	on_arm64 <<<"for name in ${*:2}; do record \$name env ${SETTING-} ./\$name ${SECONDS_EACH-0.5}; done"
	for name in "${@:2}"; do
		explain "$name"
		expected=$(awk -v name="$name" '$1 == name { print $2 }' "$SOURCE/tests/workloads/truth.tsv")
		assert_value "{\"$name\": ([.findings[] | select(.strength != \"hint\").verdict] - [\"$expected\"])}" \
			"{\"$name\":[]}"
	done
	for name in "${@:2}"; do
		explain "$name"
		seek assert_truth "$name"
	done
}

test_outline_atomics() {
	check_workloads outline "${WITH_ATOMICS[@]}"
}

test_lse() {
	check_workloads lse "${WITH_ATOMICS[@]}"
}

# A burst on a loop of exclusives spends all its traps, so it takes longer to get a second one.
test_exclusives() {
	SECONDS_EACH=1 SETTING=GODEBUG=cpu.atomics=off check_workloads exclusives "${WITH_ATOMICS[@]}"
}

test_outline_atomics_on_a_cpu_without_lse() {
	SECONDS_EACH=1 GUEST_QEMU='-cpu cortex-a72,pmu=off' check_workloads outline atomics{,-padded} shared accounts striped turns
}

test_plain_accesses() {
	check_workloads outline heap{,-padded} stores{,-padded} reader{,-padded} numbers local readonly
}

test_thread_locals_locks_allocations_and_callers() {
	build places
	on_arm64 <<-'END'
		record local ./places local 0.3
		record lock -g ./places lock 1
		record block --alloc ./places block 0.3
		record unwound --call-graph dwarf ./places local 0.3
	END
	explain local
	seek assert_value '.findings[0].title' 'visits.own, visits.lent'
	explain lock
	seek assert_value '.findings[0] | .verdict, .title' 'true-sharing struct gate.lock'
	explain block
	seek assert_matches out '"title": ".*make_block'
	c2c report --stdio -g --symfs root -i unwound.data
	seek assert_matches out '^ +run_rounds$'
}

test_waits() {
	local locks='[.findings[] | select(.wait) | .title, .wait.waiters[0].function, .wait.holders[0].function]'
	build locks
	on_arm64 <<-'END'
		for kind in twin mutex rwlock; do record $kind ./locks $kind 600; done
		record semaphore ./locks semaphore 600 processes
	END
	explain twin
	assert_value "$locks" '[]'
	explain mutex
	seek assert_value "$locks, [.other_waits[].function]" '["struct store.mutex","count","flush"] ["idle"]'
	explain rwlock
	seek assert_value "$locks" '["struct store.rwlock","look_up","rebuild"]'
	explain semaphore
	seek assert_value "$locks" '["struct store.gate","pass","dwell"]'
}

# Debian's kernel for arm64 lists neither _text nor its variables.
test_the_kernel() {
	build kernel-calls
	on_arm64 <<-'END'
		echo a >/dev/shm/a
		bin/perf-c2c record -qN -o "$host/reads.data" ./kernel-calls 1 read /dev/shm/a
		bin/perf-c2c check || echo "status $?"
	END
	squeeze guest.out | paste -sd ' ' >sheet
	assert_contains sheet 'its variables have no names'
	assert_matches sheet 'can miss any contention on this machine.* status 1$'
	explain reads
	assert_lacks err 'Record as root'
	assert_value '.kernel.calls[0] | .name, .callers[0].function' 'read reread'
	seek assert_matches out '"name": "struct file\.f_(count|pos_lock)'
	seek assert_contains sheet 'Timer samples found: false sharing'
}

# No access stalls in an emulator, so the right gain is none. A library of that name makes a JVM.
test_the_cost_and_the_note_on_java() {
	cp "$ARM64/exclusives/atomics" root/opt
	aarch64-linux-gnu-gcc -shared -x c /dev/null -o root/opt/libjvm.so
	on_arm64 <<-'END'
		record cost --cost ./atomics 2
		record java env LD_PRELOAD=./libjvm.so ./atomics 0.3
	END
	explain java
	assert_contains err 'on aarch64 its fields, locks and methods get no names'
	explain cost
	assert_value '[.findings[].gain.low // 1 | select(. > 1.25)]' '[]'
	seek assert_value '.findings[0].gain != null' true
}

# A watched loop of exclusives ends, and inferred addresses are those of a single-stepped run.
test_what_needs_a_kernel() {
	cp "$ARM64"/tests/unit/{breakpoints,trace} "$ARM64"/root-arm64/usr/lib/*/libcmocka.so.0 root/opt
	on_arm64 <<<'export CMOCKA_MESSAGE_OUTPUT=TAP LD_LIBRARY_PATH=/opt:/opt/lib/perf-c2c; ./breakpoints; ./trace'
	assert_lacks guest.out SKIP
	assert_equal "$(grep -c '^ok ' guest.out)" 4
}

test_the_decoder_agrees_with_objdump_on_whole_programs() {
	run 0 "$BUILD/tests/unit/arm64-objdump" root/usr/lib/*/lib{c,stdc++}.so.6 \
		"$ARM64"/outline/{accounts,goroutines}
}

run_tests
