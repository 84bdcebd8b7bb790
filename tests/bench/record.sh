# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# What recording does to the recorded program.

# shellcheck source=tests/lib-recorder.sh
. "$SOURCE/tests/lib-recorder.sh"

# slowdown 'RECORD_OPTION...' PROGRAM...: the program prints its speed first. The result is the
# median over pairs of runs, as the machine's speed drifts.
slowdown() {
	local pair plain recorded
	for ((pair = 0; pair < $(size 21); pair++)); do
		plain=$("${@:2}" 0.4)
		# shellcheck disable=SC2086 # several words
		recorded=$("$PERF_C2C" record --timer -q -N -o perf.data $1 "${@:2}" 0.4)
		awk -v a="${plain%% *}" -v b="${recorded%% *}" 'BEGIN { print 100 * (a / b - 1) }'
	done | median | xargs printf '%+9.1f%% time a round'
}

build_chores() {
	need_recording
	cc -O2 -pthread -D_GNU_SOURCE -o chores "$SOURCE/tests/recorded/chores.c"
}

bench_recording_overhead() {
	build_chores
	row 'computing' "$(slowdown '' "$BUILD/workloads/local")"
	row 'starting threads' "$(slowdown '' ./chores threads)"
	row 'pipe ping-pong' "$(slowdown '' ./chores pipe)"
	row 'mapping a page' "$(slowdown '' ./chores maps)"
	row 'malloc and free, --alloc' "$(slowdown --alloc ./chores malloc)"
}

bench_recording_options() {
	need_recording
	row 'computing, --cost' "$(slowdown --cost "$BUILD/workloads/local")"
	row 'computing, --no-watch' "$(slowdown --no-watch "$BUILD/workloads/local")"
	row 'computing, -F 9999' "$(slowdown '-F 9999' "$BUILD/workloads/local")"
}

# Each recorder is stopped ten times at random, and then killed, running or stopped.
bench_stops_and_kills() {
	local kill stop nr_kills
	need_recording
	build_crowd
	nr_kills=$(size 50)
	start_crowd 3600 2 100
	for ((kill = 0; kill < nr_kills; kill++)); do
		"$PERF_C2C" record --cost -q -N -o perf.data -p "$crowd" &
		for ((stop = 0; stop < 10; stop++)); do
			sleep "0.0$((RANDOM % 9))$((RANDOM % 10))"
			kill -STOP $!
			sleep "0.$((stop % 5 ? 0 : 1))2"
			((stop == 9 && kill % 2)) || kill -CONT $!
		done
		kill -KILL $!
		wait $! 2>/dev/null || true
	done
	end_crowd
	row "$((10 * nr_kills)) stops, $nr_kills kills" "slowest round $slowest ms; CPUs changed $nr_moved times"
	((slowest <= 50 && !nr_moved))
}
