# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Reading the text of `report` from the file `out`.

# Prints the body of the cacheline table, with single spaces.
line_table() {
	sed -n '/Shared Data Cache Line Table/,/Distribution Pareto/p' out | grep -E '^ +[0-9]+ +0' |
		squeeze || true
}

# Prints the rows of the Pareto table, with single spaces.
pareto_rows() {
	sed -n '/Distribution Pareto/,$p' out | grep -E '^ +[0-9.]+% ' | squeeze || true
}

# pick FIELDS: prints those of the fields on standard input, as `cut -f` names them.
pick() {
	cut -d ' ' -f "$1"
}

# assert_statistics LABEL VALUE...
assert_statistics() {
	while (($#)); do
		assert_equal "$1: $(statistic "$1")" "$1: $2"
		shift 2
	done
}

# assert_totals FILE: the report agrees with what the generator's `server` printed.
assert_totals() {
	local -A total
	local key value
	while read -r key value; do total[$key]=$value; done <"$1"
	assert_statistics 'Total records' "${total[samples]}" 'Load Operations' "${total[loads]}" \
		'Store Operations' "${total[stores]}" 'Locked Load/Store Operations' "${total[locked]}" \
		'Load Local HITM' "${total[local]}" 'Load Remote HITM' "${total[remote]}"
}
