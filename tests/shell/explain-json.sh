#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Saved findings, and `report --json`.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"

setup() {
	generate server.data 'server samples=3000 hot=8' >/dev/null
	c2c explain -i server.data --json
	mv out saved.json
}

# refuses FILTER TEXT: saved findings that jq has changed so are refused with TEXT.
refuses() {
	jq "$1" saved.json >changed.json
	c2c_fails 1 "changed.json$2" explain -i changed.json
}

test_saved_findings_read_back_unchanged() {
	c2c explain -i saved.json --json
	assert_same out saved.json
	assert_value '.findings | length > 3' true
	c2c explain -i server.data --full
	mv out direct
	c2c explain -i saved.json --full
	assert_same out direct
	c2c explain -i saved.json --json --limit 2
	assert_value '(.findings | length), .findings_left_out + 2' "2 $(jq '.findings | length' saved.json)"
}

test_every_contended_sample_counts_once() {
	cp saved.json out
	assert_value '[.findings[].share] | add * 1000 | round' 1000
	assert_value '[.contended, (.findings | map(.contended), map(.timeline[]), map(.pairs[].contended),
		map(.threads.cells[]), map(.nodes.cells[]) | add)] | length, (unique | length)' '6 1'
	assert_value '[.findings[] | select(.lines | length == 1) |
		([.fields[].sites[].contended] | add) == .contended] | unique' '[true]'
}

test_saved_findings_make_a_page() {
	c2c explain -i saved.json --html page.html
	assert_empty out
	assert_contains page.html "$(jq -r '.findings[0].lines[0]' saved.json)"
}

test_an_editor_may_have_saved_the_file() {
	{
		printf '\xef\xbb\xbf\r\n'
		jq '.added = 1' saved.json | sed 's/$/\r/'
	} >edited.json
	c2c explain -i edited.json --json
	assert_same out saved.json
}

test_findings_saved_without_callers_still_open() {
	assert_contains saved.json '"caller": null'
	grep -v '"caller"' saved.json >older.json
	c2c explain -i older.json --json
	assert_same out saved.json
}

test_saved_names_stay_text() {
	jq '.findings[0].title = "a\u001b[2J" | .findings[0].code = "\tb\u001b[2J\n"' saved.json >odd.json
	c2c explain -i odd.json
	assert_contains out 'a\x1b[2J'
	assert_contains out '    b\x1b[2J'
	assert_lacks out $'\033'
}

test_wrong_newer_and_damaged_files_are_refused() {
	refuses '.format = 2' ' has format 2, and this perf-c2c reads format 1'
	refuses '[1]' ' is JSON, but not the output of'
	refuses 'del(.findings)' ' is JSON, but not the output of'
	refuses 'del(.findings[1].fields[0].name)' ': findings[1].fields[0].name is missing'
	refuses '.findings[0].share = 2' ': findings[0].share is not a number from 0 to 1'
	refuses '.findings[0].verdict = "bad"' ': findings[0].verdict is not one of unknown, false-'
	refuses '.findings[0].lines[0] = 64' ': findings[0].lines[0] is not an address'
	refuses '.findings[0].lines = []' ': findings[0] has no lines'
	refuses '.findings[0].fields[0].size = 65' ': findings[0] has a field that lies outside'
	refuses '.findings[0].threads.cells = [1]' ': findings[0] has cells that do not fit'
	refuses '.samples = -1' ': samples is not a count'
	refuses '.notes = [null]' ': notes[0] is not a string'
	refuses '.doubt = 1' ': doubt is not a string or null'
	"$PERF_C2C" diff --json saved.json saved.json >diff.json
	c2c_fails 1 'diff.json is JSON, but not the output of' explain -i diff.json
	refuses '.line_size = 48' ': line_size is not'
	head -n 20 saved.json >cut.json
	c2c_fails 1 'cut.json:21: damaged JSON' explain -i cut.json
	truncate -s 1G cut.json
	c2c_fails 1 'never larger than 256 MiB' explain -i cut.json
}

test_report_gives_lines_rows_and_functions() {
	record_app 'machine cpus=8' <<-'END'
		sample remote-hitm task=10/11 cpu=0 ip=one+16 addr=data weight=200 count=30
		sample store task=10/12 cpu=5 ip=two addr=data+8 count=20
		sample remote-hit task=10/11 ip=one addr=heap count=7
		sample 0x102042 task=10/11 ip=one addr=heap count=2 # remote DRAM, without a snoop
	END
	c2c report --json
	assert_value '.format, .evidence, .display, .shared_line_count' '1 hardware tot 1'
	assert_value '.counts | .samples, .loads, .remote_hitm, .remote_hit, .remote_dram' '59 39 30 7 2'
	assert_value '.lines[] | .index, .share, .counts.stores, has("verdict")' '0 1 20 false'
	assert_value '.lines[0].rows[] | .offset, .function, .source, .mean_latency.remote_hitm' \
		'0 one app.c:101 200 8 two app.c:200 null'
	assert_value '.functions[] | .function, .share, (.writers[] | .function, .lines[].stores)' \
		'one 1 two 20'
	assert_value '.functions[0].writers[0].lines[0].address' "$(value '.lines[0].address')"
	c2c report --json --data
	assert_value '.lines[] | .verdict, .rows[].field' 'false-sharing data+0x0 data+0x8'
}

run_tests
