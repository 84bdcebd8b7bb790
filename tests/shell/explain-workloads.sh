#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# `explain` on the workloads' own binaries, with the samples that hardware would take of them.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"

# record_workload NAME: standard input holds the samples of threads 11 and 12, which repeat.
record_workload() {
	{
		cat
		echo end
	} | generate perf.data "load 10 $BUILD/workloads/$1" 'let heap 0x7f0000000000' \
		'mmap 10 heap 0x1000' 'program libc.so pthread_mutex_lock pthread_mutex_unlock' \
		'load 10 libc.so base=0x7f1000000000' 'set task=10/11,10/12 cpu=0,1' \
		'repeat 100' -
}

# check NAME: the same, and the first finding must be the workload's truth.
check() {
	record_workload "$1"
	c2c explain --json
	assert_truth "$1"
}

# write_in WORKLOAD FUNCTION: prints where its first x86 instruction that writes to memory is.
write_in() {
	objdump -d --no-show-raw-insn --disassemble="$2" "$BUILD/workloads/$1" | awk -v name="$2" '
		/>:$/ { start = $1 }
		!done && !/nop/ && (/[ ,](0x[0-9a-f]+)?\(%r..\)$/ || /\tst[rp]\t.*\[x/ || /<__aarch64_/) {
			sub(":", "", $1); print name "+0x" $1 "-0x" start; done = 1
		}
		END { if (!done) print "no-write-in-" name }'
}

test_variables() {
	check atomics <<<'sample hitm+locked ip=count_request,count_error addr=counters,counters+8'
	check brief <<<'sample hitm+locked ip=flush_rows,flush_bytes addr=totals,totals+8'
	check shared <<<'sample hitm+locked ip=take_ticket addr=tickets'
	check ring <<<'sample hitm+locked ip=ring_push,ring_pop addr=ring,ring+16'
	check stores <<-'END'
		sample store ip=parse,emit addr=progress,progress+8
		sample hitm ip=parse,emit addr=progress,progress+8
	END
}

test_arrays() {
	check slots <<<'sample hitm+locked ip=record_hit addr=stats,stats+8'
	assert_value '.findings[0].fields[0] | .key, .type, .size' 'stats[].hits long 8'
	check array <<-'END'
		let connection connections+16*turn
		sample hitm+locked ip=count_received,count_sent addr=connection,connection+8
	END
	assert_value '.findings[] | .title, (.lines | length)' \
		'connections[].received, connections[].sent 25'
}

test_a_mutex() {
	check mutex <<-'END'
		sample hitm+locked ip=pthread_mutex_lock addr=account
		sample hitm ip=deposit addr=account+40
		sample store ip=pthread_mutex_unlock addr=account+8
	END
	assert_listed writer pthread_mutex_unlock
	assert_contains out 'Record with --call-graph dwarf to see who takes the lock.'
}

# The generator gives each 16 bytes of a function a source line.
test_call_chains_name_those_who_take_a_lock() {
	record_app 'program libc.so __lll_lock_wait' 'memory-events sample=+callchain' <<-'END'
		load 10 libc.so base=0x7f1000000000
		set task=10/11,10/12 cpu=0,1 addr=data
		sample hitm+locked ip=pthread_mutex_lock callers=one+32,three count=20
		sample hitm+locked ip=pthread_mutex_lock callers=two+16,three count=10
		sample hitm+locked ip=__lll_lock_wait callers=pthread_mutex_lock+8,one+32 count=6
		sample hitm+locked ip=pthread_mutex_lock callers=0x1234,three count=4
	END
	assert_verdicts true-sharing
	assert_same <(jq -r '.findings[0].fields[].sites[] |
		"\(.function) \(.caller) \(.source) \(.contended)"' out) <<-'END'
		pthread_mutex_lock one app.c:101 20
		pthread_mutex_lock two app.c:200 10
		__lll_lock_wait one app.c:101 6
		pthread_mutex_lock null app.c:400 4
	END
	c2c explain
	assert_matches out 'write one +app.c:101'
	assert_matches out 'write two +app.c:200'
	assert_lacks out 'Record with'
}

test_heap_objects() {
	check processes <<-END
		sample hitm addr=heap,heap+8 ip=$(write_in processes count_accepted),$(write_in processes count_closed)
	END
	check heap <<-END
		sample store ip=$(write_in heap accumulate) addr=heap,heap+16
		sample hitm ip=accumulate addr=heap,heap+16
	END
}

test_one_access_to_two_fields_names_both() {
	cat >pair.c <<-'END'
		struct pair { long sum, count; } pairs[4] __attribute__((aligned(64)));
		typedef long both __attribute__((vector_size(16)));
		void clear(both *pair, both zeros) { *pair = zeros; }
		int main(void) { return 0; }
	END
	cc -g -O1 -fcf-protection=none -o pair pair.c
	generate perf.data 'load 10 pair' 'set task=10/11,10/12 cpu=0,1 addr=pairs,pairs+16' \
		'sample store ip=clear count=20' 'sample hitm ip=0x1234 count=20'
	assert_verdicts false-sharing
	assert_value '.findings[0].fields[] | .name, .writes, .contended' \
		'pairs[0].sum 10 10 pairs[0].count 10 0 pairs[1].sum 10 10 pairs[1].count 10 0'
}

# queue_with_slots LINES: its two ends are falsely shared, and so many lines of slots have four samples.
queue_with_slots() {
	generate perf.data 'load 10 queue' 'set task=10/11,10/12 cpu=0,1 ip=main' \
		'sample hitm+locked addr=queue,queue+8 count=120' 'sample store addr=queue+16' "repeat $1" \
		'let slot queue+64+64*turn' 'sample hitm+locked addr=slot,slot+8 count=4' end
	assert_verdicts false-sharing
	jq -r '.findings[0].advice' out >advice
	assert_contains advice 'start a new cache line at tail:'
	assert_lacks advice 'at spare'
}

test_stray_samples_do_not_move_a_field() {
	cat >queue.c <<-'END'
		struct slot { long id, value; };
		struct queue { long head, tail, spare[6]; struct slot slots[256]; } queue __attribute__((aligned(64)));
		int main(void) { return 0; }
	END
	cc -g -o queue queue.c
	queue_with_slots 2
	assert_lacks advice slot
	queue_with_slots 50
	assert_contains advice slot
}

test_the_text_of_a_finding() {
	check reader <<-'END'
		sample hitm task=10/11 cpu=0 ip=check_limit addr=conf
		sample hitm+locked task=10/12 cpu=5 ip=count_hit addr=conf+8
	END
	c2c explain
	assert_empty err
	sed -i 's/0x[0-9a-f]*/ADDRESS/; s/reader\.c:[0-9]*/SOURCE/; s|\([ab]\)/.*reader\.c|\1/FILE|; /^ *$/s/ //g' out
	assert_same out <<-'END'
		100% of the loads are contended, which may be worth fixing.

		1. False sharing: conf.limit, conf.hits
		   Each write to conf.hits takes the cache line from the threads that only read
		   conf.limit.
		   100% of contended latency; strong evidence: 200 samples, 2 threads

		   Line ADDRESS
		   0       8       16      24      32      40      48      56
		   aaaaaaaaBBBBBBBB................................................
		   a conf.limit  thread 11  read  check_limit  SOURCE
		   B conf.hits   thread 12  write count_hit    SOURCE

		   Advice: In struct config, start a new cache line at hits: it goes from 64 to
		   128 bytes.
		       --- a/FILE
		       +++ b/FILE
		       @@ -5,5 +5,6 @@
		        struct config {
		            long limit;
		       -    atomic_long hits APART;
		       +    /* Keeps hits off the cache line of limit. */
		       +    LINE_ALIGNED atomic_long hits APART;
		        } LINE_ALIGNED;

	END
}

test_every_finding_fits_a_screen() {
	local name
	name=$(printf 'very_long_%.0s' {1..30})
	{
		echo "struct $name { $(printf 'int member_%d; ' {1..16}) } $name __attribute__((aligned(64)));"
		echo "void f_$name(void) {} int main(void) { return 0; }"
	} >wide.c
	cc -g -o wide wide.c
	generate perf.data 'load 10 wide' 'repeat 16' \
		"sample hitm+locked task=10/11+turn ip=f_$name addr=$name+4*turn cpu=0..7" end \
		"sample hitm+locked task=10/11 ip=f_$name addr=$name"
	c2c explain
	assert_contains out '+++ b/wide.c'
	assert_equal "$(($(wc -L <out) <= 80))" 1
	rm wide.c
	c2c explain
	assert_contains out 'False sharing'
	assert_equal "$(sed -n '/^1\. /,$p' out | wc -l) $(($(wc -L <out) <= 80))" '23 1'
	c2c explain --full
	assert_contains out "P $name.member_16"
	assert_lacks out 'which --full shows'
}

test_report_names_data_only_when_asked() {
	record_workload reader <<-'END'
		sample hitm task=10/11 cpu=0 ip=check_limit addr=conf
		sample store task=10/12 cpu=5 ip=count_hit addr=conf+8
	END
	c2c report --stdio
	assert_lacks out conf.hits
	c2c report --stdio --data
	assert_matches out 'false-sharing +conf.limit, conf.hits'
	assert_matches out ' 0x8 .* count_hit .* conf.hits'
	c2c report --function --data
	assert_matches out '0x[0-9a-f]+  conf.hits \(false sharing\)'
}

run_tests
