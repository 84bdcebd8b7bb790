#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The page of `explain --html`.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"

setup() {
	generate perf.data <<-'END'
		program app check '<script>' take conf:64 tickets:64
		comm 10 '"><img src=x>' exec
		load 10 app
		fork 10/11 10
		let WRITER check+256
		sample store task=10/11 cpu=1 ip=WRITER addr=conf count=50
		sample hitm task=10/10 cpu=0 ip=check addr=conf+16 count=300
		sample store task=10/10,10/11 cpu=0,1 ip=take addr=tickets count=50
		sample hitm task=10/10,10/11 cpu=0,1 ip=take addr=tickets count=100
	END
}

test_in_a_browser() {
	need chromium
	[[ ! ${SANITIZE:-}${NO_SLANG:-} ]] || skip "the page is the same in every build"
	local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update
		--allow-file-access-from-files --user-data-dir="$PWD/profile")
	((EUID)) || flags+=(--no-sandbox)
	c2c explain --html page.html
	cp "$SOURCE/tests/page/visit.js" .
	echo '<iframe src="page.html" width="360"></iframe><script src="visit.js"></script><pre>' >visit.html
	run 0 timeout 120 chromium "${flags[@]}" --dump-dom "file://$PWD/visit.html"
	assert_same <(sed -n 's/&lt;/</g; s/&gt;/>/g; s/^\(.*<pre>\)\?step //p' out) <<-'END'
		titles: conf+0x0, conf+0x10 | tickets+0x0
		scripts: 1, images: 0
		fields: 0.000% 25.000% 0.000%
		matrix: ,300,,
		at first: check | <script> | take
		folded: check | take
		second unfolded: check | take | take
		search for a writer: check | <script> (1 match)
		search for data: take | take | tickets+0x0 (1 match)
		search in vain:  (0 matches)
		search cleared: check | take ()
		fits: true
	END
}

test_it_stands_alone_and_names_stay_text() {
	c2c explain --html page.html
	assert_empty out
	assert_contains page.html '<code>&lt;script&gt;</code>'
	assert_contains page.html '&quot;&gt;&lt;img src=x&gt;'
	assert_equal "$(grep -o '<script' page.html | wc -l)" 1
	run 1 grep -E 'https?:|src="|@import|href="[^#]' page.html
}

test_saved_findings_give_a_page_without_functions() {
	"$PERF_C2C" explain --json >saved.json
	c2c explain -i saved.json --html page.html
	assert_contains page.html 'id="finding-2"'
	assert_lacks page.html 'id="functions"'
}

test_a_large_page_says_what_it_left_out() {
	local long names=() i
	printf -v long '&%.0s' {1..6000}
	for i in {1..60}; do
		names+=("f$i$long")
	done
	generate perf.data <<-END
		program app first ${names[*]}
		load 10 app
		fork 10/11 10
		mmap 10 0x7000000 0x100000 [heap] prot=rw
		repeat 60
		let LINE 0x7000000+64*turn
		let CODE first+256*turn
		sample store task=10/11 ip=CODE addr=LINE count=30
		sample hitm task=10/10 ip=CODE addr=LINE+8 count=5
		end
	END
	c2c explain --html page.html
	(($(stat -c %s page.html) < 5000000))
	grep -o 'Left out: [^<]*' page.html >remarks
	assert_matches remarks '[0-9]+ more findings'
	assert_matches remarks '[0-9]+ more readers'
	assert_equal "$(tail -c 15 page.html)" '</body></html>'
}

test_it_is_written_whole_or_not_at_all() {
	echo '<html>old' >page.html
	# shellcheck disable=SC2016 # for the inner shell
	run 1 bash -c 'trap "" XFSZ; ulimit -f 4; "$0" explain --html page.html' "$PERF_C2C"
	assert_contains err 'cannot write page.html: File too large'
	assert_equal "$(cat page.html*)" '<html>old'

	run 1 "$PERF_C2C" explain --html missing/page.html
	assert_contains err 'cannot write missing/page.html: No such file or directory'
}

test_it_replaces_only_a_page_or_an_empty_file() {
	local file
	"$PERF_C2C" explain --json >saved.json
	gzip -k perf.data
	echo 'a day of work' >notes.html
	for file in 'perf.data is a recording' 'saved.json is JSON' 'app is an ELF file' \
		'perf.data.gz is compressed with gzip' 'notes.html is not an HTML page'; do
		cp "${file%% *}" copy
		c2c_fails 2 "$file" explain -i <(gzip -dc perf.data.gz) --html "${file%% *}"
		cmp "${file%% *}" copy
	done
	c2c_fails 1 'Is a directory' explain --html .

	: >empty.html
	c2c explain --html empty.html
	echo '<!DOCTYPE HTML>' >page.html
	c2c explain --html page.html
	assert_contains page.html 'id="finding-2"'
	cmp page.html empty.html
}

test_permissions_and_links_stay() {
	local mode
	umask 022
	ln -s page.html link.html
	c2c explain --html link.html
	assert_equal "$(stat -c %a page.html)" 644
	for mode in 600 664; do
		chmod $mode page.html
		c2c explain --html link.html
		assert_equal "$(stat -c %a page.html) $(readlink link.html)" "$mode page.html"
	done
	# That takes root, and not just that of a user namespace.
	chown 12345:54321 page.html 2>/dev/null || return 0
	c2c explain --html page.html
	assert_equal "$(stat -c %u:%g page.html)" 12345:54321
}

test_streams_are_appended_to() {
	c2c explain --html page.html
	c2c explain --html -
	cmp out page.html
	run 1 test -e ./-
	cmp <("$PERF_C2C" explain --html /dev/stdout) page.html
	echo earlier >log
	# shellcheck disable=SC2129 # each command must open the log for itself
	"$PERF_C2C" explain --html /dev/stdout >>log
	"$PERF_C2C" explain --html /dev/stderr 2>>log
	"$PERF_C2C" explain --html /dev/fd/3 3>>log
	cat - page.html page.html page.html <<<earlier | cmp - log
	c2c_fails 2 'both need standard output' explain --json --html -
	c2c_fails 1 'No space left on device' explain --html /dev/full
}

run_tests
