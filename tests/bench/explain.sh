# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# How `explain` and `diff` grow with a big machine's recordings.
# shellcheck source=tests/lib-timer.sh
. "$SOURCE/tests/lib-timer.sh"

timer_on_512_cpus() {
	timer_crowd 512 "$1" 'container interleave=1'
}

bench_big_2m_timer() {
	timer_on_512_cpus "$(size 2000000)" >/dev/null
	measure_read perf.data
	measure explain "$PERF_C2C" explain
	against_big_2m explain
}

# The larger is one minute of 512 busy CPUs.
bench_growth_timer() {
	growth 3700000 samples timer_on_512_cpus "$PERF_C2C" explain
	# shellcheck disable=SC2154 # growth sets it
	((kibibytes[large] * 1024 < 1000000000)) || fail 'it took a gigabyte or more'
}

# 512 threads contend all over an array with a line for every eight samples.
scattered() {
	generate perf.data <<-END
		machine cpus=512
		program app bump
		load 10 app
		mmap 10 0x10000000 $((8 * $1))
		repeat $1
			let cpu 0..511
			let word 0..$(($1 - 1))
			sample hitm,store task=10/11+cpu cpu=cpu ip=bump addr=0x10000000+8*word
		end
	END
}

bench_big_2m_scattered() {
	scattered "$(size 2000000)" >/dev/null
	measure explain "$PERF_C2C" explain
	against_big_2m explain
}

bench_growth_scattered() {
	growth 500000 samples scattered "$PERF_C2C" explain
}

# The C library's debug information, from libc6-dbg, is compressed.
bench_debug_cache() {
	local libc
	libc=$(realpath "$(cc -print-file-name=libc.so.6)")
	generate perf.data "load 10 $libc" 'mmap 10 0x10000 0x1000' \
		'sample hitm,store count=100 task=10/11,10/12 cpu=0,1 ip=malloc addr=0x10000'
	measure unpacked "$PERF_C2C" report --stdio \
		--and cached env -u PERF_C2C_NO_DWARF_CACHE "$PERF_C2C" report --stdio
	assert_same cached unpacked
	compare unpacked cached 'equal output'
}

named_locks() {
	generate perf.data <<-END
		program app pthread_mutex_lock $(seq -f 'lock_%.0f:64' -s ' ' "$1")
		load 10 app
		set task=10/11,10/12 cpu=0,1 ip=pthread_mutex_lock
		$(seq -f 'sample hitm+locked count=20 addr=lock_%.0f' "$1")
	END
}

bench_growth_locks() {
	growth 2000 locks named_locks "$PERF_C2C" explain
}

saved_findings() {
	named_locks "$1"
	"$PERF_C2C" explain --json --limit 0 >findings.json
}

bench_growth_diff() {
	growth 1000 findings saved_findings "$PERF_C2C" diff findings.json findings.json
}

bench_growth_explain_dwarf() {
	growth 25 'C++ files' large_program "$PERF_C2C" explain
}
