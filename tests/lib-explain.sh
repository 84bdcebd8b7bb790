# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Writing small recordings for `explain`, and reading its JSON from the file `out`.

# record_app [LINE...]: standard input holds the samples of threads 11 to 14 of process 10. They
# run `app`, which has no types; `heap` is anonymous memory. The LINEs come before all records.
record_app() {
	generate perf.data "$@" \
		'program app one two three pthread_mutex_lock data:64 other:64' \
		'comm 10 app exec' 'load 10 app' 'let heap 0x7f0000000000' 'mmap 10 heap 0x100000' \
		'fork 10/11+turn 10 count=4' -
}

# value FILTER: prints what jq makes of `out`, on one line.
value() {
	query -rc "$1" out | paste -sd ' '
}

# assert_value FILTER EXPECTED
assert_value() {
	assert_equal "$1: $(value "$1")" "$1: $2"
}

# assert_verdicts VERDICTS [OPTION...]: explains perf.data. jq is slow to start, so this does without.
assert_verdicts() {
	c2c explain --json "${@:2}"
	assert_contains out '"findings": ['
	assert_equal "$(sed -n 's/^ *"verdict": "\(.*\)",$/\1/p' out | paste -sd ' ')" "$1"
	[[ ${2-} == --limit ]] || assert_report_agrees "${@:2}"
}

# assert_report_agrees [OPTION...]: `report --data` gives each line of the findings in `out` their verdict.
assert_report_agrees() {
	mv out findings.json
	mv err findings.err
	c2c report --data --json --show-all "$@"
	jq -rs '(.[1].lines | map({(.address): .verdict}) | add) as $reported |
		.[0].findings[] | .verdict as $verdict | .lines[] |
		select($reported[.] != $verdict) | "\(.): \($verdict), not \($reported[.])"' \
		findings.json out >disagreements
	assert_empty disagreements
	mv findings.json out
	mv findings.err err
}

# assert_truth NAME: the first finding in `out` is what tests/workloads/truth.tsv says of NAME.
assert_truth() {
	local verdict=none fields readers writers
	[[ $1 == *-padded ]] || IFS=$'\t' read -r _ verdict fields readers writers \
		< <(grep "^$1"$'\t' "$SOURCE/tests/workloads/truth.tsv")
	if [[ $verdict == none ]]; then
		assert_value '[.findings[].title]' '[]'
		return
	fi
	[[ $(value '.findings != []') == true ]] || fail "$1 has no finding:" "$(head -n 40 out)"
	jq -r '.findings[0] | "verdict \(.verdict)",
		(.fields[] | "field \(.name)", "reader \(.readers[])", "writer \(.writers[])")' out >listed
	assert_listed verdict "$verdict"
	assert_listed field "$fields"
	assert_listed reader "$readers"
	assert_listed writer "$writers"
}

# assert_listed KIND PATTERNS: each pattern, in which * is any text, is in the file `listed`.
assert_listed() {
	local patterns pattern
	IFS=, read -ra patterns <<<"${2#-}"
	for pattern in "${patterns[@]}"; do
		assert_matches listed "^$1 $(sed 's/[].[]/\\&/g; s/\*/.*/g' <<<"$pattern")\$"
	done
}
