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
readonly WITH_ATOMICS=(atomics{,-padded} shared journal{,-padded} accounts{,-padded} goroutines{,-padded})

setup() {
	need jq aarch64-linux-gnu-gcc
	mkdir -p root/usr
	ln -s "$("${GUEST[@]}" --sysroot)/usr/lib" root/usr/
	tar xf "$BUILD"/perf-c2c-*-aarch64.tar.gz -C root --strip-components=1
}

# on_arm64 [OPTION...]: runs the script on standard input there. Its files are those of the folder
# `root`, copied into memory, since an emulator is slow to read the host's.
on_arm64() {
	{
		# shellcheck disable=SC2016 # the guest expands them
		echo 'set -e; host=$PWD; mkdir /opt; cp -a root/bin root/lib root/opt/* /opt; cd /opt
			record() { name=$1; shift; bin/perf-c2c record -qNu -F 500 -o "$host/$name.data" "$@"; }'
		cat
	} >script
	GUEST_BOOT_LIMIT=600 run 0 "$BUILD/tests/machine/run-timed" guest.times "${GUEST[@]}" "$@" . sh script
	mv out guest.out
}

explain() {
	c2c explain --json --symfs root -i "$1.data"
}

# The guest's CPUs run at once only if this machine has two to spare. It boots on one.
need_two_cpus() {
	(($(percent_together guest.times) >= MIN_PERCENT_TOGETHER / 2)) ||
		skip "no two CPUs were free for the guest"
}

# check_workloads FORM NAME...: each is what truth.tsv says.
check_workloads() {
	local name expected
	mkdir -p root/opt
	(cd "$ARM64/$1" && cp "${@:2}" "$OLDPWD/root/opt")
	on_arm64 --exact <<<"for name in ${*:2}; do record \$name env ${SETTING-} ./\$name 2; done"
	for name in "${@:2}"; do
		explain "$name"
		expected=$(awk -v name="$name" '$1 == name { print $2 }' "$SOURCE/tests/workloads/truth.tsv")
		assert_value "{\"$name\": ([.findings[] | select(.strength != \"hint\").verdict] - [\"$expected\"])}" \
			"{\"$name\":[]}"
	done
	need_two_cpus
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

test_exclusives() {
	SETTING=GODEBUG=cpu.atomics=off check_workloads exclusives "${WITH_ATOMICS[@]}"
}

test_outline_atomics_on_a_cpu_without_lse() {
	GUEST_QEMU='-cpu cortex-a72,pmu=off' check_workloads outline atomics{,-padded} shared accounts striped turns
}

test_plain_accesses() {
	check_workloads outline heap{,-padded} stores{,-padded} reader{,-padded} numbers local readonly
}

test_thread_locals_locks_allocations_and_callers() {
	mkdir root/opt
	aarch64-linux-gnu-gcc -O2 -g -D_GNU_SOURCE -o root/opt/places "$SOURCE/tests/recorded/places.c"
	on_arm64 --exact <<-'END'
		record local ./places local 2
		record lock -g ./places lock 2
		record block --alloc ./places block 2
		record unwound --call-graph dwarf ./places local 2
	END
	need_two_cpus
	explain local
	seek assert_value '.findings[0].title' 'visits.own, visits.lent'
	explain lock
	seek assert_value '.findings[0] | .verdict, .title' 'true-sharing struct gate.lock'
	explain block
	seek assert_matches out '"title": ".*make_block'
	c2c report --stdio -g --symfs root -i unwound.data
	seek assert_matches out '^ +run_rounds$'
}

test_the_kernel() {
	mkdir root/opt
	aarch64-linux-gnu-gcc -O2 -g -pthread -o root/opt/calls "$SOURCE/tests/recorded/kernel-calls.c"
	on_arm64 <<-'END'
		echo a >/dev/shm/a
		bin/perf-c2c record -qN -o "$host/reads.data" ./calls 4 read /dev/shm/a
	END
	explain reads
	assert_value '.kernel.calls[0] | .name, .callers[0].function' 'read reread'
	need_two_cpus
	seek assert_matches out '"name": "struct file\.f_(count|pos_lock)'
}

# A watched loop of exclusives ends, and inferred addresses are those of a single-stepped run.
test_what_needs_a_kernel() {
	mkdir root/opt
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
