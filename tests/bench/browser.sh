# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# How long the browser takes to answer a key.

# A tour in which every key changes the screen: what is typed, and its label.
browser_tour() {
	cat <<'END'
j down
\033[6~ page down
G last row
\033[C scroll right
g first row
> sort by a column
r reverse
< the report's order
/no-such-name\r search in vain
/request_77\r search
g first row
\t TAB, the first time
e unfold a function
E unfold all
G last row
/no-such-name\r search all levels in vain
c go to the cache line
g first row
d details of the hottest line
n node information
a annotate
q back
x explain
q back
f go to the function
F list the filters
j down
\r filter by process
\t TAB, back
\t TAB, again
? help
q back
p profile: a new scan of the file
END
}

bench_browser_keys() {
	local first last label slowest=0
	big_server "$(size 2000000)"
	browser_tour | cut -d ' ' -f 1 |
		TERM=xterm-256color "$BUILD/tests/bench/time-keys" "$PERF_C2C" report >answers
	row key 'first drawn   all drawn'
	while read -r first last label; do
		row "$label" "$(printf '%8s ms %8s ms' "$first" "$last")"
		[[ $label == profile* ]] || ((10#${first/./} <= 10#${slowest/./})) || slowest=$first
	done < <(browser_tour | cut -d ' ' -f 2- | paste answers -)
	row 'the slowest key but that' "$(printf '%8s ms' "$slowest")"
}
