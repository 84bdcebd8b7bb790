# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Live recordings of threads that have to run at the same time. tests/run runs a file that
# sources this one alone, after the others.

# A thread that shares its CPU with one other busy process still runs for half of the time.
readonly MIN_PERCENT_TOGETHER=40
readonly RECORDING_TRIES=3

# percent_together FILE: of the wall time in this output of run-timed, the least share in which two
# threads ran at once. Whatever CPU time exceeds the wall time was spent beside another thread.
percent_together() {
	local wall cpu
	read -r wall cpu <"$1"
	echo $((cpu > wall ? 100 * (cpu - wall) / wall : 0))
}

# record_together OPTION... -- COMMAND...: runs `record` until the kernel's own accounting shows that
# the command had two CPUs at once. From then on, the test can insist on a result. If the machine
# stays too busy, the test is skipped.
record_together() {
	local options=() tries=$RECORDING_TRIES try percent
	while [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	[[ ! -e $WAS_BUSY ]] || tries=1
	for ((try = 0; try < tries; try++)); do
		rm -f run.times
		c2c record "${options[@]}" -- "$BUILD/tests/machine/run-timed" run.times "${@:2}"
		percent=$(percent_together run.times)
		((percent < MIN_PERCENT_TOGETHER)) || return 0
	done
	touch "$WAS_BUSY"
	skip "no two CPUs were free: the threads ran together for $percent% of the time"
}

# seek CHECK...: looks for a result that a run may lack by chance, as when a busy machine starves
# the recorder. If CHECK fails, the case starts again, up to SEARCH_TRIES times in all. Then it has
# failed, unless the machine was busy in one of them. Any other failure is final, so check first,
# and without seek, that nothing wrong has happened.
seek() {
	touch "$HOME/$SEEKING"
	"$@"
	rm "$HOME/$SEEKING"
}

# run_time SECONDS: that, or more if the case has started again. On a machine that stays half busy,
# a short run never has enough samples.
run_time() {
	awk "BEGIN { print $1 * $SEARCH_TRY * $SEARCH_TRY }"
}

has_more_than_hints() {
	grep -qE '^ *"strength": "(fair|strong)"' out
}

has_finding() {
	has_more_than_hints || fail 'there is no finding but hints:' "$(head -n 40 out)"
}

# Whether `out` declines to clear a program that mostly stores. How far behind a contended store the
# timer lands depends on the CPU, and on some no sample shows it.
blames_stores() {
	[[ $(jq '.doubt // "" | contains("only stores")' out) == true ]]
}

is_hidden_by_stores() {
	[[ $1 == amid ]] && blames_stores && ! has_more_than_hints
}

# seek_all_clear NAME: `out` is conclusive, unless that workload does little but fill memory.
seek_all_clear() {
	if [[ ${1%-padded} == amid ]] && blames_stores; then
		return
	fi
	seek assert_value .conclusive true
}

# seek_finding: seeks more than a hint in `out`, which `explain --json` wrote.
seek_finding() {
	seek has_finding
}
