#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The library of `record --alloc` changes nothing that a program does.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"

setup() {
	need_recording
	need c++
	# Only the basic operators are replaced, as the standard allows. The others must call these.
	cat >own.cc <<-'END'
		#include <cstdio>
		#include <cstdlib>
		#include <new>
		static long nr_made, nr_live;
		void *operator new(std::size_t size) { nr_made++, nr_live++; return (char *)malloc(size + 32) + 32; }
		void operator delete(void *block) noexcept { nr_live--; free((char *)block - 32); }
		extern "C" int ENTRY()
		{
			long *volatile one = new long, *volatile many = new (std::nothrow) long[4];
			delete one;
			delete[] many;
			printf("%ld made, %ld live\n", nr_made, nr_live);
			return 0;
		}
	END
}

# same_as_alone COMMAND...
same_as_alone() {
	"$@" >expected 2>&1
	c2c record --alloc -q "$@"
	assert_empty err
	assert_same out expected
}

test_replaced_operators_stay_in_charge() {
	c++ -O2 -w -DENTRY=main -o own own.cc
	same_as_alone ./own
	assert_same out <<<'2 made, 0 live'
}

test_a_plugin_of_a_c_program_keeps_its_operators() {
	c++ -O2 -w -DENTRY=run -shared -fPIC -o own.so own.cc
	cc -o host -x c - -ldl <<-'END'
		#include <dlfcn.h>
		int main(void) { return dlerror() || ((int (*)(void))dlsym(dlopen("./own.so", RTLD_NOW), "run"))(); }
	END
	same_as_alone ./host
	assert_same out <<<'2 made, 0 live'
}

test_blocks_lie_where_they_would() {
	cc -o places -x c - <<-'END'
		#include <stdio.h>
		#include <stdlib.h>
		int main(void) { for (int size = 8; size < 300; size += 16) printf("%lx\n", (long)malloc(size) % 4096); }
	END
	same_as_alone ./places
}

test_new_still_throws() {
	c++ -O2 -o greedy -x c++ - <<-'END'
		#include <cstdio>
		#include <new>
		int main() try { printf("%p\n", operator new(1UL << 60)); } catch (std::bad_alloc &) { puts("thrown"); }
	END
	same_as_alone ./greedy
	assert_same out <<<thrown
}

test_sanitized_programs_run() {
	local sanitizer fixed=(setarch -R)
	"${fixed[@]}" true 2>/dev/null || fixed=()
	echo '#include <string>
		int main() { return std::string(99, 1).size() != 99; }' >clean.cc
	for sanitizer in address thread; do
		c++ -fsanitize=$sanitizer -o clean clean.cc
		same_as_alone "${fixed[@]}" ./clean
	done
	echo 'int main() { int *gone = new int; delete gone; return *gone; }' |
		c++ -w -fsanitize=address -o faulty -x c++ -
	ASAN_OPTIONS=exitcode=7 run 7 "$PERF_C2C" record --alloc "${fixed[@]}" ./faulty
	assert_contains err heap-use-after-free
}

# jemalloc's smallest blocks have 8 bytes, and glibc's 24.
test_a_preloaded_allocator_stays_in_charge() {
	c++ -O2 -o sizes -x c++ - <<-'END'
		#include <cstdio>
		#include <malloc.h>
		int main() { printf("%zu %zu\n", malloc_usable_size(malloc(1)), malloc_usable_size(new char)); }
	END
	run 0 env LD_PRELOAD=libjemalloc.so.2 ./sizes
	assert_same out <<<'8 8'
	# shellcheck disable=SC2016 # for the inner shell
	c2c record --alloc sh -c 'LD_PRELOAD=$LD_PRELOAD:libjemalloc.so.2 ./sizes'
	assert_same out <<<'8 8'
	# A sanitizer in perf-c2c itself is an allocator too.
	[[ ! $SANITIZE ]] || return 0
	run 0 env LD_PRELOAD=libjemalloc.so.2 "$PERF_C2C" record --alloc ./sizes
	assert_same out <<<'8 8'
	run 0 env LD_PRELOAD=libjemalloc.so.2 "$PERF_C2C" profile --stdio
}

test_children_that_outlive_the_recorder_or_change_user_are_left_in_peace() {
	c2c record --alloc sh -c '(until [ -e gone ]; do sleep 0.02; done; ls 2>late; touch ended) >/dev/null &'
	touch gone
	wait_until test -e ended
	assert_empty late
	if setpriv --reuid=65534 true 2>/dev/null; then
		same_as_alone setpriv --reuid=65534 --regid=65534 --clear-groups sh -c 'id -u'
	fi
}

run_tests
