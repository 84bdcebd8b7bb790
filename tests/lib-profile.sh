# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Recordings and helpers for the tests of `profile`.

# record_app OUTPUT: the script on standard input has its header, a line "start", and its samples.
record_app() {
	sed 's/^start$/program app main parse emit rare\ncomm 10 app exec\nload 10 app\nset task=10 cpu=0/' |
		generate "$1"
}

# Only the member hits `rare`, and only the leader hits `emit`.
record_group() {
	record_app "$1" <<-'END'
		event cycles
		event instructions member
		start
		program libpeek.so peek
		load 10 libpeek.so base=0x7f0000000000
		fork 10/11 10
		comm 10/11 worker
		sample event=cycles ip=parse period=100 count=5
		sample event=cycles ip=parse+16 period=100 cpu=3
		sample event=cycles ip=emit period=300
		sample event=cycles ip=peek period=100 task=10/11
		sample event=instructions ip=parse period=10 count=3
		sample event=instructions ip=rare period=10 task=10/11
	END
}

# Each sample runs two blocks. The cycles are 400 in parse, 60 in emit and 40 in rare.
record_blocks() {
	record_app "$1" <<-'END'
		event cycles sample=+branches
		event instructions member sample=+branches
		start
		sample event=cycles ip=main count=3 branches=parse+48/main/100/ret,emit+32/parse+16/20/call
		sample event=instructions ip=main branches=parse+48/main/100/ret,rare+64/parse+32/40/jump
	END
}

# rows: the lines of `out` that are neither headings nor empty, with single spaces.
rows() {
	sed '/^#/d; /^$/d' out | squeeze
}

# assert_rows: they are standard input.
assert_rows() {
	rows >got
	assert_same got
}
