# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# What pasting the advice of `explain` into a workload does to its finding and its speed.

# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"

# paste_advice SOURCE: prints it with the code of the first finding in `out` in place of the
# declaration that the code's opening comment points to.
paste_advice() {
	local first last
	jq -j '.findings[0].code' out >advice
	first=$(sed -n '1s|^/\* .*:\([0-9]*\) \*/$|\1|p' advice)
	last=$(awk -v first="$first" 'NR >= first && /^}/ { print NR; exit }' "$1")
	sed -e "${last}r advice" -e "$first,${last}d" "$1"
}

# try SOURCE: builds and records it, leaves its findings in `out`, and prints its rounds a second.
try() {
	cc -std=gnu11 -D_GNU_SOURCE -pthread -O2 -g -I"$SOURCE/tests/workloads" -o program "$1"
	c2c record --timer -q ./program 4
	c2c explain --json
	./program 1 | cut -d ' ' -f 1
}

bench_advice() {
	local workload before after
	need jq
	need_recording
	for workload in atomics reader heap ring array; do
		before=$(try "$SOURCE/tests/workloads/$workload.c")
		[[ $(value .conclusive) == true ]] || skip "$(value .doubt)"
		assert_truth $workload
		paste_advice "$SOURCE/tests/workloads/$workload.c" >fixed.c
		after=$(try fixed.c)
		[[ $(value .conclusive) == true ]] || skip "$(value .doubt)"
		assert_truth $workload-padded
		row "$workload, advice pasted" "$(printf %11s "$(ratio "$after" "$before")") as fast, no finding left"
	done
}
