#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# For each falsely sharing workload: record, apply the patch, build, and find no false sharing left.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"
# shellcheck source=tests/lib-live.sh
. "$SOURCE/tests/lib-live.sh"
# shellcheck source=tests/lib-patch.sh
. "$SOURCE/tests/lib-patch.sh"

setup() {
	need_recording
	need patch c++ go rustc
}

# build_and_record NAME SECONDS
build_and_record() {
	build_workload "$1" program
	# shellcheck disable=SC2046 # none or one
	record_together $(record_options "$1") -q -N -- ./program "$(run_time "$2")"
	c2c explain --json
}

check_patch() {
	local seconds=0.3
	[[ ! $1 =~ ^(array|brief|amid|seldom|columns|faint|twice)$ ]] || seconds=1
	copy_workload "$1"
	build_and_record "$1" $seconds
	! is_hidden_by_stores "$1" || return 0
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
	build_and_record "$1" 0.35
	assert_value '[.findings[] | select(.verdict != "true-sharing") | .title]' '[]'
	seek_all_clear "$1"
}

# The threads reach the local array through a struct that gcc makes up.
test_openmp_partial_sums() {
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

for name in $(falsely_sharing_workloads); do
	eval "test_$name() { check_patch $name; }"
done

run_tests
