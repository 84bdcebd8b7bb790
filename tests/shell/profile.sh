#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# `profile` on plain samples: keys, hierarchies, groups and call chains.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-profile.sh
. "$SOURCE/tests/lib-profile.sh"

setup() {
	record_group perf.data
	record_app chains.data <<-'END'
		event cycles sample=+callchain period=1
		start
		sample ip=emit callers=parse+16,main+16 count=5
		sample ip=parse callers=parse+32,main+16 count=3
		sample ip=rare callers=main+32 count=2
	END
}

test_a_group_has_the_rows_of_every_member() {
	c2c profile
	assert_empty err
	assert_same out <<-'END'
		#
		# Total Lost Samples: 0
		#
		# Samples: 12  of events 'anon group { cycles, instructions }'
		# Event count (approx.): 1040
		#
		#         Overhead  Command  Shared Object  Symbol   
		# ................  .......  .............  .........
		#
		    60.00%  75.00%  app      app            [.] parse
		    30.00%   0.00%  app      app            [.] emit
		    10.00%   0.00%  worker   libpeek.so     [.] peek
		     0.00%  25.00%  worker   app            [.] rare


	END
}

test_a_hierarchy_has_every_member_at_every_level() {
	c2c profile --hierarchy -n
	sed -i 's/ *$//; 1,6d' out
	assert_same out <<-'END'
		#               Overhead                   Samples  Command / Shared Object / Symbol
		# ................................................  ................................
		#
		    90.00%  75.00%             7           3        app
		       90.00%  75.00%             7           3        app
		          60.00%  75.00%             6           3        [.] parse
		          30.00%   0.00%             1           0        [.] emit
		    10.00%  25.00%             1           1        worker
		       10.00%   0.00%             1           0        libpeek.so
		          10.00%   0.00%             1           0        [.] peek
		        0.00%  25.00%             0           1        app
		           0.00%  25.00%             0           1        [.] rare


	END
}

test_quiet_leaves_the_columns_where_they_were() {
	local layout
	for layout in --hierarchy --no-hierarchy; do
		c2c profile $layout
		grep -v '^#' out >expected
		c2c profile $layout -q
		assert_same out expected
	done
}

test_no_group_gives_each_event_a_table() {
	c2c profile --no-group -s sym --show-total-period
	assert_contains out "# Samples: 4  of event 'instructions'"
	assert_rows <<-'END'
		60.00% 600 [.] parse
		30.00% 300 [.] emit
		10.00% 100 [.] peek
		75.00% 30 [.] parse
		25.00% 10 [.] rare
	END
}

test_group_puts_loads_beside_stores() {
	record_app memory.data <<-'END'
		start
		sample hitm ip=parse addr=0x1000 count=3
		sample hitm ip=emit addr=0x1000
		sample store ip=rare addr=0x1000 count=2
	END
	c2c profile -i memory.data
	assert_equal "$(grep -c '^# Samples' out)" 2
	c2c profile -i memory.data --no-group
	assert_equal "$(grep -o ' of events* ' out | xargs)" 'of events of event'
	c2c profile -i memory.data --group -s sym
	assert_matches out "^# Samples: 6  of events '[^{]*loads.*, .*stores"
	assert_rows <<-'END'
		75.00% 0.00% [.] parse
		25.00% 0.00% [.] emit
		0.00% 100.00% [.] rare
	END
}

test_an_event_without_samples_has_no_column() {
	printf '%s\n' 'event cycles' 'event faults member' start 'sample event=faults ip=emit' |
		record_app idle.data
	c2c profile -i idle.data -s sym
	assert_contains out "'anon group { faults }'"
	assert_rows <<<'100.00% [.] emit'
}

test_keys() {
	c2c profile -s tgid,tid,cpu,srcline
	assert_rows <<-'END'
		50.00% 75.00% 10:app 10:app 000 app.c:200
		30.00% 0.00% 10:app 10:app 000 app.c:300
		10.00% 0.00% 10:app 10:app 003 app.c:201
		10.00% 0.00% 10:app 11:worker 000 libpeek.so.c:100
		0.00% 25.00% 10:app 11:worker 000 app.c:400
	END
	c2c profile -s 'overhead,{PID,ds},cp' -H
	assert_contains out 'Overhead  Pid:Command+Shared Object / CPU'
	assert_equal "$(rows | head -n 3 | xargs)" '90.00% 75.00% 10:app app 80.00% 75.00% 000 10.00% 0.00% 003'
	c2c profile -s +cpu
	assert_equal "$(rows | head -n 1)" '50.00% 75.00% app app [.] parse 000'
}

test_threads_go_by_the_name_that_they_had() {
	record_app names.data <<-'END'
		event cycles period=1
		start
		sample ip=parse count=4
		comm 10 renamed
		sample ip=parse count=3
		sample ip=0x1234 task=77 count=2
		sample ip=0x1234 task=78
	END
	c2c profile -i names.data
	assert_rows <<-'END'
		40.00% app app [.] parse
		30.00% renamed app [.] parse
		20.00% :77 [unknown] [.] 0x0000000000001234
		10.00% :78 [unknown] [.] 0x0000000000001234
	END
}

test_percent_limit() {
	c2c profile -s sym --percent-limit 30
	assert_equal "$(rows | xargs)" '60.00% 75.00% [.] parse 30.00% 0.00% [.] emit'
	c2c profile -s comm,sym -H --percent-limit 70
	assert_equal "$(rows | xargs)" '90.00% 75.00% app no entry >= 70.00%'
}

test_counters_that_are_read_with_a_sample_count_their_gain() {
	record_app read.data <<-'END'
		event cycles sample=+read read=id,group
		event faults member sample=+read read=id,group
		start
		sample event=cycles ip=parse cpu=0 counts=100,1
		sample event=cycles ip=emit cpu=1 counts=50,0
		sample event=cycles ip=emit cpu=0 counts=50,3
		sample event=cycles ip=parse cpu=1 counts=200,0
	END
	c2c profile -i read.data -s sym -n --show-total-period
	assert_rows <<-'END'
		75.00% 25.00% 2 1 300 1 [.] parse
		25.00% 75.00% 2 1 100 3 [.] emit
	END
}

test_children_count_a_recursion_once() {
	c2c profile -i chains.data -s sym -g none
	assert_matches out '^# Children +Self +Symbol'
	assert_rows <<-'END'
		100.00% 0.00% [.] main
		80.00% 30.00% [.] parse
		50.00% 50.00% [.] emit
		20.00% 20.00% [.] rare
	END
}

test_a_pipe_has_children_too() {
	record_app piped.data <<-'END'
		container pipe
		event cycles sample=+callchain period=1
		start
		sample ip=emit callers=main+16 count=3
		sample ip=rare callers=main+32
	END
	c2c profile -i - -s sym -g none <piped.data
	assert_rows <<-'END'
		100.00% 0.00% [.] main
		75.00% 75.00% [.] emit
		25.00% 25.00% [.] rare
	END
}

test_a_caller_shows_its_callees() {
	c2c profile -i chains.data -s sym -g folded,0 --percent-limit 60
	assert_rows <<-'END'
		100.00% 0.00% [.] main
		50.00% main;parse;emit
		30.00% main;parse;parse
		20.00% main;rare
		80.00% 30.00% [.] parse
		50.00% parse;emit
		30.00% main;parse;parse
	END
}

test_without_children_a_row_shows_its_callers() {
	c2c profile -i chains.data -s sym --no-children --percent-limit 40
	assert_equal "$(rows | xargs)" '50.00% [.] emit | ---parse main'
	c2c profile -i chains.data -s dso,sym -H --no-children --percent-limit 40
	assert_equal "$(rows | xargs)" '100.00% app 50.00% [.] emit | ---emit parse main'
}

# The kernel's tick is sampled once under parse, and is a caller of its own helper twice.
record_kernel_callers() {
	record_app kernel.data <<-'END'
		event cycles sample=+callchain period=1
		start
		kernel tick helper
		sample ip=emit callers=parse+16,main+16 count=7
		sample ip=tick callers=parse+16,main+16
		sample ip=helper callers=tick+16,main+16 count=2
	END
}

test_the_children_of_a_hierarchy_count_a_sample_once_a_row() {
	need jq
	record_kernel_callers
	c2c profile -i kernel.data -H -s dso,sym --json
	assert_empty err
	query -r '.tables[0].rows[] | ., .rows[] | [.dso // .symbol.name, (.events[0] | .children_share, .share)] | join(" ")' out >got
	assert_same got <<-'END'
		app 1 0.7
		main 1 0
		parse 0.8 0
		emit 0.7 0.7
		[kernel.kallsyms] 0.3 0.3
		tick 0.3 0.1
		helper 0.2 0.2
	END
}

test_the_text_of_a_hierarchy_has_the_same_children() {
	record_kernel_callers
	c2c profile -i kernel.data -H -s dso,sym -g none
	assert_empty err
	assert_matches out '^# +Children +Overhead +Shared Object / Symbol'
	assert_rows <<-'END'
		100.00% 70.00% app
		100.00% 0.00% [.] main
		80.00% 0.00% [.] parse
		70.00% 70.00% [.] emit
		30.00% 30.00% [kernel.kallsyms]
		30.00% 10.00% [k] tick
		20.00% 20.00% [k] helper
	END
	c2c profile -i kernel.data -H -s dso,sym -g none --percent-limit 75
	assert_equal "$(rows | xargs)" '100.00% 70.00% app 100.00% 0.00% [.] main 80.00% 0.00% [.] parse'
}

test_a_caller_in_the_kernel_is_marked_so() {
	need jq
	printf '%s\n' 'event cycles sample=+callchain' start 'kernel tick helper' \
		'sample ip=helper callers=tick+16' | record_app caller.data
	c2c profile -i caller.data -s sym -g none
	assert_contains out '[k] tick'
	c2c profile -i caller.data -s sym --json
	assert_equal "$(query -c '[.tables[0].rows[].symbol | [.name, .mode]] | sort' out)" \
		'[["helper","k"],["tick","k"]]'
}

test_an_inlined_caller_has_a_row() {
	local order
	need gcc
	cat >inline.c <<-'END'
		volatile int sink;
		static inline __attribute__((always_inline)) void inner(void) {
			sink = 1;
		}
		int main(void) { inner(); return 0; }
	END
	gcc -g -o inline inline.c
	generate inline.data 'event cycles sample=+callchain' 'load 10 inline' 'sample task=10 ip=inline.c:3'
	for order in caller callee; do
		c2c profile -i inline.data -s sym -g none,$order
		assert_rows <<-'END'
			100.00% 100.00% [.] main
			100.00% 0.00% [.] inner (inlined)
		END
	done
}

test_json() {
	need jq
	c2c profile --json -H -s tid,symbol
	query -c '.view, .sort, (.tables[0] | .events, (.rows[1] | .tid, .events, .rows[1].symbol.name))' out >got
	assert_same got <<-'END'
		"samples"
		["tid","symbol"]
		[{"name":"cycles","samples":8,"period":1000},{"name":"instructions","samples":4,"period":40}]
		{"id":11,"comm":"worker"}
		[{"share":0.1,"samples":1,"period":100},{"share":0.25,"samples":1,"period":10}]
		"rare"
	END
	c2c profile --json -i chains.data
	assert_equal "$(query -c '.tables[0].rows[0] | [.events[0].children_share, (.chains[0].chains[] | .frame, .share)]' out)" \
		'[1,"parse",0.8,"rare",0.2]'
}

test_errors() {
	c2c_fails 2 "'colour' is no sort key: use pid, " profile -s comm,colour
	c2c_fails 2 'is no sort key' profile -s ,
	c2c_fails 2 'needs the table of branches' profile -s symbol_from
	c2c_fails 2 'needs --branch-history' profile -s callchain_branch_abort
	c2c_fails 2 'is a table of its own' profile --total-cycles -H
	c2c_fails 2 'no call-graph setting' profile -g sideways
	c2c_fails 1 'perf.data has no branch stacks: record with -b' profile -b
	c2c_fails 1 'has no branch stacks' profile --branch-history
	c2c profile --total-cycles
	assert_contains err 'has no branch stacks'
	assert_equal "$(rows | head -n 1)" '60.00% 75.00% app app [.] parse'
	record_app empty.data <<<start
	c2c profile -i empty.data
	assert_contains err 'empty.data has no samples'
	printf '%s\n' start 'sample ip=main' 'auxtrace zeros:16' | record_app trace.data
	c2c profile -i trace.data
	assert_contains err 'the hardware trace in trace.data is left out'
}

run_tests
