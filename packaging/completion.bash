# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Bash completion for perf-c2c. Commands, options and events come from the program itself.

_perf_c2c_words() {
	local program=$1 current=$2 previous=$3 command=${COMP_WORDS[1]}

	if ((COMP_CWORD == 1)); then
		"$program" --help | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p'
	elif [[ $command == record && $previous =~ ^(-e|--event)$ ]]; then
		"$program" record -e list | sed 's/[ :].*//'
	elif [[ $current == -* ]]; then
		"$program" "$command" --help | sed -n 's/^  \(-.,\|   \) \(--[a-z0-9-]*\).*/\2/p'
		[[ $command != record ]] || perf record --list-opts
	elif [[ $command == fix && $previous =~ ^--(build|test|)$ && $current == [!./]* ]]; then
		compgen -c -- "$current"
	elif [[ $command == record && $previous != -* && $current == [!./]* ]]; then
		compgen -c -- "$current"
	fi
}

# Where it offers nothing, bash completes file names.
_perf_c2c() {
	local word

	COMPREPLY=()
	while read -r word; do
		[[ $word != "$2"* ]] || COMPREPLY+=("$word")
	done < <(_perf_c2c_words "${1/#\~/$HOME}" "$2" "$3" 2>/dev/null | tr -s ' ' '\n' | sort -u)
}

complete -o default -o bashdefault -F _perf_c2c perf-c2c perf-sharing
