#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# `report --function`. Rows of hardware samples were confirmed with perf 7.3's function view.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"

# The function table, below its headings, is that on standard input.
assert_table() {
	c2c report --function </dev/null
	sed '1,/Contending function/d' out >table
	assert_same table
}

# app_recording FUNCTION...: samples of the process 10 from standard input.
app_recording() {
	generate perf.data "program app $* data:256" 'load 10 app' 'mmap 10 0x10000 0x1000' \
		'set task=10 addr=0x10000' -
}

test_the_scheduler_example() {
	generate perf.data scheduler
	c2c report --function
	assert_equal "$(statistic 'Store Operations')" 555
	assert_lacks out 'Cache Line Table'
	sed -n '/Functions Table/,$p' out >table
	assert_same table <<-'END'
		Shared Data Functions Table     (3 entries, sorted on Cycles %)
		   Cycles    Store
		        %    count  Function / Contending function / Cacheline
		-  47.30%      278  - [k] cpupri_set
		               145    - [k] pull_rt_task
		               145        0xff2d0082809da080
		               133    - [k] cpupri_set
		               133        0xff2d0082809da080
		-  31.96%       69  - [k] pull_rt_task
		                69    - [k] enqueue_pushable_task
		                69        0xff2d0082809da000
		-  20.74%      555  - [k] dequeue_pushable_task
		               145    - [k] pull_rt_task
		               145        0xff2d0082809da080
		               139    - [k] enqueue_pushable_task
		                70        0xff2d00a2071f9640
		                69        0xff2d0082809da000
		               138    - [k] dequeue_pushable_task
		               138        0xff2d00a2071f9640
		               133    - [k] cpupri_set
		               133        0xff2d0082809da080
	END
	assert_contains err '% of the load latency on these lines: readers without a sampled writer'
}

test_stores_sum_at_every_level() {
	generate perf.data 'server samples=4000' >totals
	c2c report --function --show-all
	sed '1,/Contending function/d' out | awk '
		function close_writer() { wrong += writer != 0; writer = 0 }
		function close_reader() { close_writer(); wrong += reader != 0 }
		$1 == "-" { close_reader(); reader = $3; share += $2; readers++; next }
		$2 == "-" { close_writer(); writer = $1; reader -= $1; next }
		{ writer -= $1; lines++ }
		END { close_reader(); printf "%d %.0f %d\n", wrong, share, (readers > 20 && lines > 200) }' >sums
	assert_equal "$(cat sums)" '0 100 1'
}

test_private_lines_at_one_address_stay_apart() {
	app_recording reader writer <<-'END'
		fork 20 10
		sample hitm ip=reader task=10,20 count=4
		sample store ip=writer task=10 count=3
		sample store ip=writer+16 task=20 count=5
	END
	assert_table <<-'END'
		- 100.00%        8  - [.] reader
		                 8    - [.] writer
		                 5        0x10000
		                 3        0x10000
	END
	assert_empty err
}

test_ties_go_by_address() {
	app_recording zeta alpha <<-'END'
		sample hitm ip=alpha,zeta addr=0x10040 count=2
		sample hitm ip=zeta,alpha addr=0x10080 count=2
		sample store ip=alpha,zeta addr=0x10040 count=2
		sample store ip=alpha,zeta addr=0x10080 count=2
	END
	assert_table <<-'END'
		-  50.00%        4  - [.] zeta
		                 2    - [.] zeta
		                 1        0x10080
		                 1        0x10040
		                 2    - [.] alpha
		                 1        0x10080
		                 1        0x10040
		-  50.00%        4  - [.] alpha
		                 2    - [.] zeta
		                 1        0x10080
		                 1        0x10040
		                 2    - [.] alpha
		                 1        0x10080
		                 1        0x10040
	END
}

test_long_names_are_cut_unless_asked_for() {
	local name=a_function_with_a_name_that_is_longer_than_the_heading
	app_recording $name <<<"sample hitm,store ip=$name count=2"
	assert_table <<-'END'
		- 100.00%        1  - [.] a_function_with_a_name_that_is_longe
		                 1    - [.] a_function_with_a_name_that_is_lon
		                 1        0x10000
	END
	c2c report --function --full-symbols
	assert_equal "$(grep -c "$name\$" out)" 2
}

test_what_is_left_out_is_told() {
	app_recording reader writer lonely <<-'END'
		sample hitm ip=reader weight=500
		sample store ip=writer
		sample hitm ip=0x1234 weight=300
		sample store ip=0x1234 count=9
		sample hitm ip=lonely addr=0x10040 weight=200
	END
	assert_table <<-'END'
		- 100.00%        1  - [.] reader
		                 1    - [.] writer
		                 1        0x10000
	END
	assert_contains err 'leaves out 50.0% of the load latency on these lines: 30.0% in code without symbols, 20.0% in readers without a sampled writer'
}

# assert_empty_because TEXT SAMPLE...
assert_empty_because() {
	printf 'sample %s\n' "${@:2}" | app_recording reader writer
	assert_table </dev/null
	assert_contains out '(0 entries'
	assert_contains err "the function view is empty: $1"
}

test_an_empty_view_says_why() {
	assert_empty_because 'the recording has no stores' 'hitm ip=reader'
	assert_empty_because 'the code that loads' 'hitm ip=0x1234' 'store ip=writer'
	assert_empty_because 'the code that stores' 'hitm ip=reader' 'store ip=0x1234'
	assert_empty_because 'no store by a known function' 'hitm ip=reader' 'store ip=writer addr=data'
}

test_no_contention_is_said_once() {
	app_recording reader writer <<<'sample l1,store ip=reader count=2'
	c2c report --function
	assert_equal "$(grep -c 'no contention' err)" 1
}

test_loads_without_latency_are_not_ranked() {
	app_recording reader <<<'sample hitm,store ip=reader weight=0 count=2'
	c2c report --function
	assert_contains out '0.00%        1  - [.] reader'
	assert_contains err 'the loads carry no latency'
}

test_timer_samples_are_never_called_cycles() {
	x86_cc -nostdlib -static-pie -Wl,-e,add -o app -x assembler - <<-'END'
		.globl add; .type add, @function
		add: lock incq (%rdi); ret
		.size add, . - add
	END
	generate perf.data 'event cpu-clock:u timer' 'load 10 app' 'fork 10/11 10' \
		'mmap 10 0x10000 0x1000' 'clock tick=125000' \
		'sample task=10/10,10/11 cpu=0,1 ip=add+4 regs=di:0x10000 count=400'
	assert_table <<-'END'
		- 100.00%      400  - [.] add
		               400    - [.] add
		               400        0x10000
	END
	assert_contains out '(1 entries, sorted on Samples %, inferred from timer samples)'
	assert_lacks out Cycles
}

test_it_needs_code_addresses() {
	generate perf.data scheduler
	c2c_fails 2 'needs iaddr in --coalesce: try -c pid,iaddr' report --function -c pid
}

test_a_line_that_many_functions_share() {
	app_recording "$(seq -s ' ' -f 'f_%.0f' 200)" < <(seq -f 'sample hitm,store count=2 ip=f_%.0f' 200)
	c2c report --function
	assert_equal "$(grep -c '^-   0.50%      200  - ' out)" 200
	assert_equal "$(grep -c ' 1        0x10000$' out)" 40000
}

run_tests
