#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# From looks at threads to findings: made-up looks, with stacks in tests/recorded/locks.c.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"

readonly HEAP=0x10000000 MUTEX=0x10000008 RWLOCK=0x10000030 GATE=0x10000068 ROWS=0x100000c8
readonly MS=1000000 PARTIES='.findings[0].wait | [.waiters[].function], [.holders[] | .function, .doing]'

setup() {
	need objdump
	cc -O2 -g -pthread -no-pie -o locks "$SOURCE/tests/recorded/locks.c"
	objdump -d --no-show-raw-insn locks >code
}

# after FUNCTION CALLEE: the address to which that call returns.
after() {
	awk -v start="<$1>:" -v callee="<$2[@>]" '$2 == start { inside = 1 }
		found { print "0x" substr($1, 1, length($1) - 1); exit }
		inside && $2 ~ /^(call|bl)$/ && $4 ~ callee { found = 1 }' code
}

# record ROUNDS LINE...: so many rounds of these lines. Stacks 1 to 19 are set up, and the first frame
# of a sleeping thread lies in a library that is missing.
record() {
	generate perf.data 'load 10 locks' "mmap 10 $HEAP 0x1000" "${BEFORE:-}" \
		"stack 10 1 0x10 $(after count take)" \
		"stack 10 2 0x10 $(after flush usleep)" \
		"stack 10 3 0x10 $(after look_up pthread_rwlock_rdlock)" \
		"stack 10 4 compute+4 $(after rebuild compute)" \
		"stack 10 5 compute+4 $(after tidy compute)" \
		"stack 10 6 0x10 $(after pass sem_wait)" \
		"stack 10 7 0x10 $(after dwell usleep)" \
		"stack 10 8 0x10 $(after consume sem_wait)" \
		"stack 10 9 0x10 $(after idle pthread_cond_wait)" \
		"stack 10 10 0x10 $(after main pthread_join)" \
		"stack 10 11 0x10 $(after update_row pthread_mutex_lock)" \
		"stack 10 12 0x10 $(after rebuild pthread_rwlock_wrlock)" \
		"stack 10 13 0x10 $(after flush_outside usleep)" \
		"stack 10 14 0x10 $(after tidy pthread_mutex_lock)" \
		"repeat $1" "clock skip=$((10 * MS))" "${@:2}" end
	c2c explain --json
}

seconds() {
	assert_value "$1 * 100 | round / 100" "$2"
}

test_a_lock_has_its_name_its_waiters_and_its_holder() {
	record 100 "look 10/11,10/12 futex word=$MUTEX stack=1 owner=13 count=2" 'look 10/13 asleep stack=2' \
		"look 10/14 futex word=$HEAP+0x800 stack=9" "look 10/10 futex word=$HEAP+0x900 stack=10"
	assert_value '.findings[] | .title, .verdict, .wait.kind, .wait.thread_count' 'struct store.mutex true-sharing mutex 2'
	assert_value "$PARTIES" '["count"] ["flush","usleep"]'
	seconds .findings[0].wait.seconds 2
	assert_contains out 'flush sleeps in usleep while it has the mutex'
	assert_value '[.other_waits[] | .function, .kind]' '["idle","condition"]'
	assert_value '.thread_time | .on_other_waits, (.asleep | round)' '0 3'
}

test_the_holder_is_known_by_its_section_and_not_by_another_lock() {
	record 100 'look 10/14 running stack=5' "look 10/11 futex word=$RWLOCK+8 stack=3" \
		"look 10/12 futex word=$RWLOCK+12 stack=12 span=$MS" 'look 10/13 running stack=4'
	assert_value '[.findings[] | .title, .wait.kind]' '["struct store.rwlock","read-write lock"]'
	assert_value "$PARTIES" '["look_up","rebuild"] ["rebuild","compute"]'
	assert_contains out 'do the work of compute outside'
	record 100 "look 10/11 futex word=$RWLOCK+8 stack=3" 'look 10/14 running stack=5'
	assert_value "$PARTIES" '["look_up"] []'
}

test_a_holder_of_another_round_is_better_than_none() {
	record 50 "look 10/11 futex word=$RWLOCK+8 stack=3" 'clock skip=1' 'look 10/13 running stack=4,5'
	assert_value "$PARTIES" '["look_up"] ["rebuild","compute"]'
}

test_one_sleeper_without_a_holder_may_be_parked() {
	record 100 "look 10/11 futex word=$MUTEX stack=1"
	assert_contains out 'to park that thread'
	record 100 "look 10/11,10/12 futex word=$MUTEX stack=1 count=2"
	assert_contains out 'To have fewer wait at once'
}

test_an_owner_that_is_all_over_its_code_gets_no_advice_for_one_place() {
	BEFORE=$(printf 'stack 10 %s\n' '20 compute+4' '21 take+4' '22 main+4') record 60 \
		"look 10/11 futex word=$MUTEX stack=1 owner=13" "look 10/13 running stack=20,21,22 running=$((10 * MS))"
	assert_value '.findings[0].wait.holders | length' 3
	assert_value '.findings[0].reason | test("holds")' false
	assert_contains out 'to park that thread'
}

test_an_owner_that_has_left_its_section_is_not_blamed() {
	record 50 "look 10/11 futex word=$MUTEX stack=1 owner=13" 'look 10/13 asleep stack=2,13,13'
	assert_value "$PARTIES" '["count"] ["flush","usleep"]'
}

test_an_owner_outside_any_section_is_blamed_only_for_long_holds() {
	record 50 "look 10/11 futex word=$MUTEX stack=1 owner=13" 'look 10/13 asleep stack=13'
	assert_value "$PARTIES" '["count"] ["flush_outside","usleep"]'
	record 50 "look 10/11 futex word=$MUTEX stack=1 owner=13 running=1" 'look 10/13 asleep stack=13 running=1'
	assert_value "$PARTIES" '["count"] []'
}

test_a_semaphore_is_a_lock_only_if_its_waiters_post_it() {
	record 100 "look 10/11 futex word=$GATE stack=6" 'look 10/13 asleep stack=7' \
		"look 10/12 futex word=$GATE+32 stack=8 running=$MS"
	assert_value '[.findings[].title]' '["struct store.gate"]'
	assert_value "$PARTIES" '["pass"] ["dwell","usleep"]'
	assert_value '[.other_waits[] | .function, .kind]' '["consume","semaphore"]'
	seconds .thread_time.on_other_waits 0.9
}

test_the_locks_of_an_array_are_one_finding() {
	record 100 "look 10/11 futex word=$ROWS,$ROWS+40,$ROWS+80 stack=11" 'look 10/12 futex word=other_mutex stack=14 span=5000000'
	assert_value '[.findings[].title]' '["struct store.rows[].mutex","other_mutex"]'
	assert_contains out '(3 of them)'
}

test_one_hot_lock_of_an_array_gets_other_advice() {
	local hot=$ROWS,$ROWS,$ROWS
	record 100 "look 10/11,10/12 futex word=$hot,$hot,$ROWS+40,$ROWS+80 stack=11 count=2"
	assert_contains out 'spread the keys that meet on this one'
	record 100 "look 10/11,10/12 futex word=$hot,$ROWS+40,$ROWS+80 stack=11 count=2"
	assert_contains out 'use more of these locks'
}

test_strong_evidence_takes_many_rounds() {
	record 25 "look 10/11 futex word=$MUTEX stack=1"
	assert_value '.findings[0].strength' fair
	record 35 "look 10/11 futex word=$MUTEX stack=1"
	assert_value '.findings[0].strength' strong
}

test_a_holder_takes_three_rounds() {
	local held=("look 10/11 futex word=$MUTEX stack=1 owner=13" 'look 10/13 asleep stack=2')
	local unseen=(end 'repeat 20' "clock skip=$((10 * MS))" "look 10/11 futex word=$MUTEX stack=1")
	record 2 "${held[@]}" "${unseen[@]}"
	assert_value "$PARTIES" '["count"] []'
	record 3 "${held[@]}" "${unseen[@]}"
	assert_value "$PARTIES" '["count"] ["flush","usleep"]'
}

test_another_wait_is_listed_only_if_it_is_long_beside_the_work() {
	local work='look 10/12,10/13,10/15,10/16 running count=4'
	record 100 "$work" "look 10/14 futex word=$HEAP+0x800 stack=9 span=1600000"
	assert_value '[.other_waits[]?.function]' '[]'
	record 100 "$work" "look 10/14 futex word=$HEAP+0x800 stack=9 span=2400000"
	assert_value '[.other_waits[]?.function]' '["idle"]'
}

test_the_kernels_sums_correct_the_looks() {
	# Looks find it asleep half of the time, but it ran for four fifths.
	record 100 "look 10/11 futex,running word=$MUTEX stack=1 running=$((8 * MS))"
	seconds .findings[0].wait.seconds 0.2
	seconds .thread_time.running 0.8
}

# In each round, one look stands for 1,000 threads.
test_a_random_draw_speaks_for_threads_that_were_never_seen() {
	local drawn="stands-for=$((10000 * MS))" idle="futex word=$HEAP+0x800 stack=9"
	record 100 "look 10/11 futex word=$MUTEX stack=1 $drawn"
	seconds .findings[0].wait.seconds 1000
	record 100 "look 10/11 futex word=$ROWS+40*turn stack=11 $drawn" "look 10/12 $idle $drawn"
	seconds '([.findings[].wait.seconds] | add)' 1000
	seconds .other_waits[0].seconds 1000
	# The only waiter among idle threads happens to be drawn once.
	BEFORE="look 10/11 futex word=$MUTEX stack=1 $drawn" \
		record 99 "look 10/11 futex word=$MUTEX stack=1" "look 10/12 $idle $drawn"
	seconds .findings[0].wait.seconds 1
}

test_a_draw_adds_no_more_than_went_unseen() {
	local young="futex word=$MUTEX stack=1 span=$MS stands-for=$((10 * MS))" idle="futex word=$HEAP+0x800 stack=9"
	record 100 "look 10/11+turn $young" "look 10/10 $idle"
	seconds .findings[0].wait.seconds 0.1
	record 100 "look 10/11+turn $young" "look 10/10 $idle" "look 0/0 unseen span=$((4 * MS)) running=0-1"
	seconds .findings[0].wait.seconds 0.5
}

test_a_lock_that_names_its_owner_gets_no_other_suspect() {
	BEFORE="stack 10 20 language=Java kind=monitor lock=Book Book.post:Book.java:7!
		stack 10 21 language=Java Book.audit:Book.java:3!
		stack 10 22 language=Java Shelf.sort:Shelf.java:3!" \
		record 90 'look 10/11 futex word=0x5000 stack=20 owner=12,12,0' 'look 10/12 asleep stack=21,21,0' 'look 10/13 asleep stack=22'
	assert_value "$PARTIES" '["Book.post"] ["Book.audit",null]'
}

test_slight_waits_are_no_finding() {
	record 100 'look 10/12,10/13 running count=2' "look 10/11 futex word=$MUTEX stack=1 span=500000"
	assert_value .findings '[]'
	record 100 'look 10/12,10/13 running count=2' "look 10/11 futex word=$MUTEX stack=1 span=700000"
	assert_value '.findings | length' 1
	record 100 "look 10/11 futex word=$MUTEX stack=1 span=400000"
	assert_value .findings '[]'
	record 5 "look 10/11 futex word=$MUTEX stack=1"
	assert_value .findings '[]'
}

test_a_lock_and_its_line_are_one_finding() {
	BEFORE='sample hitm+locked task=10/11,10/12 cpu=0,1 ip=tidy addr=other_mutex count=200' \
		record 100 'look 10/11 futex word=other_mutex stack=14 owner=12' 'look 10/12 running stack=5'
	assert_value '.findings[] | .title, .verdict, .contended' 'other_mutex true-sharing 200'
	assert_value "$PARTIES" '["tidy"] ["tidy","compute"]'
	c2c explain --html page.html
	assert_contains page.html compute
}

test_a_runtime_names_its_own_locks() {
	BEFORE="stack 10 20 language=Java kind=monitor lock=Book Book.post:Book.java:7!
		stack 10 21 language=Java java.util.Arrays.sort:java/util/Arrays.java:9 Book.audit:Book.java:3! Main.run:Main.java:1" \
		record 100 'look 10/11 futex word=0x5000 stack=20 owner=12' 'look 10/12 running stack=21'
	assert_value '.findings[] | .title, .wait.waiters[0].source' 'Book Book.java:7'
	assert_value "$PARTIES" '["Book.post"] ["Book.audit","java.util.Arrays.sort"]'
	c2c explain --html page.html
	assert_contains page.html Book.audit
}

test_go_gets_a_note() {
	generate perf.data 'program app runtime.futex.abi0' 'load 10 app' 'stack 10 1 runtime.futex.abi0' \
		'look 10/11 futex word=0x5000 stack=1 count=10'
	c2c explain --json
	assert_value '.findings, .other_waits' '[] []'
	assert_contains out 'mutex profile'
}

test_nonsense_is_survived() {
	BEFORE='stack 10 20
		stack 10 21 kind=99 1 2 3
		stack 10 22 kind=mutex' \
		record 20 'look 10/11 futex stack=20,21,22,77 word=0,1 owner=11 span=0,0-1,5 running=0-2,0,0-1' 'look 10/12 9'
	assert_value '.thread_time | has("running")' true
}

run_tests
