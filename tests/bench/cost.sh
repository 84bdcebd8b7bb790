# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# What `record --cost` predicts for each program, beside what its padded twin gains.

# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"

# workload_gain NAME: CPU time for the same work. Each thread counts by its own speed.
workload_gain() {
	{ "$BUILD/workloads/$1" 0.4 && "$BUILD/workloads/$1-padded" 0.4; } | awk '
		NR == 1 { total = $1; first = $5; second = $7 }
		NR == 2 { print NF < 7 ? $1 / total : 2 / (first / $5 + second / $7) }'
}

workload_record() {
	c2c record --cost -q "$BUILD/workloads/$1" 1.5
}

# The same two for tests/recorded/gains.c.
unseen_gain() {
	local TIMEFORMAT='%U %S'
	{ time ./gains "$1" && time ./gains-padded "$1"; } 2>&1 |
		awk '{ times[NR] = $1 + $2 } END { print times[1] / times[2] }'
}

unseen_record() {
	c2c record --cost -q ./gains "$1"
}

# prediction NAME: prints the gain of padding all findings with its range, or dashes, and the first finding's worth.
prediction() {
	c2c explain --json
	if [[ $1 == amid && $(value '.findings == [] and (.doubt // "" | contains("only stores"))') == true ]]; then
		echo '- - - unclear'
		return
	fi
	value '(if .findings == [] then 1, 1, 1.1 elif .gain == null then "-", "-", "-"
		else 1 / (1 - ([.findings[] | 1 - 1 / (.padding_gain // 1)] | add)), .gain.low, .gain.high end),
		.findings[0].worth // "none"'
}

# rounds KIND NAME: prints for each the measured gain, and then the prediction. A host moves its guest's
# CPUs every few seconds, so a prediction is held to the gains just before and after it.
rounds() {
	local before after round
	before=$("$1_gain" "$2")
	for ((round = 0; round < $(size 5); round++)); do
		"$1_record" "$2"
		after=$("$1_gain" "$2")
		echo "$(awk "BEGIN { print sqrt($before * $after) }") $(prediction "$2")"
		before=$after
	done
}

# compare_gains KIND NAME...: a row shows the round whose error is the median.
compare_gains() {
	local name measured predicted low high worth
	need jq
	need_recording
	row '' '         predicted   true  called'
	for name in "${@:2}"; do
		rounds "$1" "$name" >last-rounds
		cat last-rounds >>all-rounds
		read -r _ measured predicted low high worth < <(awk '{ print $2 / $1, $0 }' last-rounds | median)
		echo "$measured $predicted" >>medians
		[[ $predicted == - ]] || predicted=$(printf '%.2f (%.1f-%.1f)' "$predicted" "$low" "$high")
		row "$name" "$(printf '%18s %6.2f  %s' "$predicted" "$measured" "$worth")"
	done
	awk 'FILENAME == "medians" { all++; near += $2 != "-" && $2 <= 1.5 * $1 && $1 <= 1.5 * $2; next }
		$2 != "-" { ranges++; held += $3 <= ($1 < 1 ? 1 : $1) && $1 <= $4 }
		{ wrong += ($1 > 1.5 && $5 ~ /trifle|none/) || ($1 < 1.2 && $5 == "worth-fixing") }
		END {
			printf "  %d of %d within 1.5 times; %d of %d ranges hold the truth; %d rounds called wrongly\n",
				near, all, held, ranges, wrong
			exit near < 0.8 * all || wrong
		}' medians all-rounds
}

bench_cost() {
	# shellcheck disable=SC2046 # a list of names
	compare_gains workload $(awk '$2 ~ /^(false|mixed)/ { print $1 }' "$SOURCE/tests/workloads/truth.tsv")
}

bench_cost_unseen() {
	cc -O2 -g -pthread -D_GNU_SOURCE -o gains "$SOURCE/tests/recorded/gains.c"
	cc -O2 -g -pthread -D_GNU_SOURCE -DPADDED -o gains-padded "$SOURCE/tests/recorded/gains.c"
	# shellcheck disable=SC2046 # a list of names
	compare_gains unseen $(./gains)
}
