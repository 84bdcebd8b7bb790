# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For the tests in tests/guests.

# in_guest OPTION...: runs the script on standard input there, with this folder and `c2c`.
in_guest() {
	local TIMEFORMAT=%P
	{
		echo "set -e; c2c() { '$PERF_C2C' \"\$@\"; }"
		cat
	} >script
	{ time GUEST_BOOT_LIMIT=600 run 0 "$SOURCE/tests/guests/guest" "$@" . bash script 2>&3; } 3>&2 2>guest.percent
	mv out guest.out
}

# A guest that got little more than half of a real CPU hardly ran two of its own at once.
need_unstarved_guest() {
	local percent
	percent=$(cut -d . -f 1 guest.percent)
	((percent >= 60)) || skip "no two CPUs were free: the guest got $percent% of one"
}
