#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Arm SPE traces. perf 7.3 gives the same reports for these recordings.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"

readonly NEOVERSE_V1=0x411fd401 AMPERE_ONE=0xc00fac40 HISILICON=0x481fd060 UNKNOWN=0x410fd070
readonly LOAD=0 STORE=1 USER_LEVEL=0x8000000000000000 KERNEL_LEVEL=0xa000000000000000

# header MIDR...: the start of a recording, with that core in each CPU; one MIDR gives version 1.
header() {
	local cpu=0 midr info="u64:2,u64:4,u64:8,u64:$#"
	for midr; do
		info+=",u64:0x1010101010101010,u64:$((cpu++)),u64:4,u64:$midr,u64:8,u64:256,u64:0"
	done
	(($# > 1)) || info=u64:8,u64:1
	cat <<-END
		machine arch=aarch64 cpuid=$1 cpus=2 nodes=2
		pmu arm_spe_0 8
		event arm_spe_0/ts_enable=1/ type=8
		event dummy:u type=1 config=9
		feature 18 u64:0
		record time-conv u64:1,u64:4,u64:1000
		record auxtrace-info u32:4,u32:0,$info
		program app reader writer conf:512
		comm 10 app exec time=1010
		load 10 app time=1020
		fork 10/11 10 time=1030
		let stamp 1000
	END
}

# operation KIND IP ADDRESS SOURCE EVENTS [TID]: the packets of one record, with a comma after.
operation() {
	printf 'b0,u64:%s,98,u16:%s,99,u16:7,' "$USER_LEVEL+$2" "100+$4"
	[[ -z ${6:-} ]] || printf '65,u32:%s,' "$6"
	printf '49,u8:%s,62,u32:%s,b2,u64:%s,53,u16:%s,0000,71,u64:stamp,' "$1" "$5" "$3" "$4"
}

# every_source MIDR: a load with each data source, on a line of its own, and a store.
every_source() {
	local code packets=
	for code in {0..19}; do
		packets+=$(operation $LOAD reader "conf+16*$code" "$code" 2 10)
	done
	generate perf.data "$(header "$1")" \
		"auxtrace $packets$(operation $STORE writer conf 0 6 11)00 cpu=0"
	c2c report
}

figures() {
	local label
	for label in 'Load L1D hit' 'Load L2D hit' 'Load LLC hit' 'Load Local HITM' 'Load Remote HITM' \
		'Load HIT Local Peer' 'Load HIT Remote Peer' 'Load Local DRAM' 'Store L1D Hit'; do
		printf '%s ' "$(statistic "$label")"
	done
}

test_neoverse_sources() {
	every_source $NEOVERSE_V1
	assert_equal "$(statistic 'Total records')" 21
	assert_equal "$(statistic 'Cachelines sort on')" 'Peer Snoop'
	assert_equal "$(figures)" '1 2 3 0 0 3 1 1 0 '
}

test_ampere_one_sources() {
	every_source $AMPERE_ONE
	assert_equal "$(figures)" '1 2 1 0 0 1 1 1 0 '
}

test_hisilicon_sources() {
	every_source $HISILICON
	assert_equal "$(figures)" '1 2 4 3 2 2 2 1 0 '
}

test_an_unknown_core_goes_by_its_events() {
	local snooped_modified=$((1 << 8 | 1 << 21 | 1 << 23))
	generate perf.data "$(header $UNKNOWN)" "auxtrace $(
		operation $LOAD reader conf 9 4 10
		operation $LOAD reader conf 9 $snooped_modified 10
		operation $LOAD reader conf 9 $((1 << 19 | 1 << 3)) 10
		operation $STORE writer conf+8 0 4 11
	)00 cpu=0"
	c2c report -d tot
	assert_equal "$(figures)" '1 1 1 1 0 0 0 0 1 '
	assert_contains err 'MIDR 0x410fd070'
}

test_each_cpu_has_its_own_core() {
	generate perf.data "$(header $NEOVERSE_V1 $AMPERE_ONE)" \
		"auxtrace $(operation $LOAD reader conf 9 2 10)00 cpu=0" \
		"auxtrace $(operation $LOAD reader conf 9 2 11)00 cpu=1"
	c2c report
	assert_equal "$(figures)" '0 2 0 0 0 1 0 0 0 '
}

test_rows_have_threads_symbols_and_latencies() {
	local tagged=0x5a00000000000000
	generate perf.data "$(header $NEOVERSE_V1)" \
		"auxtrace $(operation $LOAD reader+16 conf+$tagged 9 2 10)00 cpu=0 count=3" \
		"auxtrace $(operation $STORE writer conf+8 0 2 11)00 cpu=1 count=2"
	c2c report -c pid,tid,iaddr
	squeeze out >table
	assert_matches table '^0.00% 100.00% .* 0x0 N/A 0 10 10:app 0x[0-9a-f]+ 0 109 0 3 1 \[.\] reader app app.c:101 0$'
	assert_matches table ' 100.00% 0x8 N/A 0 10 11:app .* 2 1 \[.\] writer app app.c:200 1$'
}

# The pointer has a tag, which SPE passes on.
test_heap_data_gets_its_names() {
	local heap=0x0b00000010000000 packets
	need aarch64-linux-gnu-gcc jq
	aarch64-linux-gnu-gcc -O2 -g -o app -x c - <<-'END'
		struct conf { long limit, hits; };
		long reader(struct conf *conf) { return conf->limit; }
		void writer(struct conf *conf, long hits) { conf->hits = hits; }
		int main(void) { return 0; }
	END
	packets=$(operation $LOAD reader $heap 9 2 10)
	generate perf.data "$(header $NEOVERSE_V1 | grep -v '^program')" 'mmap 10 0x10000000 0x1000 time=1025' \
		'repeat 50' 'let stamp 1000+turn' "auxtrace ${packets}00 cpu=0" \
		"auxtrace $(operation $STORE writer $heap+8 0 6 11)00 cpu=1" end
	c2c explain --json
	assert_value '.findings[] | .verdict, (.fields[] | .name, .readers, .writers)' \
		'false-sharing struct conf.limit ["reader"] [] struct conf.hits [] ["writer"]'
}

test_kernel_addresses_get_their_top_byte() {
	generate perf.data "$(header $NEOVERSE_V1)" \
		"auxtrace $(operation $LOAD "$KERNEL_LEVEL-$USER_LEVEL+0xff800080001000" 0xff000012345680 9 2 10)00 cpu=0"
	c2c report
	assert_contains out 0xffff000012345680
	assert_contains out '[k] 0xffff800080001000'
}

test_switches_tell_the_thread_without_context_packets() {
	local packets
	packets=$(operation $LOAD reader conf 9 2)
	generate perf.data "$(header $NEOVERSE_V1)" \
		'record switch-cpu u32:10,u32:10 misc=0x2000 task=0 cpu=1 time=2000' \
		'record switch-cpu u32:10,u32:11 misc=0x2000 task=10 cpu=1 time=4000' \
		"auxtrace ${packets/stamp/1400}${packets/stamp/1600}${packets/stamp/1700}00 cpu=1"
	c2c report -c tid
	squeeze out >table
	assert_matches table '^0.00% 33.33% .* 10:app '
	assert_matches table '^0.00% 66.67% .* 11:app '
}

test_damaged_packets_are_counted() {
	generate perf.data "$(header $NEOVERSE_V1)" \
		"auxtrace ffff,$(operation $LOAD reader conf 9 2 10)b0,u64:1 cpu=0"
	c2c report
	assert_equal "$(statistic 'Load HIT Local Peer')" 1
	assert_contains err 'left out 11 damaged bytes'
}

test_an_unknown_core_gives_no_all_clear() {
	local neoverse_n3=0x410fd8e0
	every_source $neoverse_n3
	c2c explain --json
	assert_contains out '"doubt_cause": "blind-hardware"'
	run 1 "$PERF_C2C" diff --check perf.data perf.data
}

# The flags of an AUX record: 1 is truncated, and 8 a collision.
test_lost_trace_data_is_reported() {
	generate perf.data "$(header $NEOVERSE_V1)" 'record aux u64:0,u64:64,u64:'{0,1,1,8} \
		"auxtrace $(operation $LOAD reader conf 0 2 10)00 cpu=0"
	c2c explain --json
	assert_contains err '2 of 4 trace buffers lost data'
	assert_contains err 'in 1 of 4 trace buffers the CPU dropped samples'
	assert_contains out '"lost": null'
}

run_tests
