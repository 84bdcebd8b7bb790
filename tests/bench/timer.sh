# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# How the inference grows with the number of timer samples.
# shellcheck source=tests/lib-timer.sh
. "$SOURCE/tests/lib-timer.sh"

# sample_lap LAP THREAD: a third each on one hot line, on an array, and on private memory.
sample_lap() {
	local now="$((1000000 + 750000000 * $1 + 9000 * $2))+750000*turn"
	local own=$((0x10000000 * ($2 + 2)))
	echo "set task=10/10+$2 cpu=$2 ip=bump+4"
	echo "sample count=1000 time=$now regs=di:conf+8*$2"
	echo "sample count=1000 time=$now+250000 regs=di:0x10000000+64*turn+8*$2"
	echo "sample count=1000 time=$now+500000 regs=di:$own..$own+0x8000000"
}

eight_threads() {
	local lap thread
	assemble_app
	for ((lap = 0; lap * 24000 < $1; lap++)); do
		for thread in {0..7}; do sample_lap $lap "$thread"; done
	done | generate perf.data 'event cpu-clock timer' 'clock at=1' 'load 10 app' \
		'mmap 10 0x10000000 0x90000000' -
}

bench_growth_timer() {
	growth 240000 samples eight_threads "$PERF_C2C" report --stdio
	c2c report --stats
	assert_matches out 'Samples while another thread ran +: +(99|100)'
}
