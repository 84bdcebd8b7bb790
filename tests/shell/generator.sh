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

test_mistakes_in_a_script_are_refused() {
	run 1 generate perf.data 'sample hitm adr=1'
	assert_contains err "'adr=1' is not expected"
	run 1 generate perf.data 'sample hitm ip=nowhere'
	assert_contains err "'nowhere' is no number, name or symbol"
	run 1 generate perf.data 'comm 1 init' 'machine cpus=2'
	assert_contains err 'before the first record'
}

run_tests
