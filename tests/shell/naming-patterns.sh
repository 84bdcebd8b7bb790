#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Real accesses of compiled programs get the names that tests/naming/patterns.* ask for.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-naming.sh
. "$SOURCE/tests/lib-naming.sh"

readonly PATTERNS=$SOURCE/tests/naming

setup() {
	need_decoded_cpu
	need gcc
	gcc -D_GNU_SOURCE -c "$PATTERNS/watch.c"
}

# check COMPILER ARGUMENT...: builds and runs a program, then compares the names of its accesses.
check() {
	"$@" watch.o -pthread -Wl,-z,now -o program
	./program
	# qemu-user lists the heap as anonymous memory.
	grep -qF '[heap]' script || sed -i 's/\[heap\]/[anon]/' expected
	generate perf.data <script
	# Under a root of their own, the libraries have no debug files, whatever is installed.
	mkdir root
	grep -o "'/[^/][^']*'" script | sort -u | xargs cp --parents --symbolic-link -t root
	name_data names "${root:-root}"
	cut -d '|' -f 1,2 out | sed 's/+0x[0-9a-f]*$//' | uniq >names
	assert_same names expected
}

check_c() {
	need "$1"
	"$@" -shared -fPIC "$PATTERNS/library.c" -o "$PWD/library.so"
	check "$@" "$PATTERNS/patterns.c" "$PWD/library.so"
}

check_cxx() {
	need "$1"
	check "$@" -std=c++17 "$PATTERNS/patterns.cc"
}

test_gcc_O0() { check_c gcc -O0 -gdwarf-5; }
test_gcc_O2() { root=/ check_c gcc -O2 -gdwarf-5; }
test_gcc_O2_dwarf4_absolute() { check_c gcc -O2 -gdwarf-4 -fno-pie -no-pie; }
test_clang_O0() { check_c clang -O0 -gdwarf-4; }
test_clang_O2() { check_c clang -O2 -gdwarf-5 -fuse-ld=lld; }
test_gxx_O0() { check_cxx g++ -O0 -gdwarf-4; }
test_gxx_O2() { check_cxx g++ -O2 -gdwarf-5; }
test_clangxx_O0() { check_cxx clang++ -O0 -gdwarf-5; }
test_clangxx_O2() { check_cxx clang++ -O2 -gdwarf-4; }

run_tests
