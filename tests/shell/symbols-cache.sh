#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The cache of debug sections that were unpacked.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"

unset PERF_C2C_NO_DWARF_CACHE
CACHE=.cache/perf-c2c/dwarf

# build LINE: the program has a .debug_line of over a megabyte, and always the same build id.
build() {
	printf '#line %d\nvoid bump(long *counter) { ++*counter; }\nint main(void) { return 0; }\n' "$1" >app.c
	cc -g -O1 -Wl,--build-id=0x0123456789abcdef0123456789abcdef01234567 -o app app.c
	objcopy --dump-section .debug_line=lines app
	truncate -s 1100000 lines
	objcopy --update-section .debug_line=lines app
	objcopy --compress-debug-sections=zlib app
	rm -rf .debug
	generate perf.data 'load 10 app' 'mmap 10 0x10000 0x1000' \
		'sample hitm,store count=10 task=10/11,10/12 cpu=0,1 ip=bump addr=0x10000'
}

setup() {
	need objcopy
	build 700
}

assert_line_is() {
	c2c report --stdio
	assert_contains out "app.c:$1"
}

list_sizes() {
	find $CACHE -type f -printf '%s\n' | sort -n | xargs
}

test_a_large_section_is_kept_for_its_owner_and_used() {
	assert_line_is 700
	assert_equal "$(list_sizes)" 1100000
	assert_equal "$(stat -c %a $CACHE $CACHE/* | xargs)" '700 600'
	assert_line_is 700

	dd if=/dev/zero of="$(echo $CACHE/*)" bs=4096 count=1 conv=notrunc status=none
	c2c report --stdio
	assert_lacks out app.c:700
}

test_other_contents_with_the_same_build_id_are_not_mistaken() {
	assert_line_is 700
	build 701
	assert_line_is 701
}

test_an_entry_that_was_cut_short_is_made_again() {
	assert_line_is 700
	truncate -s 10 $CACHE/*
	assert_line_is 700
	assert_equal "$(list_sizes)" 1100000
}

test_the_longest_unused_make_room() {
	mkdir -p $CACHE
	truncate -s 1G $CACHE/old $CACHE/recent
	touch -d '2 days ago' $CACHE/old
	assert_line_is 700
	assert_equal "$(list_sizes)" '1100000 1073741824'
	test -e $CACHE/recent
}

test_a_cache_that_cannot_be_written_changes_nothing() {
	touch .cache
	assert_line_is 700
	rm .cache
	(ulimit -f 500 && assert_line_is 700)
	assert_equal "$(list_sizes)" ''
}

test_it_can_be_turned_off() {
	PERF_C2C_NO_DWARF_CACHE=1 assert_line_is 700
	test ! -e .cache
}

run_tests
