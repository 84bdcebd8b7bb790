#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Dependencies point one way: commands -> ui -> util.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"

# link_whole ARCHIVE [OTHER_ARCHIVE]: every object of the first must find all that it calls.
link_whole() {
	echo 'int main(void) { return 0; }' >main.c
	# shellcheck disable=SC2086 # lists of flags
	run 0 ${LINK:?} main.c -Wl,--whole-archive "$1" -Wl,--no-whole-archive "${@:2}" ${LIBS:?}
}

test_util_links_alone() {
	link_whole "$BUILD/libperf-c2c-util.a"
	nm a.out >symbols
	assert_matches symbols ' T recording_open$'
}

test_ui_links_without_the_commands() {
	link_whole "$BUILD/libperf-c2c-ui.a" "$BUILD/libperf-c2c-util.a"
	nm a.out >symbols
	assert_matches symbols ' T cli_message$'
	assert_lacks symbols ' T cmd_'
}

test_util_neither_prints_nor_exits() {
	nm --undefined-only --print-file-name "$BUILD/libperf-c2c-util.a" >symbols
	assert_matches symbols ' U g_free$'
	grep -E ' U (std(out|err)|(__)?v?printf(_chk)?|puts|putchar|perror|g_print(err)?|exit|SL.*)$' \
		symbols >found || true
	assert_empty found
}

test_includes_point_one_way() {
	grep -rE '^#include ["<](ui/|builtin|c2c\.h|slang|tests/)' "$SOURCE/util" >found || true
	grep -rE '^#include "(builtin|tests/)' "$SOURCE/ui" >>found || true
	grep -rE '^#include <slang' "$SOURCE/ui" --exclude-dir=browsers >>found || true
	assert_empty found
}

test_the_front_ends_do_not_reach_through_the_model() {
	grep -rE '(hists|contention|source)->session' "$SOURCE/ui" >found || true
	assert_empty found
}

test_only_the_readers_ask_which_evidence_they_have() {
	grep -rE 'EVIDENCE_(HARDWARE|TIMER)' "$SOURCE"/{ui,util,builtin*.c} --exclude-dir=evidence \
		>found || true
	assert_empty found
}

test_all_headers_can_be_included_together() {
	(cd "$SOURCE" && find util ui -name '*.h' -printf '#include "%p"\n') >all.c
	# shellcheck disable=SC2046 # a list of flags
	run 0 "${CC:-cc}" -fsyntax-only -D_GNU_SOURCE -I"$SOURCE" $(pkg-config --cflags glib-2.0 libtraceevent) all.c
}

# Between the folders of util/, and between headers.
test_includes_have_no_cycle() {
	(cd "$SOURCE" && grep -rE '^#include "' util ui) | sed 's/:#include "/ /; s/".*//' >edges
	grep -E '^[^ ]*\.h ' edges >headers
	run 0 tsort headers
	sed -nE 's|^util/([^/ ]+)/[^ ]* util/([^/ ]+)/.*|\1 \2|p' edges >folders
	run 0 tsort folders
	assert_contains out contention
}

# The tables of ELF machines may name x86, as may words for users.
test_only_the_cpus_own_folder_knows_its_registers_and_instructions() {
	local names='x86_[a-z]|X86_[A-Z]|arch_x86|arch/(x86|arm64)|Zydis|ZYDIS|__x86_64__|__builtin_ia32'
	local words='%?[re](ax|bx|cx|dx|si|di|sp|bp|ip)|[fg]s:|(cmp)?xchg|lea|mov[sz]?[bwlqx]?|jmp|[lms]fence|rdtsc'
	grep -qE "$names" "$SOURCE/util/arch/x86/decode.c"
	grep -qwE "$words" "$SOURCE/util/arch/x86/x86.h"
	(cd "$SOURCE" && find util ui preload ./*.[ch] -name '*.[ch]' ! -path 'util/arch/*/*' ! -path util/arch/arch.? \
		-exec grep -HnE "$names|\<($words)\>" {} +) >found || true
	assert_empty found
}

# A folder inside another is named in that one's row.
test_the_guide_names_every_folder() {
	local guide=$SOURCE/Documentation/development.md top folder inner
	while IFS=/ read -r top folder inner; do
		grep -qE "^\|.*\`$top/$folder/\`${inner:+.*\`${inner##*/}/\`}" "$guide" ||
			echo "$top/$folder/$inner"
	done < <(cd "$SOURCE" && find util ui tests -mindepth 2 -type f -printf '%h\n' | sort -u) >unnamed
	assert_empty unnamed
}

if [[ ! $SANITIZE ]]; then
	test_the_text_only_build() {
		local util=$BUILD/libperf-c2c-util.a
		mkdir text
		ln -s "$util" text/
		run 0 make -C "$SOURCE" NO_SLANG=1 CFLAGS=-O0 O="$PWD/text" -o "$PWD/text/${util##*/}"
		readelf --dynamic text/perf-c2c >libraries
		assert_contains libraries libglib
		assert_lacks libraries slang

		generate perf.data scheduler
		c2c report --function
		mv out expected
		run 0 text/perf-c2c report --function
		assert_same out expected
		assert_contains out dequeue_pushable_task
	}
fi

run_tests
