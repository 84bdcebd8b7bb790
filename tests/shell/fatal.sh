#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Memory that runs out, and files that change while they are read.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-symbols.sh
. "$SOURCE/tests/lib-symbols.sh"

setup() {
	pair_program
	gcc -g app.c -o app
}

# limited MIB ARGUMENT...: runs perf-c2c in so much address space.
limited() {
	(ulimit -v $(($1 << 10)) && exec "$PERF_C2C" "${@:2}")
}

need_plain_build() {
	[[ ! ${SANITIZE:-} ]] || skip 'a sanitizer needs terabytes of address space'
}

test_any_limit_gives_the_whole_result_or_one_line() {
	local mib status nr_refused=0
	need_plain_build
	need_no_emulator 'the emulator runs out of memory first'
	generate perf.data 'server samples=100000' >/dev/null
	c2c explain --json
	mv out whole
	for ((mib = 8; ; mib += 2)); do
		limited $mib --version >/dev/null 2>&1 || continue
		status=0
		limited $mib explain --json >out 2>err || status=$?
		if ((status)); then
			# Newer versions of GLib write this themselves, before any handler runs.
			sed -i '/gprintf.c:.* failed to allocate memory$/d' err
			assert_equal "$status $(wc -l <err) $(cut -d ';' -f 1 err)" '1 1 perf-c2c: out of memory'
			((++nr_refused))
		elif ! grep -q 'could not be mapped' err; then
			break
		fi
	done
	assert_same out whole
	((nr_refused))
}

test_debug_file_too_large_to_map() {
	need_plain_build
	record_at work 'load 10 app'
	put app .debug/app
	strip app
	truncate -s 2G .debug/app
	run 0 limited 1024 report --stdio
	assert_contains err "$PWD/.debug/app could not be mapped into memory"
	assert_lacks err stripped
	assert_names 'work app app.c:2'
}

# while_reading STATUS COMMAND: reports, and runs COMMAND just before the DWARF of `app` is read.
while_reading() {
	record_at work 'load 10 app'
	gcc -shared -fPIC -x c - -o meanwhile.so <<-END
		#define _GNU_SOURCE
		#include <dlfcn.h>
		#include <stdlib.h>
		void *dwarf_begin_elf(void *elf, int command, void *group)
		{
			void *(*real)(void *, int, void *) = dlsym(RTLD_NEXT, __func__);

			unsetenv("LD_PRELOAD");
			system("$2");
			return real(elf, command, group);
		}
	END
	ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0 \
		run "$1" env LD_PRELOAD="$PWD/meanwhile.so" "$PERF_C2C" report --stdio
}

test_program_truncated_while_it_is_read() {
	while_reading 1 ': >app'
	assert_same err <<<"perf-c2c: $PWD/app shrank while it was being read; run this again when nothing writes to it"
}

test_program_overwritten_while_it_is_read() {
	gcc -g -Dwork=wrong app.c -o other
	touch -d yesterday app
	while_reading 0 'cp other app'
	assert_contains err "$PWD/app was written to while it was being read"
}

run_tests
