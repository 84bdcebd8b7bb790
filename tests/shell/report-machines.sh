#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Odd machines, events and sample layouts.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-report.sh
. "$SOURCE/tests/lib-report.sh"

readonly SHARING='sample hitm,hitm,store count=9 cpu=0,5 ip=0x400000 addr=0x1000 weight=200'

# Prints a line's address, HITMs and stores.
line_counts() {
	line_table | pick 2,6,11
}

test_a_node_without_cpus() {
	generate perf.data 'node 0 0-7' 'node 1' "$SHARING phys=0x200001000"
	c2c report --stdio -NN
	assert_equal "$(line_table | pick 2,3,6)" '0x1000 1 6'
	assert_matches out ' 0\{0,5\}$'
}

test_offline_cpus() {
	generate perf.data 'machine cpus=16 online=4' 'node 0 0,2' 'node 1 5,15' \
		'sample hitm count=3 cpu=0,5,15 addr=0x1000'
	c2c report --stdio -NN
	assert_matches out ' 0\{0\} +1\{5,15\}$'
}

test_the_largest_machine() {
	generate perf.data 'machine cpus=8192 nodes=64' 'sample hitm count=2 cpu=0,8191 addr=0x1000'
	c2c report --stdio -NN
	assert_matches out ' 0\{0\} +63\{8191\}$'
}

test_an_impossible_cpu_is_on_no_node() {
	generate perf.data 'sample hitm count=4 cpu=1,8,100000,0xfffffffe addr=0x1000'
	c2c report --stdio -NN
	assert_equal "$(line_counts)" '0x1000 4 0'
	assert_matches out ' 0\{1\}$'
}

test_no_cpu_count() {
	generate perf.data 'without cpus' "$SHARING"
	c2c report --stdio -NN
	assert_matches out ' 0\{0\} +1\{5\}$'
}

test_samples_without_a_cpu() {
	generate perf.data 'memory-events sample=-cpu' "$SHARING"
	c2c report --stdio
	assert_equal "$(line_counts)" '0x1000 6 3'
}

test_samples_without_a_weight() {
	generate perf.data 'memory-events sample=-weight' "$SHARING"
	c2c report --stdio
	assert_equal "$(pareto_rows | pick 2,11,13)" '100.00% 0 9'
}

test_samples_without_a_physical_address() {
	generate perf.data 'memory-events sample=-phys' "$SHARING"
	c2c report --stdio
	assert_equal "$(line_table | pick 2-4,6)" '0x1000 N/A 0 6'
}

test_samples_without_a_time() {
	generate perf.data 'memory-events sample=-time' 'program app reader' 'load 1 app' \
		'sample hitm count=3 ip=reader addr=0x1000'
	c2c report --stdio
	assert_equal "$(pareto_rows | pick 13,16)" '3 reader'
}

test_only_the_low_half_of_a_weight_struct_is_latency() {
	generate perf.data 'sample hitm addr=0x1000 weight=0x0007000500000123'
	c2c report --stdio
	assert_equal "$(pareto_rows | pick 11)" $((0x123))
}

test_loads_only() {
	generate perf.data 'event cpu/mem-loads/P' 'sample hitm count=4 addr=0x1000'
	c2c report --stdio
	assert_equal "$(line_counts)" '0x1000 4 0'
	assert_matches out '^  Events +: cpu/mem-loads/P$'
}

test_amd_samples_that_touch_no_memory() {
	generate perf.data 'machine cpuid=AuthenticAMD,25,17,1' 'event ibs_op// type=11' \
		'sample none count=20 ip=0x400000' "$SHARING"
	c2c report --stdio
	assert_statistics 'Total records' 29 'Load Operations' 6 'Unable to parse data source' 20
	assert_equal "$(line_counts)" '0x1000 6 3'
}

test_events_with_different_layouts() {
	generate perf.data <<-END
		event loads sample=+callchain,+raw,+regs,+stack,+branches stack=32
		event stores sample=-weight,+old-weight,-phys,+transaction,+data-page
		sample hitm count=4 event=loads addr=0x1000 weight=150 raw=0102 stack=u64:7 branches=1/2
		sample store count=3 event=stores addr=0x1000
	END
	c2c report --stdio -g none
	assert_equal "$(line_counts)" '0x1000 4 3'
	assert_equal "$(pareto_rows | pick 11)" 150
}

test_a_hybrid_cpu_with_five_events() {
	generate perf.data <<-END
		event cpu_core/mem-loads-aux/
		event cpu_core/mem-loads,ldlat=30/ member
		event cpu_atom/mem-loads,ldlat=30/P type=10
		event cpu_core/mem-stores/P
		event cpu_atom/mem-stores/P type=10
		sample hitm count=6 event=1,2 cpu=0,7 addr=0x1000
		sample store count=4 event=3,4 cpu=0,7 addr=0x1000
	END
	c2c report --stdio
	assert_equal "$(line_counts)" '0x1000 6 4'
	assert_equal "$(grep -c ': cpu_\(core\|atom\)/' out)" 5
}

# perf makes a sample of each counter that has moved.
test_a_group_that_is_read_with_each_sample() {
	generate perf.data <<-END
		event loads sample=+read read=+group,+enabled,+running
		event cycles member sample=+read read=+group,+enabled,+running
		sample hitm count=4 addr=0x1000 counts=1000,0 weight=150
	END
	c2c report --stdio
	assert_equal "$(line_counts)" '0x1000 4 0'
	assert_equal "$(pareto_rows | pick 11)" 150
}

run_tests
