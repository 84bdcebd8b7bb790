# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Recordings by our own recorder whose outcome does not depend on how busy the machine is.

# Builds `spin`, the program of tests/recorded/spin.c.
build_spin() {
	cc -O2 -g -pthread -D_GNU_SOURCE -fno-omit-frame-pointer -o spin "$SOURCE/tests/recorded/spin.c"
}

# Sets the array `as_user` to the words that take root's privileges away from a command.
# shellcheck disable=SC2034 # for the caller
drop_privileges() {
	as_user=()
	((EUID)) || as_user=(setpriv '--bounding-set=-all')
}

# samples_in SYMBOL [OPTION...]: how many samples of perf.data fell there.
samples_in() {
	"$PERF_C2C" profile --stdio --no-children -g none -n -s sym "${@:2}" 2>/dev/null |
		awk -v symbol="$1" '$4 == symbol { sum += $2 } END { print sum + 0 }'
}

has_samples_in() {
	(($(samples_in "$@") > 0))
}

# assert_between VALUE LEAST MOST
assert_between() {
	(($1 >= $2 && $1 <= $3)) || fail "$1 is not between $2 and $3"
}

# start_spin ARGUMENT...: sets `spinner` once it runs. It is killed at the end of the test.
start_spin() {
	./spin "$@" >spin.out &
	spinner=$!
	# shellcheck disable=SC2064 # this process
	trap "kill $spinner 2>/dev/null || true" EXIT
	wait_until test -s spin.out
}

need_whole_cpus() {
	((EUID == 0 || $(cat /proc/sys/kernel/perf_event_paranoid) <= 0)) || skip 'the kernel refuses perf_event_open for whole CPUs'
}

# Builds `crowd`, the program of tests/recorded/crowd.c.
build_crowd() {
	cc -O2 -g -pthread -D_GNU_SOURCE -o crowd "$SOURCE/tests/recorded/crowd.c"
}

# start_crowd ARGUMENT...: sets `crowd` once it runs. It is killed at the end of the test.
start_crowd() {
	rm -f crowd.out
	./crowd "$@" >crowd.out &
	crowd=$!
	# shellcheck disable=SC2064 # this process
	trap "kill $crowd 2>/dev/null || true" EXIT
	wait_until test -s crowd.out
}

# Ends it, and sets `slowest` and `nr_moved` to what it says.
# shellcheck disable=SC2034 # for the caller
end_crowd() {
	kill "$crowd"
	wait "$crowd"
	read -r _ _ _ slowest _ _ nr_moved < <(tail -n 1 crowd.out)
}

# is_caught_trapping PID: stops that recorder, and leaves it stopped if it has breakpoints open:
# then it has more descriptors than at some earlier call.
is_caught_trapping() {
	local fds
	[[ -s perf.data ]] || return 1
	kill -STOP "$1"
	fds=(/proc/"$1"/fd/*)
	((${#fds[@]} <= ${fewest_fds:=${#fds[@]}})) || return 0
	fewest_fds=${#fds[@]}
	kill -CONT "$1"
	return 1
}
