# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For the tests of how data gets its names.

# name_data COMMAND [SYMFS]: what tests/naming/name-data.c prints of perf.data goes to `out`.
name_data() {
	run 0 "$BUILD/tests/naming/name-data" "$1" perf.data "${@:2}"
}

# from_main PROGRAM REGEX: prints each matching symbol as main+N, for names that scripts cannot spell.
from_main() {
	local main address
	main=$(nm "$1" | awk '$3 == "main" { print $1 }')
	for address in $(nm "$1" | awk -v name="$2" '$3 ~ name { print $1 }'); do
		echo "main+$((0x$address - 0x$main))"
	done
}
