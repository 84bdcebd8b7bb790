#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Which layout is advised, and that its patch parts the fields and costs what is said.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-naming.sh
. "$SOURCE/tests/lib-naming.sh"
# shellcheck source=tests/lib-patch.sh
. "$SOURCE/tests/lib-patch.sh"

setup() {
	need gcc g++ clang clang++ patch
	# Each case has its own copy of the folder.
	local flags=(-g "-fdebug-prefix-map=$PWD=/elsewhere" -fdata-sections "-Wl,-T,apart.ld")
	cp "$SOURCE"/tests/naming/layouts.c{,c} .
	echo 'SECTIONS { .apart : SUBALIGN(64) { *(.bss.*) } } INSERT AFTER .bss;' >apart.ld
	gcc "${flags[@]}" layouts.c -o gcc.out
	clang "${flags[@]}" layouts.c -o clang.out
	g++ "${flags[@]}" layouts.cc -o g++.out
}

# advise PROGRAM THREAD...: as for `contend`. The words go to `out`, and the patch to fix.diff.
advise() {
	contend "$1.out" "${@:2}"
	"$PERF_C2C" explain --patch >fix.diff 2>err
	"$PERF_C2C" explain --json | sed -n 's/^ *"advice": "\(.*\)",$/\1/p' >out
}

# advise_c THREAD...: both compilers' programs must get the same advice.
advise_c() {
	advise clang "$@"
	mv out from-clang
	advise gcc "$@"
	assert_same from-clang out
}

# holds CONDITION...: each is true of the patched source.
holds() {
	local file
	file=$(sed -n 's|^+++ b/||p' fix.diff)
	[[ $file ]] || fail "there is no patch: $(cat err)"
	patch -s -p1 -o "patched-$file" <fix.diff
	{
		echo '#include <assert.h>'
		echo '#define LINE(type, member) (__builtin_offsetof(type, member) / 64)'
		printf 'static_assert(%s, "");\n' "$@"
	} >>"patched-$file"
	gcc -Wall -Werror -fsyntax-only "patched-$file"
}

test_two_members() {
	advise_c conf conf+8
	assert_same out <<<'In struct conf, start a new cache line at hits: it goes from 16 to 128 bytes.'
	holds 'LINE(struct conf, hits) == 1' 'sizeof(struct conf) == 128'
}

test_a_better_order_is_only_suggested() {
	advise_c 'ring ring+16' 'ring+8 ring+24'
	assert_contains out 'at tail, pushed, popped: it goes from 32 to 256 bytes. In the order head, pushed, tail, popped, 128 would do.'
	holds 'LINE(struct ring, tail) == 1' 'sizeof(struct ring) == 256'
}

test_the_source_does_not_change_the_plan() {
	advise gcc 'ring ring+16' 'ring+8 ring+24'
	mv out with-source
	rm layouts.c
	advise gcc 'ring ring+16' 'ring+8 ring+24'
	assert_contains out "$(cat with-source) In C, put _Alignas before the declaration. There is no patch:"
}

test_an_array_of_structs() {
	advise_c 'stats stats+4' 'stats+8 stats+12'
	assert_contains out 'Align struct stat to 64 bytes, so that each has lines of its own: it goes from 8 to 64 bytes.'
	holds 'sizeof(struct stat) == 64' 'LINE(struct stat, misses) == 0'
}

test_odd_members_are_laid_out_as_the_compiler_would() {
	advise_c odd+16 odd+24 odd+40
	assert_contains out 'from 48 to 192 bytes'
	holds 'sizeof(odd_t) == 192' 'LINE(odd_t, rows) == 1' 'LINE(odd_t, turn) == 2'
	advise_c gaps gaps+8
	holds 'sizeof(struct gaps) == 128'
}

test_a_packed_struct_gets_words() {
	advise_c wire+1 wire+9
	assert_contains out 'from 17 to 128 bytes'
	assert_contains out 'struct wire is packed'
}

test_arrays_of_numbers() {
	advise_c counters counters+8
	assert_contains out 'Give each element of counters lines of its own: it goes from 32 to 256 bytes.'
	holds 'sizeof(counters) == 256' 'sizeof(counters[3].value) == 8'

	advise_c queue+8 queue+16
	assert_contains out 'each element of queue.served lines'
}

test_a_padded_array_needs_no_alignment_as_well() {
	advise_c queue queue+8 queue+16
	assert_contains out 'each element of queue.served lines'
	assert_lacks out 'start a new cache line'
}

test_interleaved_elements_are_better_divided() {
	advise_c 'counters counters+16' 'counters+8 counters+24'
	assert_contains out 'Give each thread one stretch of counters rather than scattered elements.'
}

test_variables() {
	printf '_Alignas(64) int first = 1;\nstatic short second[2] = { 2 };\nint main(void) { return *second; }\n' >two.c
	gcc -g -fno-toplevel-reorder two.c -o two.out
	advise two first second
	assert_same out <<<'Align first and second to 64 bytes, so that each starts a line: that costs at most 120 bytes.'
	holds '__alignof__(second) == 64'

	strip --strip-debug two.out
	advise two first second
	assert_contains out 'In C, put _Alignas before the declaration. There is no patch'
}

test_a_struct_that_the_compiler_has_split() {
	cat >split.c <<-'END'
		static struct pair { int unused, left, right; } pair;
		int count(int side) { return side ? ++pair.left : (pair.right += 2); }
		int main(void) {}
	END
	clang -g -O2 split.c -o split.out
	local pieces
	mapfile -t pieces < <(from_main split.out '^pair')
	((${#pieces[@]} == 2)) || skip 'this clang does not split it'
	advise split "${pieces[@]}"
	assert_contains out 'In struct pair, start a new cache line at right'
}

test_heap_objects() {
	need_x86_64
	cat >heap.c <<-'END'
		struct worker { long sum; };
		void add(struct worker *worker) { worker->sum++; }
		void count(long *counter) { ++*counter; }
		int main(void) {}
	END
	gcc -g -O2 -fno-ipa-icf -fcf-protection=none heap.c -o heap.out
	advise heap heap+16@add heap+24@add
	assert_contains out 'End struct worker with 56 bytes of padding'
	holds 'sizeof(struct worker) == 64'
	advise heap heap+16@count heap+24@count
	assert_contains out 'Give each element of counter lines of its own: each goes from 8 to 64 bytes.'
}

test_types_of_the_library_are_wrapped_not_changed() {
	advise g++ ranges ranges+8
	assert_contains out 'Give each element of ranges lines of its own: it goes from 16 to 128 bytes.'
	holds 'sizeof(ranges[0].value) == 8' 'sizeof(ranges) == 128'
}

test_classes() {
	advise g++ counters counters+8
	holds 'sizeof(Counters) == 128'
	advise g++ queue queue+8
	holds "sizeof(Queue) == $(sed -E 's/.* to ([0-9]+) bytes.*/\1/' out)"
	advise g++ tasks+8 tasks+24
	holds "sizeof(Task) == $(sed -E 's/.* to ([0-9]+) bytes.*/\1/' out)" 'sizeof(Task) >= 64'
	advise g++ ticks ticks+4
	assert_contains out 'goes from 16 to 256 bytes.'
}

run_tests
