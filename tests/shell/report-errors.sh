#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Wrong usage, files that cannot be read, limits, and where the output goes.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"

setup() {
	generate perf.data 'sample hitm count=3 addr=0x1000'
}

test_wrong_usage() {
	c2c_fails 2 "'frobnicate' is not a command" frobnicate
	c2c_fails 2 --frobnicate report --frobnicate
	c2c_fails 2 extra.data report extra.data
	c2c_fails 2 -i report -i
	c2c_fails 2 --stats report --function --stats
	run 2 "$PERF_C2C"
	assert_contains err Usage:
}

test_wrong_values() {
	c2c_fails 2 everything report -d everything
	c2c_fails 2 colour report -c pid,colour
	c2c_fails 2 sideways report -g sideways
	c2c_fails 2 many report --threads many
	c2c_fails 2 --threads report --threads -1
	c2c_fails 2 iaddr report --function -c pid
}

test_spaces_in_a_list_of_fields() {
	c2c report -c tid,dso
	grep -v grouping out >expected
	c2c report -c 'tid, dso'
	grep -v grouping out >spaced
	assert_same spaced expected
}

test_empty_paths_count_as_not_given() {
	c2c report
	mv out expected
	c2c report --input= --vmlinux= --kallsyms= --symfs=
	assert_same out expected
}

test_advice_names_the_display_that_would_show_lines() {
	c2c report -d peer
	assert_matches err 'try -d tot$'
	generate perf.data 'sample peer count=3 addr=0x1000'
	c2c report -d tot
	assert_matches err 'try -d peer$'
}

test_usage_is_checked_before_the_input() {
	c2c_fails 2 everything report -i missing.data -d everything
}

test_help_and_version() {
	c2c report --help
	assert_contains out --coalesce
	assert_empty err
	c2c --version
	assert_matches out '^perf-c2c [0-9]+\.[0-9]+\.[0-9]+$'
}

test_files_that_are_not_recordings() {
	c2c_fails 1 'missing.data: no such file' report -i missing.data
	: >empty.data
	c2c_fails 1 'empty.data is empty' report -i empty.data
	c2c_fails 1 'standard input is empty' report -i - <empty.data
	c2c_fails 1 'is not a perf recording' report -i "$PERF_C2C"
	echo PERF >short.data
	c2c_fails 1 short.data report -i short.data
	printf 'PERFFILE%0100d' 0 >ancient.data
	c2c_fails 1 'before Linux 3.4' report -i ancient.data
	mkdir folder
	c2c_fails 1 'folder is a directory' report -i folder
}

test_a_missing_vmlinux() {
	c2c_fails 1 missing-vmlinux report --stdio -k missing-vmlinux
}

test_a_name_with_control_characters() {
	c2c_fails 1 'a\x1b[2J\x0ab' report -i $'a\e[2J\nb'
}

test_an_unreadable_file() {
	local unprivileged=()
	((EUID)) || unprivileged=(setpriv '--bounding-set=-dac_override,-dac_read_search')
	chmod 0 perf.data
	! "${unprivileged[@]}" test -r perf.data || skip 'this user can read every file'
	run 1 "${unprivileged[@]}" "$PERF_C2C" report
	assert_contains err 'perf.data: Permission denied'
}

test_someone_elses_file_needs_force() {
	chown 12345 perf.data 2>/dev/null || skip 'only root can give a file away'
	c2c_fails 1 'use -f' report --stats
	c2c report --stats -f
	assert_equal "$(statistic 'Total records')" 3
}

test_a_directory_without_its_samples() {
	generate folder 'container directory' 'sample hitm addr=0x1000'
	rm folder/data.*
	c2c_fails 1 data.0 report -i folder
}

test_limits() {
	generate perf.data 'feature cpus u32:8193,u32:8193'
	c2c_fails 1 'too many CPUs; the limit is 8192' report
	generate perf.data 'node turn count=1025'
	c2c_fails 1 'the limit is 1024' report
	generate perf.data 'machine cpus=1' 'event cycles count=4097'
	c2c_fails 1 'too many events; the limit is 4096' report
}

test_counters_have_64_bits() {
	generate perf.data 'lost 0x100000001 samples count=2' 'sample hitm addr=0x1000'
	c2c report --stats
	assert_contains err 8589934594
}

test_a_full_disk() {
	# shellcheck disable=SC2016 # for the inner shell
	run 1 sh -c '"$0" report --stdio >/dev/full' "$PERF_C2C"
	assert_contains err 'No space left on device'
}

test_a_closed_stdout() {
	# shellcheck disable=SC2016 # for the inner shell
	run 1 sh -c 'cat perf.data | "$0" report -i - >&-' "$PERF_C2C"
	assert_contains err 'cannot write the output'
}

# on_terminal STATUS COMMAND: its screen goes to `out`.
on_terminal() {
	need script
	run "$1" env TERM=xterm SHELL=/bin/sh script --quiet --return --command "$2" /dev/null
}

test_the_pager() {
	c2c report --stdio
	mv out expected
	PAGER='cat >paged' on_terminal 0 "'$PERF_C2C' report --stdio"
	assert_same paged expected
	assert_empty out
	PERF_PAGER='cat >preferred' PAGER=false on_terminal 0 "'$PERF_C2C' report --stdio"
	assert_same preferred expected
}

test_no_pager() {
	PAGER='cat >paged' c2c report --stdio
	assert_contains out 'Cache Line Table'
	run 1 test -e paged
	PAGER='' on_terminal 0 "'$PERF_C2C' report --stdio"
	assert_contains out 'Cache Line Table'
}

test_leaving_the_pager_early() {
	generate perf.data 'sample hitm count=1000 addr=0x1000+64*turn'
	PAGER='head -n 2' on_terminal 0 "'$PERF_C2C' report --stdio"
	assert_contains out 'Trace Event Information'
	assert_equal "$(wc -l <out)" 2
}

test_a_missing_pager() {
	PAGER=no-such-pager on_terminal 1 "'$PERF_C2C' report --stdio"
	assert_contains out "cannot run the pager 'no-such-pager'"
}

test_a_terminal_is_not_a_recording() {
	on_terminal 1 "'$PERF_C2C' report -i -"
	assert_contains out 'standard input is a terminal'
}

run_tests
