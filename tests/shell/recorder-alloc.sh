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

# The program starts `cat` in every way that the C library has.
test_children_that_cannot_reach_the_library_are_left_in_peace() {
	local apart=(unshare --user --map-root-user --mount)
	cc -w -D_GNU_SOURCE -o starter -x c - <<-'END'
		#include <fcntl.h>
		#include <spawn.h>
		#include <stdio.h>
		#include <stdlib.h>
		#include <sys/mount.h>
		#include <sys/wait.h>
		#include <unistd.h>
		#define IN_CHILD(call) if (!vfork()) call, _exit(1); wait(NULL)
		int main(int count, char **hidden)
		{
			char *words[] = { "cat", "word", NULL };
			pid_t pid;
			if (count > 1 && mount("none", hidden[1], "tmpfs", 0, NULL))
				return 1;
			IN_CHILD(execv("/bin/cat", words));
			IN_CHILD(execvp("cat", words));
			IN_CHILD(execve("/bin/cat", words, environ));
			IN_CHILD(execvpe("cat", words, environ));
			IN_CHILD(execl("/bin/cat", "cat", "word", NULL));
			IN_CHILD(execlp("cat", "cat", "word", NULL));
			IN_CHILD(execle("/bin/sh", "sh", "-c", "echo $OWN", NULL, (char *[]){ "OWN=word", NULL }));
			IN_CHILD(fexecve(open("/bin/cat", O_RDONLY), words, environ));
			IN_CHILD(execveat(open("/bin", O_PATH), "cat", words, environ, 0));
			posix_spawn(&pid, "/bin/cat", NULL, NULL, words, environ), wait(NULL);
			posix_spawnp(&pid, "cat", NULL, NULL, words, environ), wait(NULL);
			return pclose(popen("cat word", "w")) || system("cat word");
		}
	END
	echo word >word
	same_as_alone ./starter
	assert_equal "$(grep -c word out)" 13
	"${apart[@]}" true || skip 'the kernel refuses user namespaces'
	c2c record --alloc -q printenv LD_PRELOAD
	c2c record --alloc -q "${apart[@]}" ./starter "$(dirname "$(<out)")"
	assert_empty err
	assert_same out expected
}

test_a_32_bit_program_is_not_given_the_library() {
	need_x86_64
	# It ends with the number of its environment's entries.
	cc -m32 -nostdlib -static -o narrow -x assembler - <<-'END'
		.globl _start
		_start:	mov (%esp), %eax
			lea 8(%esp,%eax,4), %esi
			mov $-1, %ebx
		1:	inc %ebx
			cmpl $0, (%esi,%ebx,4)
			jne 1b
			mov $1, %eax
			int $0x80
	END
	run 1 "$PERF_C2C" record --alloc ./narrow
	assert_contains err 'which is 32-bit'
	env -i ./narrow || return 0 # not every kernel runs it
	printf '#! %s\n' "$PWD/narrow" | install /dev/stdin script
	# shellcheck disable=SC2016 # for the inner shell
	c2c record --alloc sh -c 'for program in ./narrow narrow ./script; do
		env -i PATH=/none:. LD_PRELOAD=$LD_PRELOAD $program; echo $?
	done'
	assert_equal "$(xargs <out)" '1 1 1'
}

run_tests
