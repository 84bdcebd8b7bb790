#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# `explain --patch` on generated recordings: what it writes, and when it must not.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-explain.sh
. "$SOURCE/tests/lib-explain.sh"
# shellcheck source=tests/lib-patch.sh
. "$SOURCE/tests/lib-patch.sh"

setup() {
	need patch
	mkdir src
	cat >src/app.c <<-'END'
		#define COUNTER(name) long name
		/* What the server counts. */
		typedef struct {
		    COUNTER(limit);
		    long hits; /* by the workers */
		} stats_t;
		_Alignas(64) stats_t stats;
		struct made { COUNTER(first); COUNTER(second); } made;
		_Alignas(64) long slots[2];
		long *slot(int i) { return &slots[i]; }
		int main(void) { return 0; }
	END
}

build() {
	cc -g -o app src/app.c
}

# write_both FIRST SECOND [PROGRAM]: two threads write these addresses.
write_both() {
	[[ -e app ]] || build
	generate perf.data "load 10 ${3:-app}" 'repeat 100' \
		"sample hitm+locked task=10/10 cpu=0 ip=main addr=$1" \
		"sample hitm+locked task=10/11 cpu=1 ip=main addr=$2" end
}

# assert_no_patch WHY
assert_no_patch() {
	c2c explain --patch
	assert_empty out
	assert_contains err "There is no patch: $1"
}

test_typedefs_macros_and_comments_stay() {
	cp src/app.c before.c
	write_both stats stats+8
	c2c explain --patch
	assert_empty err
	assert_same out <<-'END'
		--- a/src/app.c
		+++ b/src/app.c
		@@ -3,5 +3,6 @@
		 typedef struct {
		     COUNTER(limit);
		-    long hits; /* by the workers */
		+    /* Keeps hits off the cache line of limit. */
		+    _Alignas(64) long hits; /* by the workers */
		 } stats_t;
		 _Alignas(64) stats_t stats;
	END
	assert_same src/app.c before.c
	mv out fix.diff
	c2c explain --json --html page.html
	assert_same <(jq -j '.findings[0].patch' out) fix.diff
	assert_contains page.html '+    _Alignas(64) long hits;'
	c2c explain
	assert_contains out '+    _Alignas(64) long hits;'
}

test_an_array_of_numbers_and_its_uses() {
	write_both slots slots+8
	"$PERF_C2C" explain --patch | patch -s -p1
	assert_contains src/app.c 'struct { _Alignas(64) long value; } slots[2];'
	assert_contains src/app.c 'return &slots[i].value;'
	build
}

test_windows_line_ends_and_latin_1_are_kept() {
	sed -i 's/workers/w\xf6rkers/; s/$/\r/' src/app.c
	build
	write_both stats stats+8
	c2c explain
	assert_contains out 'w\xf6rkers */'
	"$PERF_C2C" explain --patch | patch -s -p1 --binary
	assert_contains src/app.c $'_Alignas(64) long hits; /* by the w\xf6rkers */\r'
}

test_what_is_not_certain_gets_words() {
	write_both made made+8
	assert_no_patch 'app.c:8 has no plain declaration of'
	write_both stats stats+8
	touch -d tomorrow src/app.c
	assert_no_patch 'app.c has changed since the program was built'
	rm src/app.c
	assert_no_patch "$PWD/src/app.c was not found"
}

test_the_age_of_the_program_counts_and_not_that_of_its_cached_copy() {
	write_both stats stats+8 'app cache'
	touch -d yesterday .debug/.build-id/*/*/elf
	c2c explain --patch
	assert_contains out '_Alignas(64) long hits'
	touch -d tomorrow .debug/.build-id/*/*/elf
	touch -d yesterday app
	assert_no_patch 'app.c has changed since the program was built'
}

test_a_struct_that_a_union_pads_to_a_line_is_not_grown() {
	echo 'union { struct desc { long id, state; } desc; } __attribute__((aligned(64))) descs[4];' >>src/app.c
	write_both descs descs+8
	assert_no_patch 'it would outgrow the union that pads it to a line'
	assert_contains err 'perhaps on purpose'
}

test_a_header_of_a_shared_library_is_left_alone() {
	echo 'struct totals { long in, out; };' >totals.h
	printf '#include "totals.h"\n_Alignas(64) struct totals totals;\nvoid main(void) {}\n' >totals.c
	cc -g -shared -fPIC -o libtotals.so totals.c
	contend libtotals.so totals totals+8
	assert_no_patch 'struct totals is in a header of a shared library'
}

# allocate_with CALL: two threads each have a block from CALL, and those touch.
allocate_with() {
	cat >src/app.c <<-END
		#include <stdlib.h>
		#define SHIFTED 3 << 3
		#define BYTES SHIFTED
		#define PLAIN (3 << 3)
		#define COUNT n + 0
		long *counts;
		void bump(long i, long *counts) { counts[i]++; }
		int main(int n, char **words) {
		    counts = $1;
		    return n && !words;
		}
	END
	cc -g -O1 -fcf-protection=none -std=gnu99 -o app src/app.c
	contend app heap+16@bump heap+48@bump
}

# assert_allocates CALL PATCHED
assert_allocates() {
	allocate_with "$1"
	c2c explain --patch
	assert_contains out "+    counts = $2;"
}

test_a_block_grows_by_one_line() {
	need_x86_64
	assert_allocates 'malloc(PLAIN)' 'malloc(PLAIN + 64)'
	assert_allocates 'malloc(BYTES)' 'malloc((BYTES) + 64)'
	assert_allocates 'malloc(3 * sizeof *counts)' 'malloc(3 * sizeof *counts + 64)'
	assert_allocates 'calloc(3, sizeof(long))' 'calloc(3 + 8, sizeof(long))'
	assert_allocates 'calloc(1, PLAIN)' 'calloc(1, PLAIN + 64)'
}

# assert_still_fails CALL PATCHED: for a count of -1, the patched call gives no block either.
assert_still_fails() {
	assert_allocates "$@"
	cc -w -o refuses -x c - <<-END
		#include <stdlib.h>
		#define COUNT n + 0
		long *counts, *volatile block;
		int main(int n) { n = -n; block = $2; return block != NULL; }
	END
	./refuses
}

test_a_size_that_varies_cannot_wrap_around() {
	need_x86_64
	assert_still_fails 'malloc(n)' 'calloc((size_t)n / 64 + 2, 64)'
	assert_still_fails 'malloc(COUNT)' 'calloc((size_t)(COUNT) / 64 + 2, 64)'
	assert_still_fails 'calloc(n, sizeof(long))' 'calloc((size_t)n / 8 + 2, 8 * sizeof(long))'
	assert_still_fails 'calloc(sizeof(long), n)' 'calloc(8 * sizeof(long), (size_t)n / 8 + 2)'
	assert_still_fails 'calloc(1, n * sizeof(long))' 'calloc(64, (size_t)(n * sizeof(long)) / 64 + 2)'
	assert_still_fails 'calloc(n, sizeof *counts)' 'calloc((size_t)n / 8 + 2, 8 * sizeof *counts)'
}

test_a_size_that_cannot_safely_grow_gets_no_patch() {
	local call
	need_x86_64
	for call in 'calloc(n, n)' 'calloc(n, 64 << 20)' 'calloc(n, sizeof(long) + 8)' \
		$'malloc(\n#ifdef PLAIN\n24\n#endif\n)' $'malloc(n);\n#define calloc(a, b) 0\n'; do
		allocate_with "$call"
		assert_no_patch 'app.c:9 has no single plain call of malloc(), calloc() or new[] whose size can safely grow'
	done
}

test_an_array_of_whole_lines_is_aligned_without_adding_to_its_size() {
	need_x86_64
	cat >src/app.c <<-'END'
		#include <stdlib.h>
		struct worker { long first, middle[6], last; } *workers;
		void begin(struct worker *workers) { workers->first++; }
		void finish(struct worker *workers) { workers->last++; }
		int main(int n, char **words) {
		    workers = malloc(n * sizeof(*workers));
		    return n && !words;
		}
	END
	cc -g -O1 -fcf-protection=none -o app src/app.c
	contend app 'heap+16@begin heap+72@finish' 'heap+80@begin heap+136@finish'
	c2c explain --patch
	assert_contains out '+    workers = aligned_alloc(64, n * sizeof(*workers));'
}

test_findings_by_number() {
	build
	contend app 'stats@main stats@main slots@slot' 'stats+8@main stats+8@main slots+8@slot'
	c2c explain --patch
	mv out both.diff
	c2c explain --patch 2,1
	assert_same out both.diff
	c2c explain --patch 1
	assert_contains out 'long hits;'
	assert_lacks out .value
	c2c explain --patch=2 -i perf.data
	assert_contains out .value
	assert_lacks out 'long hits;'
	c2c_fails 2 'there is no finding 3' explain --patch 3
	c2c_fails 2 "'0' is not a list of findings" explain --patch 0
}

test_saved_findings_have_no_source() {
	write_both stats stats+8
	"$PERF_C2C" explain --json >saved.json
	c2c_fails 2 '--patch needs the recording itself' explain --patch -i saved.json
	c2c_fails 2 'both need standard output' explain --patch --json
}

test_rust_fields_get_padding_and_literals_follow() {
	need rustc
	cat >count.rs <<-'END'
		use std::sync::atomic::{AtomicU64, Ordering};
		#[repr(align(16))]
		struct Stats {
		    hits: AtomicU64,
		    misses: AtomicU64,
		}
		#[no_mangle]
		static STATS: Stats = Stats { hits: AtomicU64::new(0), misses: AtomicU64::new(0) };
		fn main() { STATS.hits.store(STATS.misses.load(Ordering::SeqCst), Ordering::SeqCst); }
	END
	rustc -g -C prefer-dynamic count.rs
	write_both STATS STATS+8 count
	"$PERF_C2C" explain --patch | patch -s -p1
	assert_contains count.rs '#[repr(C, align(64))]'
	assert_contains count.rs '_pad_before_misses: [u64; 7],'
	rustc -D warnings count.rs
}

test_go_fields_get_padding() {
	need go
	cat >count.go <<-'END'
		package main

		type queue struct {
		 head, tail int64
		}

		var jobs queue

		func main() { jobs.head = jobs.tail + 1 }
	END
	export GOCACHE=$BUILD/go-cache GOTOOLCHAIN=local CGO_ENABLED=0
	go build -ldflags=-B=0x1234 count.go
	local jobs
	jobs=0x$(nm count | awk '$3 == "main.jobs" { print $1 }')
	generate perf.data 'load 10 count' 'repeat 100' "sample hitm+locked task=10/10 cpu=0 addr=$jobs" \
		"sample hitm+locked task=10/11 cpu=1 addr=$jobs+8" end
	"$PERF_C2C" explain --patch | patch -s -p1
	assert_contains count.go '_    [56]byte'
	go vet count.go
}

run_tests
