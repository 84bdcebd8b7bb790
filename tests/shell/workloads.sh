#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Records each workload, and checks the function view against tests/workloads/truth.tsv.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-report.sh
. "$SOURCE/tests/lib-report.sh"

setup() {
	"$PERF_C2C" record --timer --dry-run true >/dev/null 2>err || skip "$(head -n 1 err)"
}

# A fast timer keeps the runs short.
record() {
	c2c record --timer -q -N -F 10000 "$BUILD/workloads/$1" 0.12
	c2c report --function
}

# assert_listed NAMES PATTERNS: each pattern of the list matches one of the lines.
assert_listed() {
	local patterns pattern name
	IFS=, read -ra patterns <<<"${2#-}"
	for pattern in "${patterns[@]}"; do
		while read -r name; do
			# shellcheck disable=SC2053 # it is a pattern
			[[ $name != $pattern ]] || continue 2
		done <<<"$1"
		fail "no $pattern among: $1" "$(cat out)"
	done
}

# check_contended NAME READERS WRITERS
check_contended() {
	local parallel
	record "$1"
	parallel=$(statistic 'Samples while another thread ran')
	[[ $(statistic Conclusive) == yes && ${parallel%.*} -ge 30 ]] ||
		skip "the threads ran together for $parallel of the samples"
	if [[ $2 == - ]]; then
		# Without a reader the function view has no row.
		c2c report --stdio
		assert_listed "$(pareto_rows | pick 10)" "$3"
	else
		assert_listed "$(awk '$2 ~ /%$/ && $5 == "[.]" { print $6 }' out)" "$2"
		assert_listed "$(awk '$2 == "-" && $3 == "[.]" { print $4 }' out)" "$3"
	fi
	# Only sharing that is spread over an array has more than one line.
	[[ $1 == array ]] || assert_statistics 'Total Shared Cache Lines' 1
}

# However the threads were scheduled, these have no line.
check_quiet() {
	record "$1"
	assert_statistics 'Inferred Conflicts' 0 'Total Shared Cache Lines' 0
}

while IFS=$'\t' read -r name verdict _ readers writers; do
	case $verdict in
	none) eval "test_$name() { check_quiet $name; }" ;;
	false-sharing) eval "test_${name}_padded() { check_quiet $name-padded; }" ;&
	true-sharing) eval "test_$name() { check_contended $name '$readers' '$writers'; }" ;;
	esac
done <"$SOURCE/tests/workloads/truth.tsv"

run_tests
