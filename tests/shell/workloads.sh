#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Records each workload, and checks the function view and the findings against tests/workloads/truth.tsv.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-report.sh
. "$SOURCE/tests/lib-report.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"
# shellcheck source=tests/lib-live.sh
. "$SOURCE/tests/lib-live.sh"

setup() {
	need_recording
}

# record NAME SECONDS: with the default options, but for the choice of the timer. It leaves the
# findings in `out`.
record() {
	record_together --timer -q -N -- "$BUILD/workloads/$1" "$(run_time "$2")"
	c2c explain --json
}

# assert_in_function_view READERS WRITERS NAME
assert_in_function_view() {
	c2c report --function
	[[ $3 == amid ]] || assert_statistics Conclusive yes
	if [[ $1 == - ]]; then
		# Without a reader the function view has no row.
		c2c report --stdio
		pareto_rows | awk '{ print "writer", $10 }' >listed
	else
		awk '$2 ~ /%$/ && $5 == "[.]" { print "reader", $6 }
			$2 == "-" && $3 == "[.]" { print "writer", $4 }' out >listed
	fi
	assert_listed reader "$1"
	assert_listed writer "$2"
}

# check_contended NAME VERDICT READERS WRITERS
check_contended() {
	local seconds=0.2
	# In these, few samples meet.
	[[ ! $1 =~ ^(array|brief|mutex|amid|seldom|columns|faint)$ ]] || seconds=1
	record "$1" $seconds
	assert_value "[.findings[:1][] | select(.strength != \"hint\").verdict] - [\"$2\", \"unknown\"]" '[]'
	[[ $1 =~ ^(array|twice|columns|blocks)$ ]] || assert_value '[.findings[].lines[]] | length <= 1' true
	! is_hidden_by_stores "$1" || return 0
	seek assert_truth "$1"
	seek assert_in_function_view "$3" "$4" "$1"
}

# check_without NAME FILTER: no finding passes the jq FILTER.
check_without() {
	record "$1" 0.35
	assert_value "[.findings[] | select($2) | .title]" '[]'
	seek_all_clear "$1"
}

while IFS=$'\t' read -r name verdict _ readers writers; do
	case $verdict in
	none) eval "test_$name() { check_without $name true; }" ;;
	hint) eval "test_$name() { check_without $name '.strength != \"hint\"'; }" ;;
	mixed)
		eval "test_${name}_padded() { check_without $name-padded '.true_share < 0.85'; }"
		eval "test_$name() { check_contended $name $verdict '$readers' '$writers'; }"
		;;
	false-sharing) eval "test_${name}_padded() { check_without $name-padded true; }" ;&
	true-sharing) eval "test_$name() { check_contended $name $verdict '$readers' '$writers'; }" ;;
	esac
done <"$SOURCE/tests/workloads/truth.tsv"

run_tests
