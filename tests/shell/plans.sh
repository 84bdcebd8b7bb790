#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Which layout is advised, and that its patch parts the fields and costs what is said.
# shellcheck source=tests/lib-browser.sh
. "$SOURCE/tests/lib-browser.sh"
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
	assert_contains out 'at tail, pushed, popped: it goes from 32 to 256 bytes. In the order head, pushed, tail, popped, it would need only 128.'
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

# build NAME: standard input is the C source. Its variables each start a line.
build() {
	{
		cat
		echo 'int main(void) { return 0; }'
	} >"$1.c"
	gcc -g -O2 -fno-ipa-icf -fcf-protection=none -fdata-sections -Wl,-T,apart.ld "$1.c" -o "$1.out"
}

test_stretches_are_spaced_and_their_elements_not_padded() {
	build halves <<<'double sums[22]; struct point { int x, y; } points[22]; struct point many[4096];'
	advise halves 'sums+64 sums+80' 'sums+96 sums+120'
	assert_contains out "The threads' parts of sums meet within a line."
	assert_empty fix.diff
	advise halves 'points+64 points+72 points+80' 'points+88 points+96'
	assert_contains out "The threads' parts of points meet within a line."
	advise halves many+16000 many+16008
	assert_contains out "The threads' parts of many meet within a line."
}

test_structs_that_fill_lines_are_aligned_and_their_elements_not_padded() {
	build bins <<<'struct { char head[32]; struct own { int bins[256]; } own[2]; } all;'
	advise bins 'all+1048 all+1052' 'all+1056 all+1064'
	assert_contains out 'Align struct own to 64 bytes, so that each has lines of its own: it stays at 1024 bytes.'
	holds 'sizeof(struct own) == 1024' '__builtin_offsetof(__typeof__(all), own) == 64'
}

test_the_slots_of_a_ring_are_not_padded() {
	build ring <<<'struct message { long id, value; } slots[16];'
	advise ring 'slots+32 slots+40 slots+48 slots+56' 'slots+8? slots+24?'
	assert_contains out 'One thread fills slots, and others read close behind it.'
	assert_empty fix.diff
}

# With 6 skipped, the ends and their copies lie on two lines, and so are never seen to meet.
test_a_queues_end_stays_with_its_writers_own_data() {
	local skipped
	for skipped in 8 6; do
		build queue <<<"_Alignas(64) struct queue { long skipped[$skipped], head, tail, known_head, known_tail; } queue;"
		generate perf.data 'load 10 queue.out' "let head queue+8*$skipped" 'set ip=main' 'repeat 200' \
			'sample hitm+locked task=10/10,10/11 cpu=0,1 addr=head,head+8 count=4' \
			'sample hitm+locked task=10/11,10/10 cpu=1,0 addr=head+16,head+24 count=2' end
		"$PERF_C2C" explain --json | grep -E '"(advice|title)"' >out
		assert_contains out 'start a new cache line at tail, known_tail:'
	done
}

test_stray_samples_move_nothing() {
	build ring <<<'struct ring { long head, tail; struct message { long id, value; } slots[64]; } ring;'
	generate perf.data 'load 10 ring.out' 'repeat 400' \
		'sample hitm+locked task=10/10,10/11 cpu=0,1 ip=main addr=ring,ring+8 count=2' end 'repeat 2' \
		'sample hitm+locked task=10/10,10/11 cpu=0,1 ip=main addr=ring+24,ring+32 count=2' end
	c2c explain --patch
	assert_contains out '+struct ring { long head, tail __attribute__((aligned(64)));'
	assert_equal "$(grep -c '^+.*struct message { long id, value; }' out)" 1
}

test_a_busy_line_with_stray_contention_is_not_in_the_title() {
	build laps <<<'struct { long counts[2]; _Alignas(64) long arrived, left; } __attribute__((aligned(64))) laps;'
	generate perf.data 'load 10 laps.out' 'set task=10/10,10/11 cpu=0,1 ip=main' \
		'sample hitm+locked addr=laps,laps+8 count=800' \
		'sample hitm+locked addr=laps+64,laps+72 count=4' 'sample l1+locked addr=laps+64,laps+72 count=200'
	c2c explain
	assert_matches out '^1. False sharing: laps.counts\[\]$'
}

test_a_reader_stays_if_the_written_data_has_no_name() {
	build scale <<<'struct table { long factor; }; long look(struct table *table) { return table->factor; }'
	advise scale heap+16@look? heap+32@main
	assert_contains out 'Move [heap]+0x20 to a cache line of its own'
	assert_empty fix.diff
}

test_two_declarations_of_one_object_change_alike() {
	build box <<-'END'
		struct outbox { long posted, served; };
		struct inbox { long sent, taken; };
		void post(struct outbox *box) { box->posted++; }
		void take(struct inbox *box) { box->taken++; }
	END
	advise box heap@post heap+8@take
	assert_contains out 'struct outbox and struct inbox are two declarations of one object'
	assert_contains out 'In struct outbox, put padding before served: it goes from 16 to 72 bytes. In struct inbox, put padding before taken: it goes from 16 to 72 bytes.'
	assert_empty fix.diff
}

# On its own, each of these lines looks like an element for each thread.
test_a_line_in_the_browser_gets_the_plan_of_its_finding() {
	local advice='Give each thread one stretch of cells rather than scattered elements.'
	build table <<<'long cells[1024];'
	advise table 'cells cells+64 cells+128 cells+192' 'cells+8 cells+72 cells+136 cells+200'
	assert_contains out "$advice"
	open_browser 200x50 report
	press d x
	wait_for_screen grep -F "$advice" screen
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
