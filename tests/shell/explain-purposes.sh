#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The advice on true sharing fits what the data is for, and says no more than can be told.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"

# explain_twice_over: two threads take turns to make the accesses that ./program has noted. A store
# fetches the line itself, unless a load has just done that.
explain_twice_over() {
	./program
	awk '$1 != "sample" { print; next }
		{ for (i = 0; i < 40; i++) {
			place = "task=1/" (2 + i % 2) " cpu=" (i % 2) " " $5 " " $6
			if ($2 != "store" || !loaded[$3, $6]) turns[$3, i] = turns[$3, i] "sample hitm " place "\n"
			if ($2 == "store") turns[$3, i] = turns[$3, i] "sample store " place "\n"
		} cases[$3]; loaded[$3, $6] = $2 != "store" }
		END { for (c in cases) for (i = 0; i < 40; i++) printf "%s", turns[c, i] }' script >turns
	generate perf.data <turns
	c2c explain --json --symfs /
}

check_purposes() {
	local name words
	need_decoded_cpu
	need "$1" jq
	"$@" -g -D_GNU_SOURCE "$SOURCE"/tests/naming/{purposes,watch}.c -pthread -Wl,-z,now -o program
	explain_twice_over
	jq -r '.findings[] | .fields[].name + "|" + .advice' out >advice
	while IFS='|' read -r _ name words; do
		grep -q "^$name|.*$words" advice || echo "$name: no '$words'"
	done <expected >wrong
	assert_empty wrong
	assert_equal "$(wc -l <expected)" 20
}

test_gcc() { check_purposes gcc -O2; }
test_clang() { check_purposes clang -O2; }

# With -g1 the debug information lists no parameters.
test_a_count_that_is_passed_on_is_no_statistic_without_types() {
	need_decoded_cpu
	need gcc jq
	gcc -O2 -g1 -D_GNU_SOURCE "$SOURCE"/tests/naming/{purposes,watch}.c -pthread -Wl,-z,now -o program
	explain_twice_over
	jq -r '.findings[] | select(.title == "serial") | .advice' out >advice
	assert_contains advice 'It is a counter'
}

run_tests
