#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# `profile` on branch stacks: the table, the statistics, histories and blocks.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-profile.sh
. "$SOURCE/tests/lib-profile.sh"

setup() {
	record_blocks perf.data
}

# statistics FROM/TO/KIND...: prints the block on one line. Its cycles give each branch a row.
statistics() {
	local IFS=, branch branches=()
	for branch; do
		branches+=("${branch%/*}/$((${#branches[@]} + 1))/${branch##*/}")
	done
	printf '%s\n' 'event cycles sample=+branches' start "sample ip=main branches=${branches[*]}" |
		record_app one.data
	c2c profile -i one.data
	sed '1,/^# Branch Statistics:/d; /^#/d' out | xargs
}

test_a_row_is_a_branch_unless_that_is_refused() {
	c2c profile
	assert_matches out '^# +Overhead +Command +Source Shared Object +Source Symbol +Target Symbol +Basic Block Cycles$'
	assert_rows <<-'END'
		50.00% 50.00% app app [.] parse [.] main 100
		50.00% 0.00% app app [.] emit [.] parse 20
		0.00% 50.00% app app [.] rare [.] parse 40
		UNCOND: 12.5%
		CALL: 37.5%
		RET: 50.0%
	END
	c2c profile --no-branch-stack
	assert_rows <<<'100.00% 100.00% app app [.] main'
}

test_branch_keys() {
	record_app flags.data <<-'END'
		event cycles sample=+branches
		start
		kernel tick
		sample ip=main count=2 branches=tick+16/main/0/mispredicted
		sample ip=main branches=emit/0x99/3/in-tx+abort
	END
	c2c profile -i flags.data -s symbol_from,dso_to,srcline_to,mispredict,in_tx,abort,cycles
	assert_rows <<-'END'
		66.67% [k] tick app app.c:100 Y . . -
		33.33% [.] emit [unknown] ??:0 N T A 3
	END
}

test_each_type() {
	local number names=(- - UNCOND IND CALL IND_CALL RET SYSCALL SYSRET COND_CALL COND_RET ERET IRQ SERROR NO_TX)
	local extended=(FAULT_ALGN FAULT_DATA FAULT_INST ARCH_1) branches=() expected=()
	for number in {2..14}; do
		branches+=("main/main+8/$number")
		expected+=("${names[number]}: 7.7%")
	done
	assert_equal "$(statistics "${branches[@]}" main/main+8/0)" "${expected[*]}"
	assert_equal "$(statistics main/main+8/15+256*{0..3})" "$(printf '%s: 25.0%% ' "${extended[@]}" | xargs)"
	assert_equal "$(statistics main/main+8/0)" ''
}

test_conditionals_go_forward_or_backward() {
	assert_equal "$(statistics 0x10/0x20/cond 0x20/0x10/cond 0x20/0x20/cond 0x10/0x20/jump)" \
		'COND_FWD: 25.0% COND_BWD: 50.0% COND: 75.0% UNCOND: 25.0%'
}

test_a_branch_that_crosses_2M_does_not_count_for_4K() {
	assert_equal "$(statistics {0x1000/0x1fff,0x1fff/0x2000,0x1fffff/0x200000,0x400000/0x1000}/call)" \
		'CROSS_4K: 25.0% CROSS_2M: 50.0% CALL: 100.0%'
}

test_the_branches_of_one_row_count_under_their_own_types() {
	need jq
	printf '%s\n' 'event cycles sample=+branches' start \
		'sample ip=main branches=emit/main/1/ret,emit+8/main/1/call' | record_app mixed.data
	c2c profile -i mixed.data
	assert_equal "$(tail -n 3 out | xargs)" '# CALL: 50.0% RET: 50.0%'
	assert_empty err
	c2c profile -i mixed.data --json
	assert_equal "$(query -c '[.branch_statistics[] | .type, .count, .exact_count]' out)" '["CALL",1,1,"RET",1,1]'
}

test_history() {
	record_app loop.data <<-'END'
		event cycles sample=+branches period=1
		start
		sample ip=emit count=2 branches=parse+32/emit/7/call,parse+16/parse/5/cond,parse+16/parse/9/cond,main/parse/4/call+mispredicted
	END
	c2c profile -i loop.data --branch-history
	assert_rows <<-'END'
		100.00% app.c:300 [.] emit app 33.3% 0 3 - -
		|
		---parse app.c:200 (CALL predicted:0.0%)
		main app.c:100 (cycles:4)
		parse app.c:200 (COND_BWD)
		parse app.c:201 (cycles:9)
		emit app.c:300 (CALL)
		parse app.c:202 (cycles:7 iter:2 avg_cycles:5)
	END
}

test_an_empty_slot_is_no_predicted_branch() {
	printf '%s\n' 'event cycles sample=+branches' start 'sample ip=emit branches=parse/emit/4,0/0/0' |
		record_app young.data
	c2c profile -i young.data --branch-history -s sym,callchain_branch_predicted
	assert_equal "$(rows | head -n 1)" '100.00% [.] emit 25.0%'
}

test_every_member_counts_in_the_blocks_of_a_group() {
	c2c profile --total-cycles
	assert_equal "$(grep '^# Samples' out)" "# Samples: 4  of events 'anon group { cycles, instructions }'"
	sed -i '/Branch Statistics/,$d' out
	assert_rows <<-'END'
		80.00% 400 62.50% 100 [app.c:201 -> app.c:203] app
		12.00% 60 12.50% 20 [app.c:300 -> app.c:302] app
		8.00% 40 25.00% 40 [app.c:400 -> app.c:404] app
	END
	c2c profile --total-cycles --percent-limit 10
	assert_contains out app.c:302
	assert_lacks out app.c:404
}

test_a_group_counts_no_other_cycles() {
	record_app two.data <<-'END'
		event cycles sample=+branches
		event instructions member sample=+branches
		event faults sample=+branches
		start
		sample event=instructions ip=main count=30 branches=parse+48/main/50
		sample event=faults ip=main branches=parse+48/main/500
	END
	c2c profile -i two.data --total-cycles
	assert_equal "$(rows | head -n 1)" '100.00% 1.5K 100.00% 50 [app.c:200 -> app.c:203] app'
}

test_the_blocks_of_one_event_are_its_own() {
	c2c profile --total-cycles --no-group
	assert_empty err
	sed -i '/Branch Statistics/,$d' out
	assert_rows <<-'END'
		83.33% 300 83.33% 100 [app.c:201 -> app.c:203] app
		16.67% 60 16.67% 20 [app.c:300 -> app.c:302] app
		71.43% 100 71.43% 100 [app.c:202 -> app.c:203] app
		28.57% 40 28.57% 40 [app.c:400 -> app.c:404] app
	END
}

test_branches_without_cycles() {
	printf '%s\n' 'event cycles sample=+branches' start 'sample ip=main branches=emit/main/0' |
		record_app plain.data
	c2c profile -i plain.data --total-cycles
	assert_equal "$(rows)" ''
	assert_contains err 'the branches in plain.data have no cycles'
}

test_json() {
	need jq
	c2c profile --total-cycles --json
	query -c '.view, (.tables[0] | .cycles, ([.blocks[].cycles] | add), (.blocks[0] | del(.start, .end))), .branch_statistics[1]' out >got
	assert_same got <<-'END'
		"blocks"
		500
		500
		{"dso":"app","symbol":"parse","start_srcline":"app.c:201","end_srcline":"app.c:203","count":4,"cycles":400,"share":0.8,"average_cycles":100,"average_share":0.625}
		{"type":"CALL","count":3,"share":0.375,"exact_count":3,"exact_share":0.375}
	END
	c2c profile --json
	assert_equal "$(query -c '.tables[0].rows[1] | [.symbol_from.name, .symbol_to.name, .cycles]' out)" '["emit","parse",20]'
	c2c profile --branch-history --json
	assert_equal "$(query -c '.tables[0].rows[0].chains[0] | [.branches.types, .chains[0].branches.cycles]' out)" '[["CALL"],60]'
}

run_tests
