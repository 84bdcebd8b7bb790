# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# What every shell test sources. A test file defines test_* functions and ends with `run_tests`.
# An optional `setup` function runs once; each test then starts in its own copy of what that made,
# which is also its HOME. Any command that fails ends the test. tests/run sets:
#   PERF_C2C  the program     SOURCE  the source tree     BUILD  the build folder

: "${PERF_C2C:?run this through tests/run}"

readonly SKIP_STATUS=77
# A case that fails while its folder has this file is tried again: see seek in lib-live.sh.
readonly SEEKING=.seeking SEARCH_TRIES=3
# A search that failed while others had more of the machine than this says nothing about perf-c2c.
readonly MAX_PERCENT_TAKEN=15
# Once the machine has been found busy, the file's other cases do not wait for it.
readonly WAS_BUSY=$HOME/machine-was-busy

fail() {
	local i
	printf '%s\n' "$@" >&2
	for ((i = 1; i < ${#FUNCNAME[@]} - 3; i++)); do
		echo "  at ${BASH_SOURCE[i]#"$SOURCE/"}:${BASH_LINENO[i - 1]}" >&2
	done
	exit 1
}

skip() {
	echo "$*"
	exit $SKIP_STATUS
}

# need PROGRAM...: skips the test unless they are installed.
need() {
	local program
	for program; do
		command -v "$program" >/dev/null || skip "needs $program"
	done
}

need_x86_64() {
	[[ $(uname -m) == x86_64 ]] || skip 'needs x86-64'
}

# need_no_emulator REASON: skips the test under tests/emulate.
need_no_emulator() {
	[[ ! ${QEMU_LD_PREFIX:-} ]] || skip "under qemu-user, $1"
}

# x86_cc ARGUMENT...: assembles and links for x86-64 on any machine, given no library is needed.
x86_cc() {
	if [[ $(uname -m) == x86_64 ]]; then
		cc "$@"
	else
		need clang ld.lld
		clang --target=x86_64-linux-gnu -fuse-ld=lld "$@"
	fi
}

need_decoded_cpu() {
	[[ $(uname -m) =~ ^(x86_64|aarch64)$ ]] || skip 'needs x86-64 or arm64'
}

# On Ubuntu, `perf` is a script that fails unless the running kernel's own perf is installed.
need_perf() {
	perf version >/dev/null 2>&1 || skip 'needs perf'
}

# need_recording [WRAPPER...]: skips the test unless timer samples can be recorded here. It does
# not ask perf-c2c, or a fault in `record` would skip the tests that should find it.
# shellcheck disable=SC2120 # most callers have no wrapper
need_recording() {
	local status=0
	need_decoded_cpu
	"$@" "$BUILD/tests/machine/may-sample" 2>err || status=$?
	((status != 1)) || skip "$(cat err)"
	((status == 0)) || fail "$(cat err)"
}

# generate OUTPUT [LINE...]: writes a recording; see Documentation/generator.md.
generate() {
	"$BUILD/tests/generate" "$@"
}

# run STATUS COMMAND...: runs it with its output in the files `out` and `err`; it must end so.
run() {
	local expected=$1 status=0
	shift
	"$@" >out 2>err || status=$?
	((status == expected)) || fail "status $status, not $expected, from: $*" "$(tail -n 40 err)"
}

# c2c ARGUMENT...: runs perf-c2c, which must succeed.
c2c() {
	run 0 "$PERF_C2C" "$@"
}

# c2c_fails STATUS TEXT ARGUMENT...: perf-c2c must end so, with no result and one line with TEXT.
c2c_fails() {
	run "$1" "$PERF_C2C" "${@:3}"
	assert_empty out
	assert_contains err "$2"
	[[ $(wc -l <err) == 1 ]] || fail "more than one line on stderr:" "$(cat err)"
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
	[[ $1 == "$2" ]] || fail "expected: $2" "     got: $1"
}

# assert_same ACTUAL_FILE [EXPECTED_FILE]: the default for the second is standard input.
assert_same() {
	diff -u --label expected --label "$1" "${2:--}" "$1" >.diff || fail "$(head -n 60 .diff)"
}

assert_empty() {
	[[ ! -s $1 ]] || fail "$1 is not empty:" "$(head -n 40 "$1")"
}

# assert_contains FILE TEXT
assert_contains() {
	grep -qF -e "$2" "$1" || fail "no '$2' in $1:" "$(tail -n 40 "$1")"
}

# assert_lacks FILE TEXT
assert_lacks() {
	[[ -e $1 ]] || fail "there is no $1"
	! grep -F -e "$2" "$1" >&2 || fail "'$2' is in $1"
}

# assert_matches FILE EXTENDED_REGEX
assert_matches() {
	grep -qE -e "$2" "$1" || fail "nothing matches '$2' in $1:" "$(tail -n 40 "$1")"
}

# squeeze [FILE]: prints it with single spaces between words, and none around them.
squeeze() {
	awk '{ $1 = $1; print }' "$@"
}

# statistic LABEL [FILE]: prints a value from the summary tables of a report, by default in `out`.
statistic() {
	awk -F ' *: *' -v label="  $1" '$1 == label { print $2; exit }' "${2:-out}"
}

# query OPTIONS FILTER FILE: jq, but 1.0 is printed as 1 in every version. From 1.7 on, jq keeps the
# spelling of a number that it has not computed with.
query() {
	jq "$1" "(.. | numbers) *= 1 | $2" "$3"
}

# wait_until COMMAND...: repeats it until it succeeds, for up to 30 seconds.
wait_until() {
	local deadline=$((SECONDS + 30))
	until "$@"; do
		((SECONDS < deadline)) || fail "gave up waiting for: $*"
		sleep 0.02
	done
}

# run_in FOLDER FUNCTION: stops at the first failure, unless this is called in a condition.
run_in() {
	(
		set -Eeuo pipefail
		shopt -s inherit_errexit
		trap 'echo "failed, at line $LINENO: $BASH_COMMAND" >&2' ERR
		cd "$1"
		HOME=$1 "$2"
	)
}

# Prints the outcome in the Test Anything Protocol: print_result NAME STATUS LOG
print_result() {
	case $2 in
	0) echo "ok - $1" ;;
	"$SKIP_STATUS") echo "ok - $1 # SKIP $(tail -n 1 "$3")" ;;
	*)
		echo "not ok - $1"
		sed 's/^/# /' "$3"
		;;
	esac
}

# count_ticks PROC: of all CPUs so far, and those that went to the host or to others than this file.
count_ticks() {
	local user nice system idle iowait irq softirq steal own used
	read -r _ user nice system idle iowait irq softirq steal _ <"$1/stat"
	# Its 16th and 17th fields are the time of the children that this shell has waited for.
	read -ra own <"$1/$$/stat"
	used=$((user + nice + system + steal))
	echo $((used + idle + iowait + irq + softirq)) $((used - own[15] - own[16]))
}

# percent_taken_since TICKS: by others, since count_ticks printed that.
percent_taken_since() {
	local all taken
	read -r all taken < <(count_ticks /proc)
	((all -= ${1% *}, taken -= ${1#* }))
	echo $((all ? 100 * taken / all : 0))
}

# run_case FUNCTION: leaves its output in FUNCTION.log.
run_case() {
	local try status ticks percent busiest=0
	for ((try = 1; ; try++)); do
		rm -rf "$1"
		cp -a setup "$1"
		ticks=$(count_ticks /proc)
		SEARCH_TRY=$try run_in "$PWD/$1" "$1" >"$1.log" 2>&1
		status=$?
		[[ -e $1/$SEEKING ]] && ((status && status != SKIP_STATUS)) || return $status
		percent=$(percent_taken_since "$ticks")
		busiest=$((percent > busiest ? percent : busiest))
		((try < SEARCH_TRIES)) || break
		[[ ! -e $WAS_BUSY ]] || ((busiest <= MAX_PERCENT_TAKEN)) || break
		# Or a result that every other run lacks would pass for a busy machine.
		echo "# RETRY ${1#test_}: $(head -n 1 "$1.log")"
	done
	((busiest > MAX_PERCENT_TAKEN)) || return $status
	touch "$WAS_BUSY"
	echo "no two CPUs were free: others took $busiest% of the machine" >>"$1.log"
	return $SKIP_STATUS
}

# Runs the file's tests, or those whose names contain the pattern in TEST_CASES.
run_tests() {
	local name status
	mkdir setup
	if declare -F setup >/dev/null; then
		run_in "$PWD/setup" setup >setup.log 2>&1
		status=$?
		if ((status)); then
			print_result setup $status setup.log
			return 0
		fi
	fi
	for name in $(compgen -A function test_); do
		[[ $name == *${TEST_CASES:-}* ]] || continue
		run_case "$name"
		print_result "${name#test_}" $? "$name.log"
	done
}

# A live recording may have a sample in a stripped library, whose note is no fault.
assert_no_other_notes() {
	sed '/no symbols for/d' err >other-notes
	assert_empty other-notes
}
