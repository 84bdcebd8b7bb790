#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Debug information that is split off or missing: it is found, or the remedy for it works.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-symbols.sh
. "$SOURCE/tests/lib-symbols.sh"

setup() {
	mkdir -p project/{obj,bin} elsewhere
	cd project
	pair_program
}

# build COMPILER OPTION...: makes and records project/bin/app, with its object in project/obj.
build() {
	(cd project && "$@" -c app.c -o obj/app.o && "$1" obj/app.o -o bin/app)
	generate perf.data "load 10 project/bin/app ${CACHE:-}" 'fork 10/11 10' \
		'sample store task=10/11 cpu=1 ip=main addr=pair+8 count=50' \
		'sample hitm task=10/10 cpu=0 ip=work addr=pair count=300'
}

assert_typed() {
	c2c explain "$@"
	assert_contains out pair.second
	assert_lacks err 'debug information'
}

# assert_untyped FILE TEXT: it is in `out` or `err`, and nobody is told to build with -g.
assert_untyped() {
	c2c explain --full "${@:3}"
	assert_lacks out pair.second
	tr -s ' \n' ' ' <"$1" >joined
	assert_contains joined "$2"
	assert_lacks out '(-g)'
}

test_relative_build_folder() {
	local compiler
	for compiler in gcc clang 'gcc -gdwarf-4'; do
		# shellcheck disable=SC2086 # a command
		build $compiler -g -gsplit-dwarf "-ffile-prefix-map=$PWD/project=."
		assert_typed
	done
}

test_program_from_the_cache() {
	CACHE=cache build gcc -g -gsplit-dwarf "-ffile-prefix-map=$PWD/project=."
	rm -r project/bin
	assert_typed
}

test_build_folder_that_is_unknown() {
	build gcc -g -gsplit-dwarf "-ffile-prefix-map=$PWD/project=."
	mv project/obj elsewhere
	assert_untyped err 'app: obj/app.dwo was not found; run this in the folder where it was built'
	cd elsewhere
	assert_typed -i ../perf.data
}

test_below_symfs() {
	build gcc -g -gsplit-dwarf
	mkdir -p "root$PWD"
	mv project "root$PWD"
	assert_typed --symfs root
}

test_missing_and_stale_dwo() {
	build gcc -g -gsplit-dwarf
	mv project/obj/app.dwo kept.dwo
	assert_untyped err "$PWD/project/obj/app.dwo is missing; put it back"
	(cd project && gcc -g -gsplit-dwarf -Dsecond=wrong -c app.c -o obj/app.o)
	assert_untyped err "$PWD/project/obj/app.dwo is damaged or of another build"
	assert_lacks out wrong
	mv kept.dwo project/obj/app.dwo
	assert_typed
}

test_package() {
	build gcc -gdwarf-4 -gsplit-dwarf
	llvm-dwp -o project/bin/app.dwp project/obj/app.dwo
	mv project/obj/app.dwo kept.dwo
	if ! "$BUILD/tests/machine/libdw-reads-packages"; then
		assert_untyped err "$PWD/project/bin/app.dwp takes libdw 0.191 to read"
		mv kept.dwo project/obj/app.dwo
	fi
	assert_typed
}

test_stripped_program() {
	local option
	for option in --strip-debug '--strip-all --keep-symbol=pair'; do
		rm -rf project/bin/.debug
		build gcc -g
		put project/bin/app app.debug
		# shellcheck disable=SC2086 # options
		strip $option project/bin/app
		assert_untyped out 'app is stripped. With its debug file, the fields may get names.'
		put app.debug project/bin/.debug/app
		assert_typed
	done
}

test_missing_dwz_file() {
	build gcc -g
	cp project/bin/app twin
	dwz -m "$PWD/shared.debug" project/bin/app twin
	mv shared.debug kept.debug
	assert_untyped err "dwz moved part of it to $PWD/shared.debug, which is missing"
	mv kept.debug shared.debug
	assert_typed
}

test_built_without_types() {
	build gcc
	c2c explain --json
	assert_contains out 'With debug information (-g), the fields may get names.'
	build gcc -g1
	assert_untyped out 'With -g2 in place of -g1'
	build gcc -g2
	assert_typed
	build clang -gline-tables-only
	assert_untyped out 'With -g in place of -gline-tables-only'
}

test_rust_without_types() {
	local flag main
	need rustc
	echo 'fn main() {}' >empty.rs
	for flag in line-tables-only 0; do
		# Rust knows the first from 1.71 on.
		[ $flag = 0 ] || rustc -C debuginfo=$flag --print sysroot >/dev/null 2>&1 || continue
		rustc -C debuginfo=$flag -C link-arg=-Wl,--build-id empty.rs
		main=0x$(nm empty | awk '$3 ~ /5empty4main/ { print $1 }')
		generate perf.data 'load 10 empty base=0x10000000' 'fork 10/11 10' 'mmap 10 0x7000000 4096' \
			"sample store task=10/11 cpu=1 ip=0x10000000+$main addr=0x7000008 count=50" \
			"sample hitm task=10/10 cpu=0 ip=0x10000000+$main addr=0x7000000 count=300"
		assert_untyped out '-C debuginfo=2'
	done
}

# The shared data is one word, so this is the advice on true sharing.
test_a_stripped_program_of_a_package() {
	local entry
	need dpkg readelf
	need_no_emulator "the packages are the sysroot's"
	entry=$(readelf -h /usr/bin/tr | awk '/Entry point/ { print $NF }')
	generate perf.data "machine hostname=$HOSTNAME" 'load 10 /usr/bin/tr base=0x10000000' 'fork 10/11 10' \
		'mmap 10 0x7000000 4096' \
		"sample store task=10/11 cpu=1 ip=0x10000000+$entry addr=0x7000000 count=50" \
		"sample hitm task=10/10 cpu=0 ip=0x10000000+$entry addr=0x7000000 count=300"
	assert_untyped out 'tr is stripped. With the package coreutils-dbgsym'
}

test_data_whose_type_cannot_be_inferred() {
	(cd project && gcc -g app.c -o bin/app)
	generate perf.data 'load 10 project/bin/app' 'fork 10/11 10' 'mmap 10 0x7000 4096' \
		'sample store task=10/11 cpu=1 ip=main addr=0x7008 count=50' \
		'sample hitm task=10/10 cpu=0 ip=work addr=0x7000 count=300'
	assert_untyped out 'False sharing'
}

run_tests
