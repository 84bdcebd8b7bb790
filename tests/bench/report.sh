# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# `report` against `perf c2c report`, and the other commands against their nearest match.

report_against_perf() {
	measure_read perf.data
	against_perf 'report --stdio' 'c2c report --stdio'
}

bench_big_2m() {
	big_server "$(size 2000000)"
	report_against_perf
	# shellcheck disable=SC2154 # against_perf sets it
	echo "${seconds[perf]}" >../perf-on-big-2m
}

bench_big_2m_zstd() {
	compressed_server "$(size 2000000)"
	report_against_perf
}

bench_big_2m_hot() {
	big_server "$(size 2000000)" "cold=$(size 2000)"
	report_against_perf
}

bench_big_500k_callchains() {
	big_server "$(size 500000)" callchains
	report_against_perf
}

# perf would need some 50 GB for this one.
bench_big_20m() {
	growth 2000000 samples big_server "$PERF_C2C" report --stdio
	measure_read perf.data
	c2c report --stats
	assert_totals totals
	row totals "equal to the generator's"
}

bench_threads() {
	big_server "$(size 2000000)"
	measure '1 thread' "$PERF_C2C" report --stdio --threads 1 \
		--and 'all CPUs' "$PERF_C2C" report --stdio
	assert_same 'all CPUs' '1 thread'
	compare '1 thread' 'all CPUs' 'equal output'
}

bench_small() {
	server_program 40
	generate perf.data 'server program=server' >/dev/null
	against_perf 'report --stdio' 'c2c report --stdio'
}

bench_explain() {
	big_server "$(size 2000000)"
	measure report "$PERF_C2C" report --stdio --and explain "$PERF_C2C" explain
	compare explain report
}

bench_profile() {
	big_server "$(size 2000000)"
	against_perf 'profile --stdio --hierarchy' 'report --stdio --hierarchy'
}

bench_profile_callchains() {
	big_server "$(size 500000)" callchains
	against_perf 'profile --stdio' 'report --stdio'
}
