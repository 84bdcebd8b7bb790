#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Recordings that are cut, unfinished, damaged or newer than this program.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-report.sh
. "$SOURCE/tests/lib-report.sh"
# shellcheck source=tests/lib-recordings.sh
. "$SOURCE/tests/lib-recordings.sh"

readonly SAMPLES='sample hitm count=100 addr=0x1000' SAMPLE_SIZE=88

# assert_partial SAMPLES TEXT [ARGUMENT...]: a report on so many samples, and a warning.
assert_partial() {
	c2c report --stdio "${@:3}"
	assert_statistics 'Total records' "$1" 'Load Local HITM' "$1"
	assert_contains err "$2"
}

test_a_killed_recorder() {
	local container
	for container in file zstd=1 zstd=2 big-endian directory; do
		rm -rf perf.data
		generate perf.data "container killed $container" "$SAMPLES"
		assert_partial 100 'was the recorder killed?'
	done
}

test_a_recorder_killed_inside_a_record() {
	generate perf.data 'container killed' "$SAMPLES"
	truncate --size=-20 perf.data
	assert_partial 99 'was the recorder killed?'
}

test_a_cut_file() {
	generate perf.data "$SAMPLES"
	truncate --size=$(($(od -An -tu8 -j40 -N8 perf.data) + 60 * SAMPLE_SIZE + 9)) perf.data
	assert_partial 60 'perf.data is cut short'
}

test_a_file_cut_in_its_features() {
	generate perf.data "$SAMPLES"
	truncate --size=-100 perf.data
	assert_partial 100 'cut short'
}

test_a_file_cut_in_its_header() {
	generate perf.data "$SAMPLES"
	truncate --size=200 perf.data
	c2c_fails 1 'perf.data is cut short' report
	truncate --size=50 perf.data
	c2c_fails 1 'perf.data is cut short' report
}

test_a_cut_pipe() {
	generate perf.data 'container pipe' "$SAMPLES"
	assert_partial 98 'standard input' -i - < <(head -c -$((SAMPLE_SIZE + 20)) perf.data)
}

test_a_cut_compressed_stream() {
	generate perf.data 'container pipe zstd=2' "$SAMPLES" round "$SAMPLES"
	truncate --size=-20 perf.data
	assert_partial 100 perf.data
}

test_a_record_of_no_size() {
	generate perf.data 'container pipe' "$SAMPLES"
	head -c 64 /dev/zero >>perf.data
	assert_partial 100 'only the samples before that count'
}

test_damaged_samples_are_left_out() {
	generate perf.data "$SAMPLES" 'record 9 u64:1,u64:2' 'record 9 u64:999,zeros:72' "$SAMPLES"
	assert_partial 200 'left out 2 damaged samples'
}

test_lost_samples_are_reported() {
	generate perf.data "$SAMPLES" 'lost 30' 'lost 12 cpu=3'
	assert_partial 100 42
	assert_contains err lost
}

test_unknown_records_and_features_are_skipped() {
	local container
	generate perf.data "$SAMPLES"
	c2c report --stdio
	mv out expected
	mv err expected-err
	for container in file pipe zstd=1; do
		generate perf.data "container $container" 'feature 200 0102030405' 'feature 60' \
			'record 50 u64:1,u64:2' 'record 200 zeros:4000' "$SAMPLES"
		c2c report --stdio
		assert_same out expected
		assert_same err expected-err
	done
}

test_a_damaged_section_costs_a_warning() {
	local section
	for section in numa 'numa u32:2,u32:0' 'memory u64:1,u64:4096,u64:1,u64:0,u64:99,u64:99' \
		'caches u32:1,u32:5' 'events u32:2,u32:128' 'arch u32:4000' 'cpus 08' \
		'build-ids u32:0,u16:2,u16:4000' 'groups u32:1,string:g,u32:7,u32:9'; do
		generate perf.data "feature $section" "$SAMPLES"
		assert_partial 100 'going on without it'
	done
}

test_random_damage() {
	varied_recordings whole
	damage_many 77 whole/*.data >outcomes || fail "$(cat outcomes)"
	assert_matches outcomes '^[1-9][0-9]* reports, [1-9][0-9]* refusals, 0 faults$'
}

run_tests
