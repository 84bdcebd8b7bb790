#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Records each workload, and checks the function view and the findings against tests/workloads/truth.tsv.
# A falsely sharing one is then patched and built again, and must have no false sharing left.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-report.sh
. "$SOURCE/tests/lib-report.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"
# shellcheck source=tests/lib-live.sh
. "$SOURCE/tests/lib-live.sh"
# shellcheck source=tests/lib-patch.sh
. "$SOURCE/tests/lib-patch.sh"

setup() {
	need_recording
}

# record PROGRAM SECONDS [OPTION...]: otherwise with the default options, but for the choice of the
# timer. It leaves the findings in `out`.
record() {
	record_together --timer -q -N "${@:3}" -- "$1" "$(run_time "$2")"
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

# check_contended NAME VERDICT READERS WRITERS [PROGRAM]
check_contended() {
	local seconds=0.3
	# In these, few samples meet.
	[[ ! $1 =~ ^(array|brief|mutex|amid|seldom|columns|faint|twice)$ ]] || seconds=1
	record "${5:-$BUILD/workloads/$1}" $seconds
	assert_value "[.findings[:1][] | select(.strength != \"hint\").verdict] - [\"$2\", \"unknown\"]" '[]'
	[[ $1 =~ ^(array|twice|columns|blocks)$ ]] || assert_value '[.findings[].lines[]] | length <= 1' true
	! is_hidden_by_stores "$1" || return 0
	seek assert_truth "$1"
	mv out findings.json
	seek assert_in_function_view "$3" "$4" "$1"
	mv findings.json out
}

# check_patched NAME VERDICT READERS WRITERS
check_patched() {
	local options
	need patch c++ go rustc
	copy_workload "$1"
	build_workload "$1" program
	check_contended "$@" ./program
	! is_hidden_by_stores "$1" || return 0
	read -ra options <<<"$(record_options "$1")"
	((${#options[@]} == 0)) || record ./program 0.3 "${options[@]}"
	seek_finding
	if [[ ${UNPATCHED[$1]:-} ]]; then
		assert_value '.findings[0].patch' null
		seek assert_contains out "${UNPATCHED[$1]}"
		return
	fi
	c2c explain --patch
	mv out fix.diff
	assert_lacks err 'There is no patch'
	seek test -s fix.diff
	patch -s -p1 <fix.diff
	build_workload "$1" program
	record ./program 0.35 "${options[@]}"
	assert_value '[.findings[] | select(.verdict != "true-sharing") | .title]' '[]'
	seek_all_clear "$1"
}

# check_without NAME FILTER: no finding passes the jq FILTER.
check_without() {
	record "$BUILD/workloads/$1" 0.35
	assert_value "[.findings[] | select($2) | .title]" '[]'
	seek_all_clear "$1"
}

# The threads reach the local array through a struct that gcc makes up.
test_openmp_partial_sums() {
	need patch
	cat >sums.c <<-'END'
		#include <omp.h>
		int main(void)
		{
		    double sums[2] = { 0.0 };
		    double end = omp_get_wtime() + 0.3;
		#pragma omp parallel num_threads(2)
		    while (omp_get_wtime() < end)
		        for (int i = 0, id = omp_get_thread_num(); i < 100000; i++)
		#pragma omp atomic
		            sums[id]++;
		    return sums[0] < 1;
		}
	END
	gcc -O2 -g -fopenmp -o program sums.c
	record_together -q -N -- ./program
	c2c explain --patch
	seek assert_contains out 'sums[id].value++;'
	patch -s -p1 <out
	gcc -Wall -Werror -fopenmp -o program sums.c
	./program
}

while IFS=$'\t' read -r name verdict _ readers writers; do
	truth="$name $verdict '$readers' '$writers'"
	case $verdict in
	none) eval "test_$name() { check_without $name true; }" ;;
	hint) eval "test_$name() { check_without $name '.strength != \"hint\"'; }" ;;
	mixed)
		eval "test_${name}_padded() { check_without $name-padded '.true_share < 0.85'; }"
		eval "test_$name() { check_contended $truth; }"
		;;
	false-sharing)
		eval "test_${name}_padded() { check_without $name-padded true; }"
		eval "test_$name() { check_patched $truth; }"
		;;
	true-sharing) eval "test_$name() { check_contended $truth; }" ;;
	esac
done <"$SOURCE/tests/workloads/truth.tsv"

run_tests
