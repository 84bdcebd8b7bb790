#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Contention in the kernel. It is recorded in guests without a debug package, and explained outside.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"
# shellcheck source=tests/lib-live.sh
. "$SOURCE/tests/lib-live.sh"
# shellcheck source=tests/lib-guest.sh
. "$SOURCE/tests/lib-guest.sh"

# What must not depend on the machine that reads a recording.
FINDINGS='[.findings[] | [.title, .verdict, .contended, [.fields[] | .name, .readers, .writers]]]'

setup() {
	need_x86_64
	run 0 cc -O2 -g -pthread "$SOURCE/tests/recorded/kernel-calls.c" -o calls
}

explain() {
	c2c explain --json -i "$1.data"
}

# explain_parallel NAME: a busy host lets the guest's CPUs take turns, and then nothing coincides.
explain_parallel() {
	explain "$1"
	[ "$(value '.parallel > .samples / 4')" = true ] || skip 'no two CPUs were free for the guest'
}

# findings_on PATTERN: leaves in `out` only the findings with a field of such a name.
findings_on() {
	jq --arg name "$1" '.findings |= map(select(any(.fields[]; .name | test($name))))' out >kept
	mv kept out
}

# Under emulation, the recorder needs a whole CPU to keep up with so many maps.
finds_files_and_maps() {
	local name
	in_guest --suite "$1" --cpus 3 <<-'END'
		echo a >/dev/shm/a
		echo b >/dev/shm/b
		c2c record -qN -o one.data ./calls 3 read /dev/shm/a
		c2c record -qN -o two.data ./calls 3 read /dev/shm/a /dev/shm/b
		c2c record -qN -o map.data ./calls 3 map
		for name in one two map; do c2c explain --json -i $name.data >$name.json; done
	END
	for name in one two map; do
		explain $name
		assert_value "$FINDINGS" "$(jq -c "$FINDINGS" $name.json)"
	done
	explain two
	assert_value '[.findings[] | select(.strength != "hint") | .title]' '[]'
	assert_value '.kernel.limit, .kernel.calls[0].name, .kernel.calls[0].callers[0].function' 'null read reread'

	explain_parallel one
	findings_on '^struct file\.\{?f_(count|pos_lock)'
	seek_finding
	assert_value '.findings[0].advice | test("descriptor of its own")' true
	explain map
	findings_on '^struct mm_struct\.mmap_lock$'
	seek_finding
	assert_value '.findings[0].advice | test("called from remap.*fewer such calls")' true
}

test_linux_5_10() {
	finds_files_and_maps bullseye
}

test_linux_6_1() {
	finds_files_and_maps bookworm
}

test_linux_6_12() {
	finds_files_and_maps trixie
}

# The guest has this machine's suite, so that this compiler suits its kernel.
test_a_module() {
	local suite
	need pahole
	suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	cp "$SOURCE/tests/guests/sharing.kmod" sharing.c
	echo 'obj-m := sharing.o' >Kbuild
	run 0 "$SOURCE/tests/guests/guest" --suite "$suite" --headers
	run 0 env -i PATH="$PATH" make -C "$(<out)" M="$PWD" modules
	in_guest --suite "$suite" <<-'END'
		LLVM_OBJCOPY=objcopy pahole -J --btf_base /sys/kernel/btf/vmlinux sharing.ko
		strip -g sharing.ko
		/run/busybox insmod sharing.ko
		for kind in ledger tickets mailbox lock masked apart; do
			c2c record -qN -o $kind.data ./calls 2 $kind /dev/sharing
		done
	END
	rm sharing.ko sharing.o

	explain apart
	assert_value '.findings' '[]'
	explain masked
	assert_value '.findings, .conclusive, .unseen.kernel > 0.8' '[] false true'

	explain_parallel ledger
	seek_finding
	assert_value '.findings[] | .verdict, .title' 'false-sharing struct ledger.hits, struct ledger.limit'
	assert_value '.findings[0].advice | test("____cacheline_aligned_in_smp")' true
	assert_value '.findings[0].fields | .[0].writers, .[1].readers' '["count_hits"] ["check_limit"]'
	c2c report --stdio --function -i ledger.data
	assert_matches out 'check_limit'
	assert_matches out 'count_hits'

	explain_parallel tickets
	seek_finding
	assert_value '.findings[] | .verdict, .title' 'true-sharing tickets.next'
	explain_parallel mailbox
	seek_finding
	assert_value '.findings[] | .verdict, ([.fields[].name] | sort)' \
		'false-sharing ["mailboxes[0].posted","mailboxes[0].taken"]'
	explain_parallel lock
	seek_finding
	assert_value '.findings[0] | .verdict, .title' 'true-sharing struct journal.lock'
	assert_value '.findings[0].fields[0].writers | any(test("queued_spin_lock_slowpath"))' true
}

test_what_hides_the_kernel_is_named() {
	in_guest <<-END
		record() { "\${@:2}" '$PERF_C2C' record -qN -o \$1.data ./calls 0.5 read /dev/zero; }
		sysctl -qw kernel.kptr_restrict=2
		record pointers
		sysctl -qw kernel.kptr_restrict=0
		mount --bind /dev/null /proc/kcore
		record container
		umount /proc/kcore
		mount -t securityfs none /sys/kernel/security
		echo confidentiality >/sys/kernel/security/lockdown
		record lockdown
	END
	explain pointers
	assert_value '.kernel.limit | test("kptr_restrict hides")' true
	explain container
	assert_value '.kernel.limit | test("this container hides")' true
	explain lockdown
	assert_value '.kernel.limit | test("lockdown hides")' true
	assert_value '.findings, .kernel.calls[0].callers[0].function' '[] reread'
}

run_tests
