# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# What the patch of `explain --patch` does to the speed of each workload.

# shellcheck source=tests/lib-patch.sh
. "$SOURCE/tests/lib-patch.sh"

# speedup BEFORE AFTER: the median over runs in turns.
speedup() {
	local round
	for ((round = 0; round < $(size 5); round++)); do
		{ "$1" 0.2 && "$2" 0.2; } | awk 'NR == 1 { before = $1 } NR == 2 { print $1 / before }'
	done | median
}

bench_advice() {
	local name gain slower=
	need_recording
	for name in $(falsely_sharing_workloads); do
		[[ ! ${UNPATCHED[$name]:-} ]] || continue
		copy_workload "$name"
		build_workload "$name" before
		# shellcheck disable=SC2046 # none or one
		c2c record $(record_options "$name") -q ./before 1
		c2c explain --patch
		if [[ $name == amid && ! -s out ]] && grep -q 'only stores' err; then
			row "$name" 'hides behind other stores on this CPU'
			continue
		fi
		[[ -s out ]] || fail "$name gets no patch: $(cat err)"
		patch -s -p1 <out
		build_workload "$name" after
		gain=$(speedup ./before ./after)
		row "$name, patched" "$(printf '%10.2fx as fast' "$gain")"
		# Runs of one program differ by a tenth.
		awk -v gain="$gain" 'BEGIN { exit gain < 0.85 }' || slower+=" $name"
	done
	[[ ! $slower ]] || fail "slower with the patch:$slower"
}
