#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# How `explain` judges, merges and ranks lines.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"

test_a_reader_beside_a_writer_is_false_sharing() {
	record_app <<-'END'
		repeat 120
		sample store task=10/12 cpu=5 ip=two addr=data+8
		sample remote-hitm task=10/11 cpu=0 ip=one+16 addr=data weight=200
		end
	END
	assert_verdicts false-sharing
	assert_value '.format, .evidence, .conclusive, .ranked_by, .samples, .loads, .contended' \
		'1 hardware true latency 240 120 120'
	assert_value '.findings[0] | .share, .true_share, .strength, .remote, .latency, .title' \
		'1 0 strong 120 24000 data+0x0, data+0x8'
	assert_value '.findings[0].fields[] | .offset, .readers, .writers, .shared, .sites[].source' \
		'0 ["one"] [] false app.c:101 8 [] ["two"] false app.c:200'
	assert_value '.findings[0].pairs' '[{"reader":"one","writer":"two","contended":120}]'
	assert_value '.findings[0] | .threads, .nodes | [.parties[].id], .cells' \
		'[11,12] [0,120,0,0] [0,1] [0,120,0,0]'
	assert_value '.findings[0].timeline | length, add' '50 120'
}

# read_and_count FUNCTION READS: two threads update one word, and READS times read another in FUNCTION.
read_and_count() {
	record_app <<-END
		repeat 120
		sample hitm task=10/11,10/12 cpu=0,1 ip=$1 addr=data count=$((2 * $2))
		sample store+locked task=10/11,10/12 cpu=0,1 ip=one+16 addr=data+8 count=2
		end
	END
}

# As Python reads an object's owner before it changes the object's reference count.
test_a_read_with_each_shared_write_is_true_sharing() {
	read_and_count one 1
	assert_verdicts true-sharing
	assert_value '.findings[0] | .true_share, [.fields[].group]' '1 [0,0]'
}

test_a_read_for_its_own_sake_beside_a_shared_write_is_false_sharing() {
	read_and_count two 1
	assert_verdicts false-sharing
	read_and_count one 10
	assert_verdicts false-sharing
}

# send_messages WRITES: one thread writes two words, the first WRITES times; another reads the second.
send_messages() {
	record_app <<-END
		repeat 120
		sample hitm+locked task=10/11 cpu=0 ip=one addr=data count=$1
		sample hitm+locked task=10/11 cpu=0 ip=one+16 addr=data+8
		sample hitm task=10/12 cpu=1 ip=two addr=data+8 count=2
		end
	END
}

test_the_unread_part_of_a_message_goes_with_the_rest() {
	send_messages 1
	assert_verdicts true-sharing
	send_messages 8
	assert_verdicts mixed
	assert_contains out 'One thread writes both data+0x0 and data+0x8. Each write to the first'
}

test_the_same_bytes_are_true_sharing() {
	record_app <<-'END'
		sample hitm+locked task=10/11,10/12 cpu=0,1 ip=one addr=data count=40
	END
	assert_verdicts true-sharing
	assert_value '.findings[0] | .true_share, .strength, .code' '1 fair null'
	assert_value '.findings[0].fields[] | .readers, .writers, .shared' '["one"] ["one"] true'
	assert_contains out 'Padding will not help.'
}

test_a_shared_counter_beside_private_ones_is_mixed() {
	record_app <<-'END'
		sample hitm+locked task=10/11,10/12 cpu=0,1 ip=one addr=data count=40
		sample hitm+locked task=10/11,10/12 cpu=0,1 ip=two addr=data+8,data+16 count=40
	END
	assert_verdicts mixed
	assert_value '.findings[0] | .true_share, [.fields[].group]' '0.25 [0,1,2]'
}

test_what_the_same_threads_share_stays_together() {
	record_app <<-'END'
		sample hitm+locked task=10/11,10/12 cpu=0,1 ip=one addr=data count=40
		sample hitm+locked task=10/11,10/12 cpu=0,1 ip=two addr=data+8 count=40
	END
	assert_verdicts true-sharing
}

test_what_different_threads_share_is_parted() {
	record_app <<-'END'
		sample hitm+locked task=10/11,10/12 cpu=0,1 ip=one addr=data count=40
		sample hitm+locked task=10/13,10/14 cpu=2,3 ip=two addr=data+8 count=40
	END
	assert_verdicts mixed
	assert_value '[.findings[0].fields[].group]' '[0,1]'
}

test_many_threads_with_a_sample_each_are_not_parted() {
	record_app <<-'END'
		sample hitm+locked task=10/100+turn cpu=0..7 ip=one addr=data,data+8 count=60
	END
	assert_verdicts true-sharing
	assert_value '.findings[0] | .thread_count, (.threads | (.parties | length), .parties_left_out)' \
		'60 16 44'
}

test_a_glance_at_private_counters_leaves_them_false_sharing() {
	record_app <<-'END'
		sample hitm+locked task=10/11,10/12 cpu=0,1 ip=one addr=data,data+8 count=200
		sample hitm task=10/13 cpu=2 ip=two addr=data,data+8 count=4
	END
	assert_verdicts false-sharing
}

test_a_spinning_thread_does_not_own_what_others_write() {
	record_app <<-'END'
		sample hitm+locked task=10/11,10/12 cpu=0,1 ip=one addr=data count=11
		sample store task=10/11,10/12 cpu=0,1 ip=two addr=data+8 count=11
		sample hitm task=10/11 cpu=0 ip=three addr=data+8 count=200
	END
	assert_verdicts true-sharing
}

test_a_thread_that_ran_alone_does_not_own_what_it_then_shares() {
	record_app <<-'END'
		sample l1+locked task=10/11 cpu=0 ip=one addr=data count=300
		sample hitm+locked task=10/11,10/11,10/12,10/12 cpu=0..7 ip=one addr=data,data+8 count=40
	END
	assert_verdicts true-sharing
}

# The lock's kind is only read, and the two ends of the queue have a writer each.
locked_queue() {
	record_app <<-END
		repeat 20
		sample hitm+locked task=10/11,10/12 cpu=0,1 ip=pthread_mutex_lock addr=data count=4
		sample hitm task=10/11,10/12 cpu=0,1 ip=pthread_mutex_lock+16 addr=data+16 count=4
		sample store task=10/11,10/12 cpu=0,1 ip=one,two addr=data+40,data+48 count=4
		$1
		end
	END
}

test_a_lock_and_what_it_guards_are_true_sharing() {
	locked_queue 'sample hitm task=10/11,10/12 cpu=0,1 ip=one,two addr=data+40,data+48 count=2'
	assert_verdicts true-sharing
	assert_value '.findings[0] | .true_share, [.fields[].lock]' '1 [true,true,false,false]'
	assert_contains out 'Take the lock less often'
}

# As beside an inflated Java monitor: the holder writes, while the other thread reads the lock.
test_data_that_holders_write_in_turns_goes_with_a_lock_that_is_only_read() {
	local holder waiter
	for holder in 0 1 0 1; do
		waiter=$((1 - holder))
		echo "repeat 100
			sample hitm task=10/11+$holder cpu=$holder ip=one addr=data+48
			sample store task=10/11+$holder cpu=$holder ip=one addr=data+48
			sample l1 task=10/11+$holder cpu=$holder ip=pthread_mutex_lock addr=data
			sample l1 task=10/11+$waiter cpu=$waiter ip=pthread_mutex_lock addr=data
			end"
	done | record_app
	assert_verdicts true-sharing
}

test_data_beside_a_lock_that_others_use_is_mixed() {
	locked_queue 'sample hitm task=10/13 cpu=2 ip=three addr=data+56 count=8'
	assert_verdicts mixed
}

test_private_locks_on_one_line_are_false_sharing() {
	record_app <<-'END'
		sample hitm+locked task=10/11,10/12 cpu=0,1 ip=pthread_mutex_lock addr=data,data+32 count=40
	END
	assert_verdicts false-sharing
}

test_a_lock_needs_no_sampled_writer() {
	record_app <<<'sample hitm task=10/11,10/12 cpu=0,1 ip=pthread_mutex_lock addr=data count=40'
	assert_verdicts true-sharing
}

test_the_names_of_the_kernels_locks_mean_nothing_in_a_program() {
	generate perf.data 'program app raw_write_packet data:64' 'load 10 app' \
		'sample hitm+locked task=10/11,10/12 cpu=0,1 ip=raw_write_packet addr=data count=40'
	assert_verdicts true-sharing
	assert_value '.findings[0].fields[] | .writers, .lock' '["raw_write_packet"] false'
}

test_a_line_without_symbols_or_writers_is_kept() {
	record_app <<<'sample hitm task=10/11,10/12 cpu=0,1 ip=0x1234 addr=heap+8 count=3'
	assert_verdicts unknown
	assert_value '.findings[0] | .strength, .pairs, .fields[0].readers, .fields[0].named' \
		'hint [{"reader":"[unknown]","writer":null,"contended":3}] ["0x1234"] false'
}

test_threads_that_follow_each_other_do_not_share() {
	record_app <<-'END'
		repeat 4
		let first 20+2*turn
		fork 10/first 10
		fork 10/first+1 10
		sample hitm+locked task=10/first,10/first+1 cpu=0..7 ip=one addr=data,data+8 count=20
		end
	END
	assert_verdicts false-sharing
	assert_value '.findings[0].thread_count' 8
}

test_data_for_each_cpu_is_not_shared() {
	record_app <<-'END'
		sample hitm+locked task=10/11,10/12,10/13 cpu=0,1 ip=one addr=data,data+8 count=60
	END
	assert_verdicts false-sharing
	assert_contains out 'Different CPUs write'
}

test_an_array_ranks_by_its_sum() {
	record_app <<-'END'
		sample hitm+locked task=10/11,10/12 cpu=0,1 ip=three addr=data count=100
		sample hitm+locked task=10/11 cpu=0 ip=one addr=heap+64*turn count=1200
		sample store task=10/12 cpu=1 ip=two addr=heap+64*turn+8 count=600
	END
	assert_verdicts 'false-sharing true-sharing'
	assert_value '.findings[0] | .contended, (.lines | length), .lines_left_out' '1200 1024 176'
	assert_value '.findings[] | .share * 13 | round' '12 1'
}

test_a_thinly_sampled_histogram_is_true_sharing() {
	record_app <<-'END'
		repeat 1000
		let bucket 0..1999
		sample hitm+locked task=10/11..14 cpu=0..7 ip=one addr=heap+8*bucket
		end
	END
	assert_verdicts true-sharing
}

test_the_same_code_contending_in_two_ways_is_two_findings() {
	record_app <<-'END'
		sample hitm+locked task=10/11,10/12 cpu=0,1 ip=one addr=data count=40 weight=100
		sample hitm+locked task=10/11,10/12 cpu=0,1 ip=one addr=other,other+8 count=20 weight=600
	END
	assert_verdicts 'false-sharing true-sharing'
	assert_value '.findings[].share' '0.75 0.25'
}

test_one_function_on_unrelated_data_is_two_findings() {
	local samples='sample hitm+locked task=10/11,10/12 cpu=0,1 count=40'
	record_app <<<"$samples ip=one addr=data,data+8"$'\n'"$samples ip=one+16 addr=other,other+8"
	assert_verdicts 'false-sharing false-sharing'
	record_app <<<"$samples ip=one addr=data,data+8"$'\n'"$samples ip=one addr=other,other+8"
	assert_verdicts false-sharing
}

test_different_locks_are_different_findings() {
	record_app <<-'END'
		set task=10/11,10/12 cpu=0,1 ip=pthread_mutex_lock
		sample hitm+locked addr=data count=20
		sample hitm+locked addr=other count=40
	END
	assert_verdicts 'true-sharing true-sharing'
	assert_value '.findings[].fields[].key' 'other data'
}

test_the_limit_keeps_the_most_costly() {
	record_app <<-'END'
		set task=10/11,10/12 cpu=0,1
		sample hitm+locked ip=one addr=data count=30
		sample hitm+locked ip=one addr=other,other+8 count=30
		sample hitm+locked ip=two addr=heap count=40
	END
	assert_verdicts true-sharing --limit 1
	assert_value '.findings[0].contended, .findings_left_out' '40 2'
}

test_samples_rank_where_there_is_no_latency() {
	record_app <<<'sample peer+locked task=10/11,10/12 cpu=0,1 ip=one addr=data count=20 weight=0'
	assert_verdicts true-sharing
	assert_value '.ranked_by, .findings[0].share' 'samples 1'
}

test_double_lines_join_neighbours() {
	record_app <<<'sample hitm+locked task=10/11,10/12 cpu=0,1 ip=one,two addr=heap,heap+64 count=40'
	assert_verdicts 'unknown unknown'
	assert_verdicts false-sharing --double-cl
	assert_value '.line_size, .findings[0].fields[].offset' '128 0 64'
}

test_no_contention_is_conclusive() {
	record_app <<<'sample l1 task=10/11,10/12 ip=one addr=data count=40 period=1000'
	assert_verdicts ''
	assert_value '.conclusive, .doubt, .period' 'true null 1000'
	c2c explain
	assert_same out <<<'No contention in 40 hardware samples.'
}

test_no_memory_samples_is_inconclusive() {
	record_app 'event cycles sample=ip,tid,time' <<<'sample task=10/11 ip=one count=40'
	assert_verdicts ''
	assert_value '.conclusive, (.notes | length)' 'false 1'
	assert_contains err 'no memory events'
	c2c explain
	assert_contains out 'Inconclusive'
}

test_the_number_of_threads_does_not_decide() {
	local half
	for half in 768 1024 2048; do
		record_app <<-END
			repeat $half
			let id turn
			sample hitm+locked task=10/100+2*id,10/101+2*id cpu=0,1 ip=one addr=data count=2
			sample hitm+locked task=10/100+2*id,10/101+2*id cpu=0,1 ip=two addr=data+8,data+16 count=2
			end
		END
		assert_verdicts mixed
		assert_value '.findings[0].thread_count' $((2 * half))
	done
}

test_a_library_loaded_where_another_was_is_other_code_and_memory() {
	generate perf.data 'program first.so tally total:64' 'program second.so count counts:64' \
		'set task=10/11,10/12 cpu=0,1' \
		'load 10 first.so' 'sample hitm+locked ip=tally addr=total count=60' \
		'load 10 second.so' 'sample hitm+locked ip=count addr=counts,counts+8 count=40'
	c2c explain --json
	assert_value '[.findings[].lines[0]] | unique | length' 1
	assert_value '.findings[] | .verdict, .contended, .fields[0].key, .fields[0].writers' \
		'true-sharing 60 total ["tally"] false-sharing 40 counts ["count"]'
}

test_memory_that_is_mapped_anew_is_other_memory() {
	record_app <<-'END'
		set task=10/11,10/12 cpu=0,1
		sample hitm+locked ip=one addr=heap count=60
		mmap 10 heap 0x100000
		sample hitm+locked ip=one addr=heap,heap+8 count=40
	END
	c2c explain --json
	assert_value '.findings[] | .verdict, .contended' 'true-sharing 60 false-sharing 40'
}

test_earlier_and_later_tenants_of_a_line_are_no_part_of_its_finding() {
	generate perf.data <<-'END'
		memory-events
		event kmem:kmalloc config=400 fields='unsigned long call_site,const void * ptr,size_t bytes_req,size_t bytes_alloc'
		event kmem:kfree config=401 fields='unsigned long call_site,const void * ptr'
		kernel new_buffer new_pair new_socket fill count
		let object 0xffff888100001000
		set task=1 cpu=1
		sample event=kmem:kmalloc ip=fill fields=new_buffer,object,64,64
		sample store ip=fill addr=object,object+24 count=2
		sample event=kmem:kfree ip=fill fields=fill,object
		sample event=kmem:kmalloc ip=fill fields=new_pair,object,64,64
		sample store ip=fill addr=object+24
		sample hitm+locked task=1,2 cpu=1,2 ip=count addr=object,object+8 count=80
		sample event=kmem:kfree ip=fill fields=fill,object
		sample event=kmem:kmalloc ip=fill fields=new_socket,object,64,64
		sample store task=3 ip=fill addr=object,object+32 count=2
	END
	assert_verdicts false-sharing
	assert_value '.findings[0] | .contended, [.fields[] | [.key, .offset, .writes]]' \
		'80 [["slab(new_pair, 64)",0,40],["slab(new_pair, 64)",8,40],["slab(new_pair, 64)",24,1]]'
}

test_memory_that_grows_or_is_protected_stays_the_same() {
	record_app <<-'END'
		set task=10/11,10/12 cpu=0,1 ip=one addr=heap
		sample hitm+locked count=20
		mmap 10 heap 0x100000 prot=rwx
		sample hitm+locked count=20
		repeat 2
		mmap 10 heap-0x1000 0x101000
		sample hitm+locked count=20
		end
	END
	c2c explain --json
	assert_value '.findings[] | .contended, (.lines | length)' '80 1'
}

test_a_lock_in_anonymous_memory_is_no_array() {
	record_app <<-'END'
		repeat 100
		sample hitm+locked task=10/11 cpu=0 ip=pthread_mutex_lock addr=heap
		sample hitm+locked task=10/12 cpu=1 ip=pthread_mutex_lock addr=heap
		end
	END
	assert_verdicts true-sharing
	assert_contains out 'Take the lock less often'
}

run_tests
