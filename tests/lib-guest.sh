# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For the tests in tests/guests.

# in_guest OPTION...: runs the script on standard input there, with this folder and `c2c`.
in_guest() {
	{
		echo "set -e; c2c() { '$PERF_C2C' \"\$@\"; }"
		cat
	} >script
	GUEST_BOOT_LIMIT=600 run 0 "$SOURCE/tests/guests/guest" "$@" . bash script
	mv out guest.out
}
