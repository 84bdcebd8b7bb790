#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The text of `report` with each flag. The files in tests/expected are what perf 7.3 prints for
# these recordings, with 0.0% for its -nan%.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-report.sh
. "$SOURCE/tests/lib-report.sh"

workload() {
	cat <<-END
		program app check_limit count_hit update_a_counter_with_a_very_long_name conf:128
		kernel vmlinux schedule runqueues:64
		comm 10 app exec
		load 10 app
		mmap 10 0x7e0000000000 0x10000 /dev/shm/pool shared inode=7
		fork 10/11 10
		comm 10/11 worker
		fork 20 10
		set task=10/10,10/11 cpu=0,1,5 weight=40..400
		sample $1,$2,l1,l2 count=40 ip=check_limit+16 addr=conf
		sample store,store-miss,store-na count=20 ip=count_hit addr=conf+8
		sample $1+locked,store count=14 ip=update_a_counter_with_a_very_long_name addr=conf+64
		sample $2,$2,ram,store count=24 task=10,20,20 cpu=4..7 ip=count_hit+32 addr=0x7e0000000010
		sample $1,lfb,store count=15 task=20 cpu=2 ip=schedule,schedule+16 addr=runqueues+32
		sample l3,remote-ram,remote-hit,store count=8 ip=check_limit addr=0x7e0000001000
	END
}

setup() {
	workload hitm remote-hitm | generate perf.data
}

# assert_report NAME FIRST_TITLE ARGUMENT...: the report from that title on.
assert_report() {
	c2c report "${@:3}"
	sed -n "/$2/,\$p" out >"$1.txt"
	assert_same "$1.txt" "$SOURCE/tests/expected/report-$1.txt"
	assert_empty err
}

assert_tables() {
	assert_report "$1" 'c2c details' --stdio "${@:2}"
}

assert_pareto() {
	assert_report "$1" 'Distribution Pareto' --stdio "${@:2}"
}

test_stdio() {
	assert_report default . --stdio
}

test_text_is_the_default_off_a_terminal() {
	c2c report
	assert_equal "$(line_table | pick 2,6 | head -n 2)" $'0x55d001100000 20\n0x7e0000000000 12'
}

test_stats() {
	c2c report --stats
	sed '/Cache Line Table/,$d' "$SOURCE/tests/expected/report-default.txt" | head -n -2 |
		assert_same out
}

test_input() {
	mv perf.data other.data
	assert_report default . --stdio -i other.data
	assert_report default . --stdio --input=other.data --force
}

test_options_that_are_the_default() {
	assert_report default . --stdio -d tot -c iaddr -g none
}

test_display_local() {
	assert_tables local -d lcl
}

test_display_remote() {
	assert_tables remote --display=rmt
}

test_peer_is_the_default_on_arm() {
	workload peer remote-peer | generate perf.data 'machine arch=aarch64' -
	assert_report peer . --stdio
	workload peer remote-peer | generate perf.data
	assert_report peer . --stdio -d peer
}

test_show_all() {
	assert_tables show-all --show-all
}

test_double_lines() {
	assert_tables double-cl --double-cl
}

test_coalesce_by_thread() {
	assert_pareto by-thread -c pid,tid,iaddr
}

test_coalesce_by_object() {
	assert_pareto by-object --coalesce dso
}

test_node_counts() {
	assert_pareto node-counts -N
}

test_node_cpus() {
	assert_pareto node-cpus -NN
	assert_pareto node-cpus --node-info --node-info
}

test_full_symbols_without_source() {
	assert_pareto full-symbols --full-symbols --no-source
}

test_vmlinux() {
	generate perf.data 'kernel no-cache vmlinux=vmlinux schedule runqueues:64' \
		'sample hitm ip=schedule+32 addr=runqueues'
	c2c report --stdio -k vmlinux
	assert_equal "$(pareto_rows | pick 15,16,18)" '[k] schedule kernel.c:202'
}

test_lines_under_a_thousandth_are_hidden() {
	generate perf.data 'mmap 1 0x1000 0x1000' 'set ip=0x1f00' \
		'sample hitm addr=0x1000 count=1997' 'sample hitm addr=0x1040 count=2' \
		'sample hitm addr=0x1080'
	c2c report --stdio
	assert_equal "$(line_table | pick 2,6)" $'0x1000 1997\n0x1040 2'
	assert_statistics 'Total Shared Cache Lines' 3
	c2c report --stdio --show-all
	assert_equal "$(line_table | pick 2,6)" $'0x1000 1997\n0x1040 2\n0x1080 1'
}

test_totals_of_a_server() {
	generate perf.data 'server samples=5000' >totals
	c2c report --stats
	assert_totals totals
}

run_tests
