#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The sources in tests/awkward/ get a patch that keeps their meaning, or the reason why not.
#
# A case starts with "=== NAME", and each of its files with "--- PATH". Between the two come:
#   threads: what two threads write, as for `contend`; by default "stats stats+8"
#   build:   the compiler and its flags, if not the language's first
#   sources: the files of the program, if not all
#   patch:   text that the patch must add; may be repeated
#   refusal: or else text of the reason
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-patch.sh
. "$SOURCE/tests/lib-patch.sh"

setup() {
	need patch gcc g++ clang clang++
	printf '%s\n' '#ifndef __ASSEMBLER__' '#include <'{stddef,stdio,stdlib,string}'.h>' '#endif' >prelude
	# Each variable starts a line, so that its first members share one.
	echo 'SECTIONS { .apart : SUBALIGN(64) { *(.data.* .bss.*) } } INSERT AFTER .data;' >apart.ld
}

# unpack LANGUAGE NAME: its files, and its other lines as `keys`.
unpack() {
	awk -v name="$2" '
		/^=== / { wanted = $2 == name; file = "keys"; gap = ""; next }
		wanted && /^--- / { file = $2; if (file ~ /\//) system("mkdir -p $(dirname " file ")"); next }
		wanted && !NF { gap = gap "\n"; next }
		wanted { print gap $0 >file }
		{ gap = "" }' "$SOURCE/tests/awkward/$1.cases"
	touch -d '1 minute ago' keys ./*.*
}

# key NAME [DEFAULT]
key() {
	sed -n "s/^$1: *//p" keys | grep . || echo "${2-}"
}

# compile_c COMMAND FLAG...: a warning is an error.
compile_c() {
	# shellcheck disable=SC2046,SC2086 # lists of flags and files
	$1 -g -Wall -Wextra -Werror -include prelude "${@:2}" $(key sources "$(compgen -G '*.c*')") -o program
}

build_c() {
	compile_c "$(key build "$1")" -O1 -fdata-sections -Wl,-T,apart.ld
}

# Both compilers must take the patch, and UBSan finds an object that lacks its alignment.
rebuild_c() {
	local command other
	command=$(key build "$1")
	other=$(sed 's/^g++/clang++/; t; s/^gcc/clang/; t; s/^clang++/g++/; t; s/^clang/gcc/' <<<"$command")
	[[ $command == clang* ]] || read -r command other <<<"${other// /,} ${command// /,}"
	compile_c "${command//,/ }" -fsyntax-only -Wno-unused-command-line-argument
	compile_c "${other//,/ }" -fsanitize=undefined -fno-sanitize-recover=all
}

build_go() {
	need go gofmt
	gofmt -d . >unformatted
	assert_empty unformatted
	[[ -e go.mod ]] || printf 'module example.com/app\ngo 1.18\n' >go.mod
	GOCACHE=$BUILD/go-cache GOTOOLCHAIN=local CGO_ENABLED=0 go build -ldflags='-B=0x1234 -compressdwarf=false' -o program .
}

build_rust() {
	need rustc
	rustc -g -D warnings --edition 2021 -C prefer-dynamic -C rpath -o program main.rs
}

# build LANGUAGE STEP
build() {
	case $1 in
	c) "$2_c" gcc ;;
	cxx) "$2_c" 'g++ -std=c++17' ;;
	*) "build_$1" ;;
	esac
}

# Go's and Rust's names for the variable `stats` are no words of the generator's.
find_threads() {
	local address
	case $1 in
	go) address=0x$(nm program | awk '$3 == "main.stats" { print $1 }') ;;
	rust) address=main+$((0x$(nm program | awk '$3 ~ /STATS/ { print $1 }') - 0x$(nm program | awk '$3 == "main" { print $1 }'))) ;;
	*) address=stats ;;
	esac
	key threads 'stats stats+8' | sed "s/\bstats\b/$address/g"
}

check_case() {
	local threads text
	unpack "$1" "$2"
	build "$1" build
	read -ra threads < <(find_threads "$1")
	contend program "${threads[@]}"
	c2c explain --patch
	if [[ $(key refusal) ]]; then
		assert_empty out
		assert_matches err "There is no patch: .*$(key refusal)"
		return
	fi
	assert_empty err
	mv out fix.diff
	grep '^+' fix.diff >added
	while read -r text; do
		assert_contains added "$text"
	done < <(key patch 'the case needs a patch or a refusal')
	assert_matches added '/[*/] [A-Z]'
	./program >before 2>&1
	patch -s -p1 <fix.diff
	build "$1" rebuild
	./program >after 2>&1
	assert_same after before
}

for language in c cxx go rust; do
	while read -r name; do
		eval "test_${language}_$name() { check_case $language $name; }"
	done < <(sed -n 's/^=== //p' "$SOURCE/tests/awkward/$language.cases")
done

run_tests
