#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Recordings from arm64, generated for real code, on whatever machine this is.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"
# shellcheck source=tests/lib-timer.sh
. "$SOURCE/tests/lib-timer.sh"

readonly REGISTERS=regs=0x1ffffffff HEAP=0x10000000 BURST=5 THREAD_POINTER=3 CALIBRATION=19
readonly FIRST='task=10/10 cpu=0' SECOND='task=10/11 cpu=1'
readonly FINDING='.findings[] | .verdict, .title, ([.fields[].writers[]] | unique)'

# Each variant of `app` has one form of atomics. `extern` data is reached through the GOT.
setup() {
	need aarch64-linux-gnu-gcc aarch64-linux-gnu-objdump jq
	cat >app.c <<-'END'
		#include <stdatomic.h>
		struct stats { atomic_long hits, misses, spare[8], far; long sum, count; };
		extern struct stats *all;
		__thread struct { long own, lent; } visits;
		void hit(struct stats *stats) { stats->hits++; __asm__(""); }
		void miss(struct stats *stats) { stats->misses++; __asm__(""); }
		void reach(struct stats *stats) { stats->far++; __asm__(""); }
		void add(int i, long n) { all[i].sum += n; all[i].count++; }
		void note(struct stats *stats, volatile int *own) {
			stats->hits++;
			own[0] = own[1] = own[2] = own[3] = own[4] = 0;
		}
		int main(void) { return 0; }
	END
	echo 'struct stats *all;' >all.c
	local build=(aarch64-linux-gnu-gcc -O2 -g app.c all.c)
	"${build[@]}" -o lse -march=armv8.1-a
	"${build[@]}" -o exclusives -mno-outline-atomics
	"${build[@]}" -o outline
}

# place PROGRAM FUNCTION REGEX: prints where the first such instruction is, as main+N.
place() {
	local main found
	main=$(aarch64-linux-gnu-nm "$1" | awk '$3 == "main" { print $1 }')
	found=$(aarch64-linux-gnu-objdump --disassemble="$2" "$1" | awk -F '[:\t ]+' -v wanted="^($3)\$" \
		'$4 ~ wanted { print $2; exit }')
	echo "main+$((0x${found:?} - 0x$main))"
}

# side_by_side PROGRAM FIRST SECOND [LINE...]: two threads are sampled with these options.
side_by_side() {
	generate perf.data "machine arch=aarch64 ${MACHINE-}" "event cpu-clock timer $REGISTERS ${LAYOUT-}" \
		"event watchpoint timer type=5 sample=+addr $REGISTERS" 'clock at=1' "load 10 $1" \
		"mmap 10 $HEAP 0x10000" 'clock tick=125000' 'repeat 300' "sample event=0 $FIRST $2" \
		"sample event=0 $SECOND $3" end "${@:4}"
	c2c explain --json
}

assert_hits_and_misses() {
	assert_value "$FINDING" 'false-sharing struct stats.hits, struct stats.misses ["hit","miss"]'
}

test_lse() {
	side_by_side lse "ip=$(place lse hit ldaddal)+4 regs=x0:$HEAP" \
		"ip=$(place lse miss ldaddal)+4 regs=x0:$HEAP+8"
	assert_hits_and_misses
}

test_exclusives() {
	side_by_side exclusives "ip=$(place exclusives hit ldaxr)+4 regs=x0:$HEAP" \
		"ip=$(place exclusives miss cbnz)+4 regs=x0:$HEAP+8"
	assert_hits_and_misses
}

# in_helper INSTRUCTION FUNCTION OFFSET: a sample just after that instruction of the helper.
in_helper() {
	echo "ip=$(place outline __aarch64_ldadd8_acq_rel "$1")+4" \
		"regs=x1:$HEAP+$3,lr:$(place outline "$2" bl)+4"
}

test_an_outline_atomic_belongs_to_its_caller_with_or_without_symbols() {
	local first second
	first=$(in_helper ldaddal hit 0) second=$(in_helper stlxr miss 8)
	aarch64-linux-gnu-objcopy -N __aarch64_ldadd8_acq_rel outline stripped
	side_by_side outline "$first" "$second"
	assert_hits_and_misses
	side_by_side stripped "$first" "$second"
	assert_hits_and_misses
}

test_the_chain_of_an_outline_atomic_starts_at_its_caller() {
	LAYOUT=sample=+callchain side_by_side outline "$(in_helper ldaddal hit 0) callers=main+4" \
		"$(in_helper ldaddal miss 8) callers=main+4"
	c2c report --stdio -g
	grep -A 1 -e ---main out | xargs >chains
	assert_contains chains "main hit -- ---main miss"
	assert_lacks out __aarch64
}

test_a_helper_that_was_not_called_keeps_its_samples() {
	local sample
	sample="ip=$(place outline __aarch64_ldadd8_acq_rel ldaddal)+4 regs=lr:main+4,x1:$HEAP"
	side_by_side outline "$sample" "$sample"
	assert_value '.findings[] | .verdict, .fields[].writers' 'true-sharing ["__aarch64_ldadd8_acq_rel"]'
	assert_contains err 'outline atomics, which hide their functions'
}

# Stores to another shared line follow the update, and must not get its time.
test_samples_that_land_zero_to_four_late_give_the_same_findings() {
	local form at skid landed
	for form in lse exclusives; do
		at=$(place $form note 'ldaddal|ldaxr')
		for skid in 0 1 2 3 4; do
			landed=(0 0 0 0 0 0 0 0)
			landed[skid]=120
			side_by_side $form "ip=$at+4*$skid regs=x0:$HEAP,x1:$HEAP+0x100" \
				"ip=$at+4*$skid regs=x0:$HEAP+8,x1:$HEAP+0x120" \
				"$(attachment $CALIBRATION 0 1 300 0 "${landed[@]}" "${landed[@]}")"
			assert_value '.findings[0] | .verdict, .title, .time_share' 'false-sharing struct stats.hits 1'
		done
	done
}

test_tags_are_no_part_of_an_address() {
	side_by_side lse "ip=$(place lse hit ldaddal)+4 regs=x0:0xb400000000000000+$HEAP" \
		"ip=$(place lse miss ldaddal)+4 regs=x0:0x0700000000000008+$HEAP"
	assert_hits_and_misses
}

test_longer_lines_are_found_and_advised() {
	local samples=("ip=$(place lse hit ldaddal)+4 regs=x0:$HEAP" "ip=$(place lse reach ldaddal)+4 regs=x0:$HEAP+80")
	side_by_side lse "${samples[@]}"
	assert_value .findings '[]'
	MACHINE=line=128 side_by_side lse "${samples[@]}"
	assert_value "$FINDING" 'false-sharing struct stats.hits, struct stats.far ["hit","reach"]'
	assert_value .line_size 128
	assert_contains out 'it goes from 104 to 152 bytes'
}

# The element's size is in a register, its array behind the GOT, and both members go in one access.
test_hardware_samples_get_the_names_of_the_heap() {
	generate perf.data 'machine arch=aarch64' 'load 10 lse' "mmap 10 $HEAP 0x10000" 'repeat 50' \
		"sample peer $FIRST ip=$(place lse add 'ldp|ldur') addr=$HEAP+88" \
		"sample store $SECOND ip=$(place lse reach ldaddal) addr=$HEAP+80" end
	c2c explain --json
	assert_value '[.findings[].fields[] | select(.readers + .writers != []).name]' \
		'["struct stats.far","struct stats.sum","struct stats.count"]'
}

# The program lies higher than any library on x86-64, and its last map ends with a page of 64 KB.
test_the_first_stretch_of_the_heap_is_no_anonymous_memory() {
	local base=0xaaaa00000000 heap=0xaaaa10000000
	generate perf.data 'machine arch=aarch64' "load 10 lse base=$base" \
		"mmap 10 $base+0x21000 0xf000 //anon prot=rw" "mmap 10 $heap 0x30000 //anon prot=rw" 'repeat 50' \
		"sample peer $FIRST ip=main addr=$heap" "sample store $SECOND ip=main addr=$heap+8" end
	c2c explain --json
	assert_value '.findings[].title' '[heap]+0x0, [heap]+0x8'
}

test_thread_local_variables_have_names_without_a_location() {
	local pointer=$((HEAP + 0x1000))
	side_by_side lse "ip=$(place lse hit ldaddal)+4 regs=x0:$pointer+16" \
		"ip=$(place lse miss ldaddal)+4 regs=x0:$pointer+24" \
		"record 78 u64:0x63326320$(printf %08x $THREAD_POINTER),u64:0,u32:10,u32:10,u64:1,u64:8,u64:$pointer"
	assert_value '.findings[].title' 'visits.own, visits.lent'
}

# trap_in_turns PROGRAM FUNCTION INSTRUCTION: in each of many bursts, the threads trap by turns there.
trap_in_turns() {
	local start at
	at=$(place "$@")
	for ((start = 100000000; start < 110000000; start += 1000000)); do
		attachment $BURST $start $((start + 400000)) 0 15 400000 0
		echo "sample event=1 $FIRST count=30 time=$start+1+10000*turn ip=$at addr=$HEAP regs=x0:$HEAP"
		echo "sample event=1 $SECOND count=30 time=$start+5000+10000*turn ip=$at addr=$HEAP+8 regs=x0:$HEAP+8"
	done
}

# Only one thread has timer samples on the line, so it is for the traps to show contention.
test_a_loop_that_traps_hold_up_is_one_access() {
	side_by_side lse "ip=$(place lse hit ldaddal)+4 regs=x0:$HEAP" ip=main "$(trap_in_turns lse hit ldaddal)"
	assert_value '.findings[].verdict' false-sharing
	side_by_side exclusives "ip=$(place exclusives hit ldaxr)+4 regs=x0:$HEAP" ip=main \
		"$(trap_in_turns exclusives hit ldaxr)"
	assert_value .findings '[]'
}

# held_twice SECOND_START [SECOND_THREAD]: one burst catches the first thread alone, and another both.
held_twice() {
	local trap
	trap="event=1 count=30 ip=$(place exclusives hit ldaxr) addr=$HEAP regs=x0:$HEAP"
	attachment $BURST 20000000 20900000 0 15 900000 0
	echo "sample $trap $FIRST time=20000001+10000*turn"
	attachment $BURST 50000000 50900000 0 15 900000 0
	echo "sample $trap $FIRST time=50000001+10000*turn"
	echo "sample $trap ${2:-$SECOND} time=$1+10000*turn"
}

test_a_quiet_burst_casts_no_doubt_if_two_loops_were_held_at_once() {
	local sample
	sample="ip=$(place exclusives hit ldaxr)+4 regs=x0:$HEAP"
	side_by_side exclusives "$sample" "$sample" "$(held_twice 50005000)"
	assert_value '.findings[].verdict' true-sharing
	side_by_side exclusives "$sample" "$sample" "$(held_twice 50400000)"
	assert_value '.conclusive, .findings' 'false []'
	# Another process has other memory at that address.
	side_by_side exclusives "$sample" "$sample" 'clock at=1' 'load 20 exclusives' "mmap 20 $HEAP 0x10000" \
		"$(held_twice 50005000 'task=20/21 cpu=1')"
	assert_value '.conclusive, .findings' 'false []'
}

run_tests
