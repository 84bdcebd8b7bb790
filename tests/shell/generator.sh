#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The recording generator, which every other test relies on.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"

test_a_seed_decides_the_recording() {
	generate one.data 'seed 5' scheduler
	generate same.data 'seed 5' scheduler
	generate other.data 'seed 6' scheduler
	run 0 cmp one.data same.data
	run 1 cmp one.data other.data
}

test_turns_run_on_through_a_repeat() {
	generate perf.data 'repeat 2' 'sample hitm count=2 addr=0x1000+64*turn' end
	c2c report --stdio
	assert_equal "$(grep -oE '0x10[0-9a-f]{2}' out | sort -u | xargs)" '0x1000 0x1040 0x1080 0x10c0'
}

test_mistakes_in_a_script_are_refused() {
	run 1 generate perf.data 'sample hitm adr=1'
	assert_contains err "'adr=1' is not expected"
	run 1 generate perf.data 'sample hitm ip=nowhere'
	assert_contains err "'nowhere' is no number, name or symbol"
	run 1 generate perf.data 'sample hitm weight=9..8'
	assert_contains err "'9..8' is backwards"
	run 1 generate perf.data 'comm 1 init' 'machine cpus=2'
	assert_contains err 'before the first record'
}

run_tests
