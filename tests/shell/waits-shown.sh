#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Waits in each front end, mostly from saved findings whose figures the tests choose.
# shellcheck source=tests/lib-browser.sh
. "$SOURCE/tests/lib-browser.sh"

setup() {
	generate perf.data 'sample hitm task=1/1,1/2 cpu=0,1 ip=0x400 addr=0x1000 count=100' \
		'sample store task=1/1,1/2 cpu=0,1 ip=0x400 addr=0x1000 count=100'
	"$PERF_C2C" explain --json >plain.json 2>/dev/null
}

# saved FILE RUNNING RUNNABLE [LOCK=SECONDS...]
saved() {
	jq --argjson running "$2" --argjson runnable "$3" '
		.findings[0] as $model | .summary = null | .notes = [] | .contended = 0 |
		.time_share = 0 | .unseen.kernel = 0.1 |
		.findings = [$ARGS.positional[] | split("=") | .[0] as $name | $model + {
			title: $name, reason: "Threads sleep on it.", advice: "Hold it less.",
			share: 0, time_share: 0, samples: 0, contended: 0, latency: 0, pairs: [],
			fields: [$model.fields[0] + {name: $name, key: $name, named: true, lock: true,
				reads: 0, writes: 0, contended: 0, sites: []}],
			wait: {kind: "mutex", seconds: (.[1] | tonumber), kernel_seconds: 0.5, thread_count: 8,
				waiters: [{function: "add", source: "log.c:27", share: 0.75},
					{function: "peek", source: null, share: 0.25}],
				holders: [{function: "add", source: "log.c:27", share: 0.9, doing: "sum<T>"}],
				pairs: []}}] |
		.thread_time = {running: $running, runnable: $runnable, asleep: 0, on_other_waits: 0,
			on_locks: ([.findings[].wait.seconds] | add // 0)}' plain.json --args "${@:4}" >"$1"
}

with_idle_pool() {
	jq '.thread_time += {asleep: 38, on_other_waits: 18} | .other_waits = [{function: "next_job",
		source: "pool.c:9", kind: "condition", seconds: 18, of_workers: 18, thread_count: 4},
		{function: "reap", source: null, kind: "condition", seconds: 20, of_workers: 0, thread_count: 1}]' "$1" >pool.json
}

test_the_text_opens_with_the_time_and_names_waiters_and_holders() {
	saved run.json 2 1 log.lock=17
	with_idle_pool run.json
	c2c explain -i pool.json
	assert_same out <<-'END'
		Where the threads' time went (20.0 s, without idle time):
		   Work                 1.80 s    9%  ####
		   Contended lines         0 s    0%
		   The kernel           0.20 s    1%
		   Asleep on locks      17.0 s   85%  ##################################
		   Waiting for a CPU    1.00 s    5%  ##

		1. True sharing: log.lock
		   Threads sleep on it.
		   89% of the threads' time: 17.0 s asleep, 0.50 s in the kernel

		   Waiting  75%  add  log.c:27
		            25%  peek
		   Holding  90%  add  log.c:27, in sum<T>

		   Advice: Hold it less.

		---- Other waits ----

		These threads may be idle, or wait for each other: a recording cannot tell.
		   18.0 s    4 threads  condition  next_job  pool.c:9
	END
	c2c explain -i pool.json --full
	assert_same <(tail -n 2 out) <<-'END'
		Of threads that hardly ran:
		   20.0 s    1 thread   condition  reap
	END
	c2c explain -i pool.json --json
	assert_equal "$(jq -s '.[0] == .[1]' out pool.json)" true
}

test_much_sleep_on_conditions_is_no_all_clear() {
	saved run.json 2 0
	c2c explain -i run.json
	assert_contains out 'No contention in'
	with_idle_pool run.json
	c2c explain -i pool.json
	assert_lacks out 'No contention'
	assert_contains out 'That is no all-clear: 91% of the time is unexplained, mostly asleep on'
	assert_contains out 'next_job.'
}

test_small_locks_leave_room_for_the_other_waits() {
	saved run.json 200 0 first=0.1 second=0.1
	jq '.thread_time.on_other_waits = 900 | .findings[].worth = "unclear"' run.json >hot-row.json
	c2c explain -i hot-row.json
	assert_contains out 'Locks that cost little, as far as could be seen'
	assert_contains out '2. True sharing: second'
	assert_equal "$(grep -c Advice out)" 1
	c2c explain -i hot-row.json --full
	assert_equal "$(grep -c Advice out)" 2
}

test_a_lock_is_charged_with_its_part_of_the_wait_for_cpus() {
	saved run.json 2 60 log.lock=0.5
	c2c explain -i run.json
	assert_contains out "26% of the threads' time: 0.50 s asleep, 0.50 s in the kernel, 15.0 s making"
}

test_the_page() {
	saved run.json 2 1 log.lock=17
	with_idle_pool run.json
	c2c explain -i pool.json --html -
	assert_contains out 'Asleep on locks</dt><dd>85% <small>17.0 s'
	assert_contains out '</span>88.8%</span></summary>'
	assert_contains out 'meanwhile in <code>sum&lt;T&gt;</code>'
	assert_contains out '<td>condition</td><td><code>next_job</code>'
}

test_a_wait_needs_the_threads_time() {
	saved run.json 2 1 log.lock=17
	jq '.thread_time = null' run.json >damaged.json
	c2c_fails 1 'has a wait, but thread_time is null' explain -i damaged.json
}

# assert_change STATUS CHANGES BEFORE... AFTER...: those of the locks.
assert_change() {
	run "$1" "$PERF_C2C" diff --check --json "${@:3}"
	assert_equal "$(jq -r '[.waits.locks[].change] | join(" ")' out)" "$2"
}

test_work_that_moves_under_a_lock_fails_the_check() {
	saved free.json 2 6
	saved queued.json 2 0.1 log.lock=14
	run 3 "$PERF_C2C" diff --check free.json queued.json
	assert_matches out '^  new +- +86.96% +14.0 s  log.lock$'
	assert_contains out 'held by add (log.c:27), in sum<T>'
	assert_contains out 'Regression: the waits on 1 lock are new.'
	assert_change 0 gone queued.json free.json
	assert_change 0 noise queued.json queued.json
	assert_change 0 slight --min-share 90 free.json queued.json
	jq '.conclusive = false | .doubt_cause = "few-samples"' free.json >sleepy.json
	assert_change 3 new sleepy.json queued.json
}

test_a_lock_that_takes_most_of_the_time_can_get_worse() {
	saved before.json 2 0 log.lock=14
	saved slightly.json 2 0 log.lock=20
	saved after.json 2 0 log.lock=60
	assert_change 0 slight before.json slightly.json
	assert_change 3 worse before.json after.json
	assert_change 0 slight --threshold 400 before.json after.json
	assert_change 0 noise before.json after.json --vs after.json after.json
}

test_what_is_no_regression() {
	saved quiet.json 2 0 log.lock=0.02
	saved preempted.json 2 0 log.lock=0.3
	assert_change 0 noise quiet.json preempted.json
	saved calm.json 2 0 log.lock=2
	saved crowded.json 2 6 log.lock=8
	assert_change 0 noise calm.json crowded.json
	saved idle.json 0.01 0
	saved nudged.json 0.01 0 log.lock=0.03
	assert_change 0 noise idle.json nudged.json
	saved renamed.json 2 0 journal.lock=2
	assert_change 0 noise calm.json renamed.json
	saved first.json 2 0 outer=9 inner=0.1
	saved second.json 2 0 outer=0.1 inner=6
	assert_change 0 'better in-step' first.json second.json
}

test_a_baseline_without_waits_says_so() {
	saved queued.json 2 0.1 log.lock=14
	c2c diff --check --json plain.json queued.json
	assert_contains err "waits on locks are not compared, as a run of 'before' has none"
	assert_equal "$(jq .waits out)" null
}

# For a second, three threads wait for one lock, whose holder sleeps.
record_queue() {
	local named='language=java kind=1 lock=Store'
	generate queue.data 'event cpu-clock timer' 'comm 10 java' \
		"stack 10 1 Store.get:Store.java:12! $named" "stack 10 2 Store.put:Store.java:20! $named" \
		'stack 10 3 Disk.sync:Disk.java:7 Store.flush:Store.java:31! language=java' \
		'repeat 100' 'clock skip=10000000' 'look 10/11,10/12 futex word=0x1000 stack=1 owner=14 count=2' \
		'look 10/13 futex word=0x1000 stack=2 owner=14' 'look 10/14 asleep stack=3' end
}

test_the_browser() {
	record_queue
	play browser-help-waits
}

test_pprof_has_waiters_and_holders() {
	need go
	export GOCACHE=$BUILD/go-cache GOTOOLCHAIN=local
	record_queue
	c2c explain -i queue.data --pprof waits.pb.gz
	run 0 go tool pprof -symbolize=none -top -lines waits.pb.gz
	assert_matches out ' 66.67% +Store.get Store.java:12$'
	run 0 go tool pprof -symbolize=none -top -cum -sample_index=holding waits.pb.gz
	assert_matches out '^ +3[0-9.]*s +100% .* Disk.sync$'
	assert_matches out ' 100% +Store.flush$'
}

run_tests
