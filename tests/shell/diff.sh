#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# `diff` on generated recordings of two builds of one program.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"

# In app, hits and limit share a line. In padded they do not, and everything has moved.
setup() {
	cat >app.c <<-'END'
		#define LINE __attribute__((aligned(64)))
		struct { long hits; long limit APART; } LINE conf;
		long tickets LINE, table[8] LINE;
		long check(void) { return conf.limit; }
		void count(void) { conf.hits++; }
		void take(void) { tickets++; }
		long scan(void) { return table[0]; }
		int main(void) { return 0; }
	END
	cc -g -O1 -DAPART= -o app app.c
	cc -g -O1 -DAPART=LINE -o padded app.c
}

# record FILE PROGRAM LINE...: one second, with 2,000 uncontended loads unless WORK says otherwise.
record() {
	local pid=$((RANDOM + 2))
	generate "$1" "seed $pid" "let PID $pid" "comm PID $2 exec" \
		"load PID $2 base=0x550000000000+PID*0x100000" 'fork PID/PID+1 PID' \
		"set period=${PERIOD:-1000}" 'clock tick=1' \
		"sample l1 task=PID ip=scan addr=table count=${WORK:-2000}" "${@:3}" \
		"clock skip=${LENGTH:-1}000000000" 'sample l1 task=PID ip=scan addr=table'
}

false_sharing() {
	echo "sample hitm task=PID/PID cpu=0 ip=check addr=conf+8 count=$1"
	echo "sample store task=PID/PID+1 cpu=1 ip=count addr=conf count=50"
}

# true_sharing COUNT [FUNCTION ADDRESS]
true_sharing() {
	local who="task=PID/PID,PID/PID+1 cpu=0,1 ip=${2:-take} addr=${3:-tickets}"
	echo "sample hitm $who count=$1"
	echo "sample store $who count=50"
}

# rows: the tables of `out`, less the rates.
rows() {
	awk '/^  [a-z-]+ +[-0-9]/ { print $1, substr($0, 39) } /^    / { print substr($0, 39) }' out
}

test_a_fix_passes_and_its_reverse_fails() {
	record before.data app "$(false_sharing 600)" "$(true_sharing 100)"
	record after.data padded "$(true_sharing 110)"
	c2c diff --check before.data after.data
	assert_empty err
	assert_same out <<-'END'
		Before  before.data: 2801 hardware samples in 1.00 s
		After   after.data: 2161 hardware samples in 1.00 s

		Findings
		  Change     Before    After      By  Data
		  gone       600k/s        -          false sharing: conf.hits, conf.limit
		  noise      100k/s   110k/s    +10%  true sharing: tickets
		  better     700k/s   110k/s    -84%  (all contention)

		Functions
		  Change     Before    After      By  Reader <- writer
		  gone       600k/s        -          check <- count
		  noise      100k/s   110k/s    +10%  take <- take

		Rates: contended loads a second, as samples times their period.
		noise: the change is within sampling noise.

		No regression: 1 gone.
	END
	run 3 "$PERF_C2C" diff --check after.data before.data
	assert_contains out 'Regression: 1 new.'
	c2c diff after.data before.data
	c2c diff --check --min-share 25 after.data before.data
}

test_the_threshold() {
	record before.data app "$(false_sharing 400)"
	record after.data app "$(false_sharing 1000)"
	run 3 "$PERF_C2C" diff --check before.data after.data
	assert_matches out '^  worse .* \+150%  false sharing'
	c2c diff --check --threshold 200 before.data after.data
	assert_matches out '^  slight .* \+150%  false sharing'
	c2c diff --check after.data before.data
	assert_matches out '^  better .* -60%  false sharing'
	c2c_fails 2 'not a number' diff --threshold=-5 before.data after.data
}

test_many_small_findings_count_together() {
	local i lines=()
	for ((i = 0; i < 40; i++)); do
		lines+=("$(true_sharing 12 "f$i" "v$i")")
		echo "long v$i LINE; void f$i(void) { v$i++; }" >>app.c
	done
	cc -g -O1 -DAPART= -o app app.c
	WORK=1000 record before.data app
	WORK=500 record after.data app "${lines[@]}"
	run 3 "$PERF_C2C" diff --check --all before.data after.data
	assert_equal "$(grep -c '^  noise .* sharing: v' out)" 40
	assert_matches out '^  new .* \(all contention\)$'
	assert_equal "$(tail -n 1 out)" 'Regression: all contention together is new.'
	c2c diff --check after.data before.data
	c2c diff --check after.data after.data
}

test_much_more_cpu_time_is_not_good_news() {
	record perf.data app "$(false_sharing 600)"
	"$PERF_C2C" explain --json | jq '.cpu_time = 4.9' >before.json
	jq '.cpu_time = 27.47' before.json >after.json
	c2c diff --check before.json after.json
	assert_lacks out 'No regression'
	assert_contains <(tail -n 1 out) 'Warning: CPU time rose 5.6-fold.'
	c2c diff --check after.json before.json
	assert_equal "$(tail -n 1 out)" 'No regression: no clear change.'
}

test_longer_runs_and_other_periods_compare_fairly() {
	record base.data app "$(false_sharing 300)"
	WORK=8000 LENGTH=4 record long.data app "$(false_sharing 1200)"
	WORK=8000 PERIOD=250 record dense.data app "$(false_sharing 1200)"
	for other in long dense; do
		c2c diff --check base.data $other.data
		assert_matches out '^  noise +300k/s +300k/s +[-+]0%  false sharing'
	done
}

test_a_faster_program_is_no_regression() {
	record before.data app "$(false_sharing 2000)" "$(true_sharing 100)"
	WORK=8000 record after.data padded "$(true_sharing 400)"
	c2c diff --check before.data after.data
	assert_matches out '^  in-step .* \+300%  true sharing: tickets'
}

test_padding_that_uncovers_true_sharing() {
	record before.data app "$(false_sharing 300)" "$(true_sharing 300 count conf)"
	record after.data padded "$(true_sharing 580 count conf)"
	c2c diff --check before.data after.data
	assert_same <(rows | head -n 3) <<-'END'
		noise true sharing: conf.hits
		was mixed sharing: conf.hits, conf.limit
		Padding uncovered true sharing: more will not help.
	END
	run 3 "$PERF_C2C" diff --check after.data before.data
	assert_matches out '^  new .* mixed sharing'
	c2c diff --check before.data before.data
	assert_lacks out uncovered
}

# on_heap FILE PROGRAM-SYMBOLS FUNCTION:OFFSET...
on_heap() {
	local site lines=("program bare scan table:64 $2")
	for site in "${@:3}"; do
		lines+=("$(true_sharing 200 "${site%:*}" "0x7000000+${site#*:}")")
	done
	generate empty.data "${lines[0]}"
	record "$1" bare 'mmap PID 0x7000000 0x100000 [heap] prot=rw' "${lines[@]:1}"
}

test_unnamed_data_is_matched_by_its_functions() {
	on_heap before.data 'push.isra.0 pop' push.isra.0:64 pop:128
	"$PERF_C2C" explain --json -i before.data >before.json
	on_heap after.data 'peek push.part.3' push.part.3:4096 peek:128
	run 3 "$PERF_C2C" diff --check before.json after.data
	assert_same <(rows) <<-'END'
		new true sharing: [heap]+0x80
		gone true sharing: [heap]+0x80
		noise true sharing: [heap]+0x1000
		was true sharing: [heap]+0x40
		noise (all contention)
		new peek <- peek
		gone pop <- pop
		noise push <- push
	END
}

test_saved_findings_and_json() {
	record before.data app "$(false_sharing 600)" "$(true_sharing 100)"
	record after.data padded "$(true_sharing 400)"
	"$PERF_C2C" explain --json -i before.data | sed '1s/^/\xef\xbb\xbf/; s/$/\r/' >before.json
	c2c diff before.data after.data
	sed s/before.data/before.json/ out >expected
	c2c diff before.json - <after.data
	assert_same <(sed 's/ -: / after.data: /' out) expected

	run 3 "$PERF_C2C" diff --check --json before.json after.data
	jq -r '[.format, .outcome, .unit, .before.recording],
		(.findings[] | [.change, .before.contended, .after.contended, .before.findings[0].fields[],
			(.after.findings | length), (.ratio | .low, .high | . * 100 | round)]),
		(.pairs[] | [.reader, .writer, .change]) | map(tostring) | join(" ")' out >values
	assert_same values <<-'END'
		1 regression per-second before.json
		worse 100 400 tickets 1 300 533
		gone 600 0 conf.hits conf.limit 0 0 1
		take take worse
		check count gone
	END
}

test_what_a_short_list_left_out_is_not_new() {
	record perf.data app "$(false_sharing 600)" "$(true_sharing 100)"
	"$PERF_C2C" explain --json --limit 1 >short.json
	c2c diff --check short.json perf.data
	assert_contains out 'no clear change'

	# By latency, what is left out may have more samples than what is listed.
	record perf.data app 'set weight=2000' "$(false_sharing 100)" 'set weight=100' "$(true_sharing 900)"
	"$PERF_C2C" explain --json --limit 1 >short.json
	c2c diff --check short.json perf.data
	assert_contains out 'no clear change'
}

test_an_inconclusive_side_never_passes_in_silence() {
	record perf.data app "$(false_sharing 600)"
	record clean.data app
	"$PERF_C2C" explain --json | sed 's/"conclusive": true/"conclusive": false/
		s/"doubt": null/"doubt": "it was too short"/' >short.json
	run 1 "$PERF_C2C" diff --check perf.data short.json
	assert_contains err 'short.json is inconclusive: it was too short'
	assert_contains out 'Inconclusive: no clear change.'
	run 1 "$PERF_C2C" diff --check short.json clean.data
	run 3 "$PERF_C2C" diff --check clean.data short.json
	c2c diff --check --allow-inconclusive perf.data short.json
	assert_contains err 'short.json is inconclusive'

	generate cycles.data 'event cycles sample=ip,tid,time' sample
	run 1 "$PERF_C2C" diff --check perf.data cycles.data
	assert_equal "$(grep -c 'no memory events' err)" 1
}

test_what_cannot_be_compared() {
	record perf.data app "$(false_sharing 600)"
	"$PERF_C2C" explain --json | sed 's/"evidence": "hardware"/"evidence": "timer"/' >timer.json
	c2c_fails 1 'the hardware samples of perf.data with the timer samples of timer.json' \
		diff perf.data timer.json
	"$PERF_C2C" explain --json --double-cl >double.json
	c2c_fails 1 'the 128-byte lines of double.json' diff double.json perf.data
	c2c diff --double-cl double.json perf.data
	c2c_fails 1 missing.data diff --check perf.data missing.data
	c2c_fails 2 '1 of 2 arguments' diff perf.data
	c2c_fails 2 'only one side' diff - -
}

test_several_runs_on_each_side() {
	local i
	for i in 1 2 3; do
		record before$i.data app "$(false_sharing $((300 + i)))"
		record after$i.data app "$(false_sharing $((900 + i)))"
	done
	run 3 "$PERF_C2C" diff before?.data --check --vs after?.data
	assert_contains out 'Before  before1.data and 2 more: 7059 hardware samples in 3.00 s'
	assert_matches out '^  worse +302k/s +902k/s +\+199%  false sharing: conf.hits, conf.limit$'
	c2c diff --check --json before1.data after1.data --vs before2.data after2.data after3.data
	assert_equal "$(query -c '[.after.recordings, .findings[].change]' out)" \
		'[["before2.data","after2.data","after3.data"],"noise"]'
	c2c_fails 2 'put --vs between the sides' diff before?.data
	c2c_fails 2 'no run follows --vs' diff before?.data --vs
	c2c_fails 2 'it stands once' diff --vs before?.data
}

run_tests
