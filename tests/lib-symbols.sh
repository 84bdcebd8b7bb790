# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For the tests of where symbols come from.
# shellcheck source=tests/lib-report.sh
. "$SOURCE/tests/lib-report.sh"

# record_at IP [LINE...]: a recording that the lines set up, with contention at IP in process 10.
record_at() {
	generate perf.data "${@:2}" "sample hitm task=10 cpu=0 ip=$1 addr=0x7000 count=5"
}

# assert_names 'SYMBOL OBJECT SOURCE' [OPTION...]: what the report's one row shows.
assert_names() {
	c2c report --stdio --full-symbols "${@:2}"
	assert_equal "$(pareto_rows | sed -n 's/.* \[[.k]\] \(.*\) 0$/\1/p')" "$1"
}

# assert_found LETTER 'SYMBOL OBJECT SOURCE' [OPTION...]: LETTER is the origin that -v shows.
assert_found() {
	c2c report --stdio -v "${@:3}"
	assert_matches out "0x[0-9a-f]+ +$1 \[[.k]\] "
	assert_names "${@:2}"
	assert_empty err
}

# assert_unnamed WARNING [OPTION...]: the row has an address for a name, and stderr says why.
assert_unnamed() {
	c2c report --stdio "${@:2}"
	assert_matches out '\[[.k]\] 0x[0-9a-f]{16} '
	assert_contains err "$1"
}

# pair_program: writes app.c, in which `work` uses the struct `pair`.
pair_program() {
	printf '%s\n' 'struct pair { long first, second; } pair __attribute__((aligned(16)));' \
		'void work(void) { pair.first++; }' \
		'int main(void) { work(); }' >app.c
}

build_id() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# build_id_path FILE: its place below a debug folder or a cache.
build_id_path() {
	build_id "$1" | sed 's|..|.build-id/&/|'
}

# put FILE PATH: copies it, making the folders.
put() {
	install -D "$1" "$2"
}
