#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The browser's screens, key by key: see tests/screens.
# shellcheck source=tests/lib-browser.sh
. "$SOURCE/tests/lib-browser.sh"

# two_processes OUTPUT [LINE]: they share a line, and each has a line of its own.
two_processes() {
	generate "$1" "${2:-}" - <<-'END'
		program app main serve check count tally conf:64 own:64
		program libpeek.so peek
		kernel tick
		comm 10 app exec
		load 10 app
		load 10 libpeek.so base=0x7f0000000000
		fork 10/11 10
		fork 20 10
		comm 20 helper
		sample hitm task=10/10 cpu=0 ip=check+16 addr=conf count=30 callers=serve+16,main+16
		sample hitm task=10/10 cpu=1 ip=check+16 addr=conf count=10 callers=main+32
		sample remote-hitm task=10/10 cpu=5 ip=peek addr=conf+32 count=20 weight=300
		sample store task=10/11 cpu=2,6 ip=count+32 addr=conf+8 count=50 callers=serve+32,main+16
		sample hitm task=20 cpu=3 ip=tally addr=own count=12 callers=main+48
		sample store-miss task=20 cpu=4 ip=tally+16 addr=own+8 count=7 callers=main+48
		sample hitm task=10/11 cpu=7 ip=tick addr=0xffff888000001000 count=5
		sample store task=10/10 cpu=0 ip=tick+16 addr=0xffff888000001000 count=3
	END
}

test_lines() {
	generate server.data 'server samples=3000 hot=12 processes=1' >/dev/null
	play browser-lines
}

test_functions() {
	generate scheduler.data scheduler
	play browser-functions
}

test_details() {
	two_processes app.data
	play browser-details
}

test_chains() {
	two_processes chains.data 'memory-events sample=+callchain'
	play browser-chains
}

test_filter() {
	two_processes app.data
	play browser-filter
}

# Each process maps its own copy of the program, as in containers.
test_copies_of_a_program_have_their_functions_in_common() {
	mkdir one two
	generate copies.data <<-'END'
		program one/app check count
		program two/app check count
		load 10 one/app
		sample hitm task=10 ip=check addr=0x10000 count=30
		sample store task=10 ip=count addr=0x10008 count=20
		load 20 two/app base=0x560000000000
		sample hitm task=20 ip=check addr=0x20000 count=10
		sample store task=20 ip=count addr=0x20008 count=5
	END
	open_browser 80x12 report -i copies.data
	press Down d f
	wait_for_text '^>\+ 100.00% +25 +\+ \[.\] check'
	assert_lacks screen 'no row here'
	press / 20000 Enter
	wait_for_text '^> +5 +0x20000'
	press F Down Down Enter
	wait_for_text '\[process 20\]'
	assert_matches screen '^> +5 +0x20000'
	press d a
	wait_for_text '^> +40 +40 .* nop'
	close_browser
}

test_names() {
	local reader=読み手がとても長い名前を持つ関数の一つ目です_reader
	local writer=書き手_with_a_name_that_is_longer_than_a_narrow_screen_is_wide
	generate names.data <<-END
		program app $reader $writer conf:64
		comm 10 app exec
		load 10 app
		fork 10/11 10
		sample hitm task=10/10 cpu=0 ip=$reader addr=conf count=30
		sample store task=10/11 cpu=1 ip=$writer addr=conf+8 count=20
	END
	play browser-names
}

test_empty() {
	generate quiet.data 'sample l1 task=10 ip=0x1000 addr=0x2000 count=9'
	generate scheduler.data scheduler
	play browser-empty
}

test_timer_samples() {
	need_x86_64
	need objdump
	cc -nostdlib -static -Wl,--build-id,-e,bump,-Ttext=0x401000 -o app -x assembler - <<-'END'
		.globl bump
		.type bump, @function
		bump: lock incq (%rdi); ret
		.size bump, . - bump
	END
	generate timer.data <<-'END'
		event cpu-clock timer
		load 10 app
		fork 10/11 10
		mmap 10 0x10000 0x1000
		clock tick=125000
		repeat 200
		sample task=10/10 cpu=0 ip=bump+4 regs=di:0x10000
		sample task=10/11 cpu=1 ip=bump+4 regs=di:0x10008
		end
	END
	play browser-timer
	assert_lacks "$SOURCE/tests/screens/browser-timer.txt" HITM
}

test_help() {
	two_processes app.data 'lost 100'
	play browser-help
}

test_the_manual_lists_every_key() {
	# shellcheck disable=SC2016 # AsciiDoc's backticks
	sed -nE 's/^`(.*)`:: /\1 /p' "$SOURCE/Documentation/perf-c2c-report.adoc" | sort -u >manual
	sed -nE '/^.Help$/,/^.q close/ s/^[|>] //p' "$SOURCE"/tests/screens/browser-{help*,annotate}.txt >help
	# A view's help leaves out the keys that the view has another use for.
	squeeze help | sed -e 's/^- Fold/c &/' -e 's/^^N /n &/' | sort -u | assert_same manual
}

test_hot_rows_have_colour_unless_it_is_refused() {
	local escape=$'\033'
	generate server.data 'server samples=3000 hot=12 processes=1' >/dev/null
	open_browser 80x20 report -i server.data
	wait_for_text ' 11 .*: ' # the last label to be worked out
	in_tmux capture-pane -p -e >coloured
	assert_contains coloured "${escape}[31m12.88%"
	assert_contains coloured "${escape}[32m3.39%"
	close_browser
	mv screen expected

	in_tmux set-environment NO_COLOR 1
	open_browser 80x20 report -i server.data
	wait_for_screen diff expected screen
	in_tmux capture-pane -p -e >plain
	assert_lacks plain "${escape}[31m"
	assert_lacks plain "${escape}[32m"
	close_browser
}

test_a_patch_has_colour() {
	local escape=$'\033'
	generate perf.data "load 10 $BUILD/workloads/reader" \
		'sample hitm task=10/11 cpu=0 ip=check_limit addr=conf count=100' \
		'sample hitm+locked task=10/12 cpu=1 ip=count_hit addr=conf+8 count=100'
	# shellcheck disable=SC2016 # for the inner shell
	open_terminal 80x70 bash -c 'PAGER=cat "$0" explain; "$0" explain --patch
		NO_COLOR=1 "$0" explain --patch; echo The end; read -r' "$PERF_C2C"
	wait_for_text 'The end'
	in_tmux capture-pane -p -e >coloured
	assert_equal "$(grep -c 'Keeps hits' coloured) $(grep -c "$escape\[32m.*Keeps hits" coloured)" '3 2'
	c2c explain --html -
	assert_matches out '^<ins>\+.*Keeps hits.*</ins>$'
	assert_matches out '^<del>-.*atomic_long hits'
}

test_the_profile_leaves_out_the_watchpoints() {
	generate perf.data memory-events 'event watchpoint type=5' 'program app bump' 'load 10 app' \
		'set task=10/10,10/11 cpu=0,1 ip=bump addr=0x1000' 'sample hitm' 'sample store' \
		'sample event=2'
	open_browser 120x10 report
	press Tab p
	wait_for_text 'Samples: .*mem-loads'
	assert_lacks screen watchpoint
	press Tab
	wait_for_text 'mem-stores'
	press Tab
	wait_for_text 'mem-loads'
	close_browser
}

run_tests
