# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# What the cases in tests/bench share, besides tests/lib.sh.

declare -gA seconds kibibytes

# size N: prints N, less for a quick try.
size() {
	echo $(($1 / SHRINK > 0 ? $1 / SHRINK : 1))
}

# row LABEL TEXT...
row() {
	printf '  %-34s %s\n' "$1" "${*:2}"
}

# Of the lines of standard input, by the number that starts each.
median() {
	sort -g | awk '{ lines[NR] = $0 } END { print lines[int((NR + 1) / 2)] }'
}

# ratio A B: prints A / B.
ratio() {
	awk -v a="$1" -v b="$2" 'BEGIN { printf "%.1fx", a / b }'
}

# measure LABEL COMMAND... [--and LABEL COMMAND...]: runs the commands in turns. For each it prints a
# row, sets seconds[LABEL] and kibibytes[LABEL], and leaves its output in the file LABEL.
measure() {
	local time memory label
	"$BUILD/tests/bench/measure" "$@" >results 2>err || fail "$(tail -n 5 err)"
	while read -r time memory label; do
		seconds[$label]=$time kibibytes[$label]=$memory
		row "$label" "$(awk '{ printf "%9.3f s %9.1f MB", $1, $2 * 1024 / 1e6 }' <<<"$time $memory")"
	done <results
}

# compare LABEL OTHER [TEXT]: how many times the time and memory of OTHER the first took.
compare() {
	row "$1 / $2" "$(printf '%11s %12s' "$(ratio "${seconds[$1]}" "${seconds[$2]}")" \
		"$(ratio "${kibibytes[$1]}" "${kibibytes[$2]}")")${3:+   $3}"
}

# measure_read FILE: no report can be much faster than this.
measure_read() {
	measure "plain read of $(($(stat -c %s "$1") / 1000000)) MB" \
		dd if="$1" of=/dev/null bs=256k status=none
}

# Prints perf's output with 0.0% for -nan%, and without the hints about perf itself around it.
in_our_words() {
	sed -z -e 's/-nan%/ 0.0%/g' -e 's/^# To display the perf.data header[^\n]*\n#\n//' \
		-e 's/#\n# ([^\n]*)\n#\n$//'
}

# against_perf 'OUR ARGUMENTS' 'PERF ARGUMENTS': the outputs must be equal.
against_perf() {
	# shellcheck disable=SC2086 # lists of words
	measure perf-c2c "$PERF_C2C" $1 --and perf "$PERF" $2
	in_our_words <perf >expected
	if cmp -s expected perf-c2c; then
		compare perf perf-c2c 'equal output'
	else
		compare perf perf-c2c 'OUTPUT DIFFERS'
		fail "$(diff expected perf-c2c | sed -n 1,8p | cut -c 1-200 || true)"
	fi
}

# against_big_2m LABEL: perf cannot do the same, so its time for the case big-2m stands in, if that ran.
against_big_2m() {
	[[ ! -e ../perf-on-big-2m ]] ||
		row "perf on big-2m / $1" "$(printf %11s "$(ratio "$(<../perf-on-big-2m)" "${seconds[$1]}")")"
}

# size_ratio FILE OTHER
size_ratio() {
	ratio "$(stat -c %s "$1")" "$(stat -c %s "$2")"
}

# growth SIZE UNIT MAKER COMMAND...: `MAKER N` writes perf.data, for SIZE in the folder `smaller`, and
# for ten times that here.
growth() {
	local count small large
	count=$(size "$1")
	small="$count $2" large="$((10 * count)) $2"
	mkdir smaller
	(cd smaller && HOME=$PWD "$3" "$count" >/dev/null)
	"$3" $((10 * count)) >/dev/null
	measure "$small" env -C smaller HOME="$PWD/smaller" "${@:4}" --and "$large" env "${@:4}"
	seconds[large]=${seconds[$large]} kibibytes[large]=${kibibytes[$large]}
	seconds[small]=${seconds[$small]} kibibytes[small]=${kibibytes[$small]}
	compare large small \
		"recording $(size_ratio perf.data smaller/perf.data), output $(size_ratio "$large" "$small")"
}

# server_program FUNCTIONS: compiles what the generator's `server` takes as its program.
server_program() {
	awk -v count="$1" 'BEGIN {
		print "struct slot { long a, b, c, d, e, f, g, h; };"
		print "struct slot slots[64] __attribute__((aligned(64)));"
		for (n = 0; n < count; n++) {
			printf "long handle_request_%d(volatile struct slot *s) {\n", n
			printf "#line %d\ns->a = %d;\ns->c = s->b;\n", 100 * (n + 1), n
			print "s->e = 1;\nreturn s->h; }"
		}
		print "int main(void) { return 0; }"
	}' >server.c
	cc -g -O1 -o server server.c
}

# big_server SAMPLES ['OPTIONS' [LINE...]]: writes perf.data for 128 CPUs, 2,000 functions and 2,000
# hot lines, with a cold line for every four samples. Its totals go to the file `totals`.
big_server() {
	local functions
	functions=$(size 2000)
	[[ -e server ]] || server_program "$functions"
	generate perf.data 'machine cpus=128' 'node 0 0-31,64-95' 'node 1 32-63,96-127' "${@:3}" \
		"server samples=$1 functions=$functions hot=$(size 2000) processes=4 sharers=12 \
		program=server $([[ ${2:-} == *cold=* ]] || echo "cold=$(($1 / 4))") ${2:-}" >totals
}

compressed_server() {
	big_server "$1" '' 'container zstd=2'
}
