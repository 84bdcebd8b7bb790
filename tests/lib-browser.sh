# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Drives a browser in a tmux server of the test's own.
#
# A file in tests/screens is a dialogue: a line "$ COMMAND", such as `open_browser`, `press` or
# `resize`, and then the whole screen that must follow. A screen's rows start with "|", the selected
# one with ">". `UPDATE_SCREENS=1 make test TESTS='browser*'` writes what it sees there instead.

# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"

in_tmux() {
	tmux -u -f /dev/null -S tmux.socket "$@"
}

# open_terminal COLUMNSxROWS COMMAND...
open_terminal() {
	need tmux
	[[ ! $NO_SLANG ]] || skip "built without S-Lang"
	if [[ -S tmux.socket ]]; then
		in_tmux respawn-pane -k "${@:2}" \; resize-window -x "${1%x*}" -y "${1#*x}"
		return
	fi
	trap 'in_tmux kill-server || true' EXIT
	in_tmux set -g status off \; set -g default-terminal screen \; set -g remain-on-exit on \; \
		new-session -d -x "${1%x*}" -y "${1#*x}" "${@:2}"
}

# open_browser COLUMNSxROWS ARGUMENT...: leaves its stderr in `err`, and its exit status in `status`.
open_browser() {
	rm -f status
	# shellcheck disable=SC2016 # for the inner shell
	open_terminal "$1" bash -c '"$@" 2>err; echo $? >ended; mv ended status; read -r' - \
		"$PERF_C2C" "${@:2}"
	wait_until on_alternate_screen
}

on_alternate_screen() {
	[[ $(in_tmux display -p '#{alternate_on}') == 1 ]]
}

# press KEY...: by tmux's names; any other word is typed.
press() {
	in_tmux send-keys -- "$@"
}

# resize COLUMNSxROWS
resize() {
	in_tmux resize-window -x "${1%x*}" -y "${1#*x}"
}

# The selected row is the one that starts in reverse video, and not bold as the title does.
print_screen() {
	in_tmux capture-pane -p -e -N | awk '{
		rest = $0; text = ""; mark = ""
		while (match(rest, /\033\[[0-9;]*m/)) {
			text = text substr(rest, 1, RSTART - 1)
			if (text != "" && mark == "") mark = reverse && !bold ? ">" : "|"
			count = split(substr(rest, RSTART + 2, RLENGTH - 3), codes, ";")
			rest = substr(rest, RSTART + RLENGTH)
			for (i = 1; i <= count; i++) {
				if (codes[i] == 0) reverse = bold = 0
				if (codes[i] == 1) bold = 1
				if (codes[i] == 7) reverse = 1
			}
		}
		if (mark == "") mark = reverse && !bold && rest != "" ? ">" : "|"
		text = text rest
		sub(/ +$/, "", text)
		while ((at = index(text, ENVIRON["HOME"])))
			text = substr(text, 1, at - 1) "~" substr(text, at + length(ENVIRON["HOME"]))
		print mark text
	}'
}

# wait_for_screen COMMAND...: until it succeeds on the file `screen`; else shows its last output.
wait_for_screen() {
	local deadline=$((SECONDS + 30))
	until print_screen >screen && "$@" >complaint; do
		((SECONDS < deadline)) || fail "gave up waiting for: $*" "$(cat complaint screen)"
		sleep 0.01
	done
}

# wait_for_text EXTENDED_REGEX
wait_for_text() {
	wait_for_screen grep -qE -e "$1" screen
}

# Quits, and checks the exit status, where a sanitizer would speak up.
close_browser() {
	press Q
	wait_until test -e status
	[[ $(<status) == 0 ]] || fail "status $(<status)" "$(cat err)"
}

# play NAME: goes through the dialogue in tests/screens/NAME.txt, and quits the browser.
play() {
	local file=$SOURCE/tests/screens/$1.txt line rows=() number=0
	while IFS= read -r -u 3 line; do
		((++number))
		if [[ $line == [\|\>]* ]]; then
			rows+=("$line")
			continue
		fi
		if ((${#rows[@]})) && [[ ! ${UPDATE_SCREENS:-} ]]; then
			printf '%s\n' "${rows[@]}" >expected
			wait_for_screen diff -u --label "$1.txt, before line $number" expected screen
		fi
		rows=()
		[[ $line != '$ '* ]] || eval "${line#'$ '}"
		[[ ! ${UPDATE_SCREENS:-} ]] || record_step "$line"
	done 3< <(cat "$file" && echo)
	close_browser
	[[ ! ${UPDATE_SCREENS:-} ]] || sed '$d' recorded >"$file"
}

# With nothing to wait for, it takes a screen that has stood still for a while.
record_step() {
	printf '%s\n' "$1" >>recorded
	[[ $1 == '$ '* ]] || return 0
	: >before
	until print_screen >screen && cmp -s screen before; do
		mv screen before
		sleep 0.5
	done
	cat screen >>recorded
}
