#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Frame-pointer call chains in the text report, with each part of -g.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-callchain.sh
. "$SOURCE/tests/lib-callchain.sh"

# chain_recording OUTPUT: samples of one process on one line, from standard input.
chain_recording() {
	generate "$1" 'memory-events sample=+callchain' 'kernel spin_lock sys_futex vmlinux' \
		'program app main serve parse flush push queue:64' 'load 10 app' \
		'set task=10 addr=queue period=100' -
}

setup() {
	chain_recording perf.data <<-'END'
		sample hitm ip=push callers=parse+16,serve+16,main count=4
		sample hitm ip=push callers=parse+32,serve+16,main count=2 period=50
		sample hitm ip=push callers=flush,serve+32,main count=2
		sample hitm ip=push callers=flush
		sample hitm ip=spin_lock callers=sys_futex+8,push+16,0x1234 count=2 addr=queue+8
	END
}

test_the_default_is_a_graph_from_the_callee() {
	assert_chains <<-'END'
		row
		            |
		            ---push
		               |
		               |--62.50%--parse
		               |          serve
		               |          main
		               |
		                --37.50%--flush
		                          |
		                           --25.00%--serve
		                                     main
		row
		            |
		            ---spin_lock
		               sys_futex
		               push
		               0x1234
	END
	assert_empty err
	# perf pads the lines between entries.
	assert_matches out '^ {15}\| {10}$'
}

test_a_bare_flag_starts_from_the_caller() {
	assert_chains -g <<-'END'
		row
		            |
		            |--87.50%--main
		            |          serve
		            |          |
		            |          |--62.50%--parse
		            |          |          push
		            |          |
		            |           --25.00%--flush
		            |                     push
		            |
		             --12.50%--flush
		                       push
		row
		            |
		            ---0x1234
		               push
		               sys_futex
		               spin_lock
	END
}

test_fractal() {
	assert_chains -g fractal <<-'END'
		row
		            |
		            ---push
		               |
		               |--62.50%--parse
		               |          serve
		               |          main
		               |
		                --37.50%--flush
		                          |
		                           --100.00%--serve
		                                     main
		row
		            |
		            ---spin_lock
		               sys_futex
		               push
		               0x1234
	END
}

test_a_limit_leaves_a_rest_in_a_fractal() {
	assert_chains -g fractal,0,1,caller,count <<-'END'
		row
		            |
		            |--8--main
		            |          serve
		            |          |
		            |          |--6--parse
		            |          |          push
		            |           --2--[...]
		             --1--[...]
		row
		            |
		            ---0x1234
	END
}

test_flat() {
	assert_chains -g flat,period <<-'END'
		row
		           500
		                push
		                parse
		                serve
		                main
		           200
		                push
		                flush
		                serve
		                main
		           300
		                push
		                flush
		row
		           200
		                spin_lock
		                sys_futex
		                push
		                0x1234
	END
}

test_folded_by_each_key() {
	assert_chains -g folded,count <<-'END'
		row
		6 push;parse;serve;main
		2 push;flush;serve;main
		1 push;flush
		row
		2 spin_lock;sys_futex;push;0x1234
	END
	assert_chains -g fo,srcline,0,2 <<-'END'
		row
		50.00% push app.c:500;parse app.c:301;serve app.c:201;main app.c:100
		25.00% push app.c:500;flush app.c:400;serve app.c:202;main app.c:100
		row
		100.00% spin_lock kernel.c:200;sys_futex kernel.c:300;push app.c:501;0x1234
	END
	assert_chains -g folded,address,caller,period <<-'END'
		row
		400 main app.c:100;serve app.c:201;parse app.c:301;push app.c:500
		200 main app.c:100;serve app.c:202;flush app.c:400;push app.c:500
		100 flush app.c:400;push app.c:500
		100 main app.c:100;serve app.c:201;parse app.c:302;push app.c:500
		row
		200 0x1234;push app.c:501;sys_futex kernel.c:300;spin_lock kernel.c:200
	END
}

test_the_threshold_hides_nothing_in_text() {
	c2c report --stdio -g graph,0
	mv out whole
	c2c report --stdio -g graph,40
	assert_same out whole
	assert_contains out '--25.00%--serve'
}

test_chains_can_be_turned_off() {
	assert_chains -g none <<-'END'
		row
		row
	END
	mv out none
	c2c report --stdio --no-call-graph
	assert_same out none
}

test_equal_weights_go_by_falling_address() {
	chain_recording perf.data <<-'END'
		sample hitm ip=push callers=serve
		sample hitm ip=push callers=flush
		sample hitm ip=push callers=flush,main
		sample hitm ip=push callers=parse
	END
	assert_chains -g folded <<-'END'
		row
		25.00% push;flush;main
		25.00% push;flush
		25.00% push;parse
		25.00% push;serve
	END
}

test_a_chain_is_cut_after_127_frames() {
	chain_recording perf.data <<<"sample hitm ip=push callers=$(printf 'parse,%.0s' {1..200})main"
	c2c report --stdio -g flat
	assert_equal "$(grep -cE '^ {16}(push|parse|main)$' out)" 127
	assert_matches out '^ {16}push$'
	c2c report --stdio -g flat,caller
	assert_matches out '^ {16}main$'
}

test_a_guest_chain_is_dropped() {
	chain_recording perf.data <<-'END'
		sample hitm ip=push callers=serve count=3
		sample hitm ip=push callers=serve,0xfffffffffffff780,0x1234
	END
	assert_chains <<-'END'
		row
		            |
		             --75.00%--push
		                       serve
	END
}

test_inlined_functions_are_frames() {
	cat >app.c <<-'END'
		#define INLINE static inline __attribute__((always_inline))
		volatile long hits;
		INLINE void count(void)
		{
			__asm__ volatile(".globl place\nplace: nop");
		}
		INLINE void note(void) { count(); hits = 1; }
		int main(void)
		{
			note();
		}
	END
	cc -g -O1 -o app app.c
	local place
	place=$(nm app | awk '$3 == "place" { print $1 }')
	objcopy --strip-symbol=place app
	generate perf.data 'memory-events sample=+callchain' 'let base 0x550000000000' \
		'load 10 app base=base' "sample hitm task=10 ip=base+0x$place addr=hits"
	assert_chains -g folded <<-'END'
		row
		100.00% count (inlined);note (inlined);main
	END
	assert_chains -g folded,caller,srcline <<-'END'
		row
		100.00% main app.c:10;note app.c:7 (inlined);count app.c:5 (inlined)
	END
}

test_wrong_settings_are_refused() {
	c2c_fails 2 "'tree' is no call-graph setting" report -g tree
	c2c_fails 2 "threshold '101' is not a percentage" report -g graph,101
	c2c_fails 2 "limit '2.5' is not a number" report -g graph,1,2.5
}

test_asking_for_chains_that_were_not_recorded() {
	generate perf.data scheduler
	c2c report --stdio -g
	assert_contains err 'perf.data has no call chains: record with -g'
	c2c report --stdio
	assert_lacks err 'call chains'
}

run_tests
