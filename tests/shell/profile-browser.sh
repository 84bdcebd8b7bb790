#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# `profile` in the browser: see tests/screens.
# shellcheck source=tests/lib-browser.sh
. "$SOURCE/tests/lib-browser.sh"
# shellcheck source=tests/lib-profile.sh
. "$SOURCE/tests/lib-profile.sh"

shows_blocks() {
	grep -e ' -> ' screen | cut -c 2- >blocks
	squeeze blocks | diff -u expected -
}

test_a_group_has_the_blocks_of_the_text() {
	record_blocks perf.data
	c2c profile --total-cycles --group
	rows | grep -e ' -> ' >expected
	assert_equal "$(wc -l <expected)" 3
	open_browser 120x10 profile --total-cycles --group
	wait_for_screen shows_blocks
	assert_contains screen "Samples: 4  of events 'anon group { cycles, instructions }'"
	close_browser
}

test_an_empty_table_says_why() {
	record_group perf.data
	open_browser 80x10 profile --percent-limit 100
	wait_for_text 'Note: no entry reaches the --percent-limit'
	close_browser
}

test_an_empty_function_view_leads_to_the_profile() {
	generate perf.data 'program app reader' 'load 10 app' 'sample l1 task=10 ip=reader addr=0x1000'
	open_browser 80x10 report
	press Tab p
	wait_for_text 'reader  app'
	close_browser
}

test_hierarchy() {
	record_group perf.data
	play profile-hierarchy
}

test_events_statistics_and_help() {
	record_blocks perf.data
	play browser-help-profile
}

run_tests
