# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# `fix` in the folder `project`, with its temporary files in `tmp`.

list_project() {
	find project -printf '%p %s %T@ %C@\n' | sort
}

assert_nothing_is_left() {
	assert_same <(list_project) listing
	assert_equal "$(find . -path './tmp/*' -o -name .debug)" ''
}

# fix STATUS ARGUMENT...: it must end so, and change nothing.
fix() {
	mkdir -p tmp
	list_project >listing
	TMPDIR=$PWD/tmp run "$1" env -C project "$PERF_C2C" fix "${@:2}"
	assert_nothing_is_left
}
