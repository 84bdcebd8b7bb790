#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Reports on generated timer samples.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-report.sh
. "$SOURCE/tests/lib-report.sh"
# shellcheck source=tests/lib-timer.sh
. "$SOURCE/tests/lib-timer.sh"

setup() {
	assemble_app
}

# side_by_side COUNT FIRST SECOND [LINE...]: two threads, each sampled with these options once a
# period. The lines come before the samples, and HEADER before all else.
side_by_side() {
	generate perf.data "${HEADER:-event cpu-clock timer}" "load 10 ${APP:-app}" 'fork 10/11 10' \
		'mmap 10 0x10000 0x10000' 'clock tick=125000' "${@:4}" "repeat $1" \
		'set task=10/10 cpu=0' "sample $2" 'set task=10/11 cpu=1' "sample $3" end
	c2c report --stdio
}

# assert_rows FIELDS ROW...: offset is field 4, size 5, accesses 7 and the symbol 10.
assert_rows() {
	assert_equal "$(pareto_rows | pick "$1")" "$(printf '%s\n' "${@:2}")"
}

assert_no_lines() {
	assert_statistics 'Inferred Conflicts' 0 'Total Shared Cache Lines' 0
}

test_a_reader_beside_a_writer() {
	side_by_side 300 ip=peek+7 'ip=bump+4 regs=di:conf+8'
	assert_statistics 'Total records' 600 'Threads sampled' 2 Conclusive yes \
		'Samples that gave an address' 100.0% 'Samples while another thread ran' 100.0% \
		'Inferred Load Operations' 600 'Inferred Store Operations' 300 \
		'Locked Load/Store Operations' 300 'Inferred Conflicts' 600
	assert_rows 1,4,5,7,10 '50.00% 0x0 8 300 peek' '50.00% 0x8 8 300 bump'
	assert_lacks out HITM
	assert_empty err
}

test_memory_samples_come_before_a_timer() {
	generate perf.data memory-events 'event cpu-clock timer' 'sample hitm count=3 addr=0x1000 event=0'
	c2c report --stats
	assert_statistics 'Load Local HITM' 3
}

test_padding_leaves_no_line() {
	side_by_side 300 ip=peek+7 'ip=bump+4 regs=di:conf+64'
	assert_no_lines
	assert_statistics Conclusive yes
}

test_thread_local_data_has_no_address() {
	side_by_side 300 'ip=tls+4 regs=di:conf' 'ip=tls+4 regs=di:conf'
	assert_no_lines
	assert_statistics 'Samples that gave an address' 0.0%
}

test_a_store_may_cross_into_the_next_line() {
	side_by_side 300 'ip=fill+3 regs=di:conf+52' 'ip=bump+4 regs=di:conf+72'
	assert_rows 4,5,10 '0x0 4 fill' '0x8 8 bump'
}

test_a_string_routine_does_not_use_all_that_it_loads() {
	local neighbour='ip=bump+4 regs=di:conf+8'
	cp app libc.so.6
	APP=libc.so.6 side_by_side 300 'ip=scan+4 regs=di:conf' "$neighbour"
	assert_rows 4,5,10 '0x0 1 scan' '0x8 8 bump'
	APP=libc.so.6 side_by_side 300 'ip=copy+4 regs=di:conf' "$neighbour"
	assert_rows 4,5,10 '0x0 16 copy' '0x8 8 bump'
	side_by_side 300 'ip=scan+4 regs=di:conf' "$neighbour"
	assert_rows 4,5,10 '0x0 16 scan' '0x8 8 bump'
}

test_a_string_routine_uses_the_rest_of_its_own_buffer() {
	cp app libc.so.6
	APP=libc.so.6 side_by_side 300 'ip=scan+4 regs=di:conf' 'ip=bump+4 regs=di:conf+8'
	c2c explain
	assert_contains out '1. True sharing'
	APP=libc.so.6 side_by_side 300 'ip=scan+4 regs=di:0x10000' 'ip=bump+4 regs=di:0x10008'
	c2c explain
	assert_contains out '1. False sharing'
}

test_a_stripped_program_is_read_by_its_unwind_table() {
	local bump
	bump=$(nm app | awk '$3 == "bump" { print "0x40000000+0x" $1 }')
	llvm-strip app
	APP='app base=0x40000000' side_by_side 300 "ip=$bump+4 regs=di:0x10000" \
		"ip=$bump+4 regs=di:0x10008"
	assert_statistics 'Inferred Conflicts' 600
}

test_a_lost_pointer_is_recalled_unless_it_changed() {
	local lost='ip=follow+7 regs=di:0x10000,ax:42' seen='sample task=10/10 cpu=0 ip=follow+3 count=3'
	side_by_side 300 "$lost" 'ip=bump+4 regs=di:conf'
	assert_no_lines
	side_by_side 300 "$lost" 'ip=bump+4 regs=di:conf' "$seen regs=di:0x10000,ax:conf"
	assert_rows 4,7,10 '0x0 300 bump' '0x8 303 follow'
	side_by_side 300 "$lost" 'ip=bump+4 regs=di:conf' "$seen regs=di:0x10000,ax:conf+128-64*turn"
	assert_no_lines
}

# As `a->b->p->x` is compiled without optimization: each load overwrites the last pointer.
test_a_pointer_is_recalled_through_others() {
	local lost='ip=deep+18 regs=di:0x10000,ax:42' seen='sample task=10/10 cpu=0 count=3'
	local a="$seen ip=deep+3 regs=di:0x10000,ax:0x11000" b="$seen ip=deep+7 regs=di:0x10000,ax:0x12000"
	local p="$seen ip=deep+14 regs=di:0x10000,ax:conf"
	side_by_side 300 "$lost" 'ip=bump+4 regs=di:conf' "$a" "$b" "$p"
	assert_rows 4,7,10 '0x0 300 bump' '0x18 309 deep'
	assert_statistics Conclusive yes
	side_by_side 300 "$lost" 'ip=bump+4 regs=di:conf' "$a" "$p"
	assert_no_lines
	side_by_side 300 "$lost" 'ip=bump+4 regs=di:conf' "$a" "$b+64*turn" "$p"
	assert_no_lines
	side_by_side 300 "$lost" 'ip=bump+4 regs=di:conf' "$a" "$b" "$p+128-64*turn"
	assert_no_lines
}

test_a_withheld_register_gives_no_address() {
	side_by_side 300 ip=peek+7 'ip=bump+4 regs=di:0xdeadc2c0deadc2c0'
	assert_statistics 'Samples that gave an address' 50.0% Conclusive no
}

test_a_path_before_a_join_needs_a_witness() {
	local join='ip=maybe+6 regs=di:conf' witness='sample task=10/11 cpu=1 ip=maybe+2'
	side_by_side 300 ip=peek+7 "$join"
	assert_no_lines
	side_by_side 300 ip=peek+7 "$join" "$witness regs=di:conf+64"
	assert_no_lines
	side_by_side 300 ip=peek+7 "$join" "$witness regs=di:conf"
	assert_statistics 'Inferred Conflicts' 601
}

# with_traps OPTIONS...: thread 11 is sampled at a JOIN. Before that, a burst has these traps, and
# others of thread 10, which show that a trap takes 2 microseconds.
with_traps() {
	local burst=u64:0x6332632000000005,u64:0,u32:0,u32:0,u64:1000000,u64:24,u64:2000000,u64:0,u64:15
	local trap='sample event=1'
	HEADER=$'event cpu-clock timer\nevent watchpoint timer type=5 sample=+addr\nclock at=1' \
		side_by_side 300 'event=0 ip=peek+7' "event=0 ${JOIN:-ip=maybe+6 regs=di:conf}" \
		"record 78 $burst" 'set addr=conf' \
		"$trap task=10/10 cpu=0 ip=peek+7 count=20 time=1000000+2000*turn" \
		'set task=10/11 cpu=1' "${@/#/$trap }" 'clock at=3000000'
}

test_traps_show_which_path_a_tight_loop_takes() {
	with_traps 'ip=maybe+6 regs=di:conf count=20 time=1001000+2100*turn'
	assert_statistics 'Inferred Conflicts' 600 Conclusive yes
	assert_empty err
}

test_traps_do_not_vouch_for_a_path_that_is_seldom_taken() {
	with_traps 'ip=maybe+6 regs=di:conf count=20 time=1001000+20000*turn'
	assert_statistics 'Samples that gave an address' 50.0%
	# Each follows another trap at once, on the way to it.
	with_traps 'ip=maybe+2 regs=di:conf count=20 time=1001000+20000*turn' \
		'ip=maybe+6 regs=di:conf count=20 time=1003000+20000*turn'
	assert_statistics 'Samples that gave an address' 50.0%
}

test_a_trap_does_not_show_which_elements_a_mask_chose() {
	local store='ip=masked+6 addr=conf+24 count=20 time=1001000+2100*turn'
	JOIN='ip=bump+4 regs=di:conf+8' with_traps "$store regs=di:conf+8"
	assert_rows 4,5,10 '0x0 8 peek' '0x8 8 bump' '0x8 1 masked'
	JOIN='ip=bump+4 regs=di:conf+8' with_traps "$store regs=di:conf-8"
	assert_rows 4,5,10 '0x0 8 peek' '0x8 8 bump'
}

test_traps_vouch_only_for_their_thread_and_address() {
	with_traps 'ip=maybe+6 regs=di:conf+8 addr=conf+8 count=20 time=1001000+2100*turn'
	assert_statistics 'Samples that gave an address' 50.0%
	with_traps 'ip=maybe+6 regs=di:conf task=10/12 count=20 time=1001000+2100*turn'
	assert_statistics 'Samples that gave an address' 50.0%
}

test_traps_vouch_for_the_elements_between_theirs() {
	local at='ip=tally+7 regs=di:conf,si' every='count=10 time=4200*turn'
	local traps=("$at:1 addr=conf+8 $every+1001000" "$at:5 addr=conf+40 $every+1003100")
	JOIN=$at:3 with_traps "${traps[@]}"
	assert_statistics 'Inferred Conflicts' 600
	JOIN=$at:6 with_traps "${traps[@]}"
	assert_no_lines
	JOIN=$at:0 with_traps "${traps[@]}"
	assert_no_lines
}

# The update has changed the flags, but a branch that skips it leaves the zero flag, 0x40, set.
test_the_flags_can_rule_out_the_other_path() {
	side_by_side 300 ip=peek+7 'ip=maybe+6 regs=di:conf,flags:0x202'
	assert_statistics 'Inferred Conflicts' 600
	side_by_side 300 ip=peek+7 'ip=maybe+6 regs=di:conf,flags:0x242'
	assert_no_lines
	side_by_side 300 ip=peek+7 'ip=either+8 regs=di:conf,flags:0x282'
	assert_no_lines
}

test_traps_show_when_the_flags_mean_the_other_path() {
	local at='ip=maybe+6 regs=di:conf,flags' every='count=20 time=1001000+2100*turn'
	JOIN=$at:0x242 with_traps "$at:0x202 $every"
	assert_no_lines
	assert_statistics Conclusive yes
	JOIN=$at:0x242 with_traps "$at:0x242 $every"
	assert_statistics 'Inferred Conflicts' 600
}

test_a_line_that_may_be_hidden_gets_a_note() {
	local hidden='sample task=10/11 cpu=1 ip=follow+7 regs=di:0x10000'
	side_by_side 400 ip=peek+7 'ip=bump+4 regs=di:conf+8' "$hidden count=200"
	assert_statistics Conclusive yes 'Total Shared Cache Lines' 1
	assert_matches err 'a contended line may be missing: 20% of the samples .* in follow at '
	side_by_side 400 ip=peek+7 'ip=bump+4 regs=di:conf+8' "$hidden count=50"
	assert_empty err
}

test_a_busy_loop_needs_no_witness() {
	side_by_side 300 ip=peek+7 'ip=loop+6 regs=di:conf+8'
	assert_rows 4,7,10 '0x0 300 peek' '0x8 300 loop'
}

test_processes_conflict_only_in_shared_memory() {
	local flag expected=0
	for flag in '' shared; do
		side_by_side 300 'ip=bump+4 regs=di:0x30040' 'task=20/20 ip=bump+4 regs=di:0x50008' \
			'load 20 app' "mmap 10 0x30000 0x1000 /dev/shm/board inode=7 $flag" \
			"mmap 20 0x50000 0x1000 /dev/shm/board inode=7 offset=0x40 $flag"
		assert_statistics 'Inferred Conflicts' $expected
		expected=600
	done
	side_by_side 300 ip=peek+7 'task=20/20 ip=bump+4 regs=di:conf' 'fork 20 10'
	assert_no_lines
}

test_code_that_fills_memory_may_hide_a_line() {
	side_by_side 1000 'ip=clear+3 regs=di:conf' 'ip=clear+3 regs=di:conf+128'
	assert_no_lines
	assert_statistics Conclusive no
	assert_contains err '100% of the samples are in code that only stores'
	side_by_side 1000 'ip=clear+3 regs=di:conf' 'ip=clear+3 regs=di:conf+8'
	assert_statistics Conclusive yes 'Total Shared Cache Lines' 1
	side_by_side 1000 'ip=post+3 regs=di:conf' 'ip=post+3 regs=di:conf+128'
	assert_no_lines
	assert_statistics Conclusive yes
}

test_threads_on_one_cpu_are_inconclusive() {
	side_by_side 300 ip=peek+7 'cpu=0 ip=bump+4 regs=di:conf'
	assert_no_lines
	assert_statistics Conclusive no 'Samples while another thread ran' 0.0%
	assert_contains err 'the threads hardly ran at the same time'
}

test_a_short_run_is_inconclusive_but_shows_what_it_found() {
	side_by_side 20 ip=peek+7 'ip=bump+4 regs=di:conf'
	assert_statistics Conclusive no 'Inferred Conflicts' 40
	assert_contains err 'only 40 samples were taken while threads ran at the same time'
}

# The scheduler gives each thread a while alone, and both a short while together.
test_contention_shows_through_a_busy_scheduler() {
	local first='sample task=10/10 cpu=0 ip=peek+7'
	local second='sample task=10/11 cpu=1 ip=bump+4 regs=di:conf'
	generate perf.data 'event cpu-clock timer' 'load 10 app' 'repeat 10' 'clock tick=250000' \
		"$first count=20" "$second count=20" 'clock tick=125000' 'repeat 3' "$first" "$second" \
		end end
	c2c report --stdio
	assert_statistics 'Total Shared Cache Lines' 1
	generate perf.data 'event cpu-clock timer' 'load 10 app' 'repeat 50' 'clock tick=250000' \
		"$first count=3" 'clock tick=50000' "$first" 'clock tick=250000' "$second count=4" end
	c2c report --stdio
	assert_no_lines
}

# Both run in short bursts, and in each the turn passes once while the other one waits.
test_turns_in_short_bursts_are_no_contention() {
	local works='ip=bump+4 regs=di:conf' waits='ip=tls+4'
	local first='sample task=10/10 cpu=0' second='sample task=10/11 cpu=1'
	generate perf.data 'event cpu-clock timer' 'load 10 app' 'repeat 50' \
		'clock tick=100000 skip=20000000' \
		'repeat 5' "$first $waits" "$second $works" 'clock skip=50000' end \
		"$first $works" "$second $works" 'clock skip=50000' \
		'repeat 9' "$first $works" "$second $waits" 'clock skip=50000' end end
	c2c report --stdio
	assert_no_lines
}

test_a_missing_binary_is_named() {
	APP='app as=/gone/app' side_by_side 300 ip=peek+7 'ip=bump+4 regs=di:conf'
	assert_statistics Conclusive no 'Samples in code without a binary' 100.0%
	assert_contains err '100% of the samples, in /gone/app: the file is missing or has changed'
}

test_samples_without_cpus_get_a_warning() {
	HEADER='event cpu-clock timer sample=-cpu' side_by_side 300 ip=peek+7 'ip=bump+4 regs=di:conf'
	assert_statistics 'Inferred Conflicts' 600
	assert_contains err 'the timer samples name no CPUs'
}

test_what_cannot_be_inferred_is_refused() {
	generate perf.data 'machine arch=riscv64' 'event cpu-clock timer' sample
	c2c_fails 1 'timer samples from riscv64 cannot be read' report --stdio
	generate perf.data 'event cpu-clock timer regs=0x1ff' sample
	c2c_fails 1 'lack some general registers' report --stdio
	generate perf.data 'event cpu-clock timer sample=-time' sample
	c2c_fails 1 'lack code addresses, threads or times' report --stdio
}

run_tests
