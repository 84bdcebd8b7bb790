#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Dependencies point one way: commands -> ui -> util, and up the stages of util.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"

# Each may use only those before it. The files at the top are the commands, but c2c.h is ui's.
STAGES='util/base util/arch util/perfdata util/program util/evidence util/naming util/verdict
	util/advice util/views util/record ui commands'

# Writes `includes` and `links`. Each line is a file, a file that it uses, and for a link the
# symbol's type, as nm gives it, and its name.
setup() {
	(cd "$SOURCE" && grep -HrE '^\s*#\s*include "' --include='*.[ch]' util ui ./*.[ch]) |
		sed -E 's/^\.\///; s/:[^"]*"/ /; s/".*//' >includes
	# The sources say which objects are current. The browsers may not be built.
	(cd "$SOURCE" && find util ui ./*.c -name '*.c' ${NO_SLANG:+! -path 'ui/browsers/*'}) |
		sed 's/^\.\///; s/\.c$/.o/' | (cd "$BUILD" && xargs nm -gPA) >symbols
	# ui/cli wraps the C library's allocator, and who calls that does not depend on it.
	awk '{ sub(/\.o:$/, ".c", $1) }
		NR == FNR { if ($3 != "U" && $2 !~ /^((m|c|re|aligned_)alloc|posix_memalign)$/) home[$2] = $1 " " $3; next }
		$3 == "U" && $2 in home { print $1, home[$2], $2 }' symbols symbols >links
}

# against_the_order EDGES: prints those that lead to a later stage, or lie outside the stages.
against_the_order() {
	awk -v stages="$STAGES" '
		BEGIN { for (i = split(stages, names); i; i--) rank[names[i]] = i }
		function rank_of(path, parts, depth) {
			depth = split(path == "c2c.h" ? "ui/c2c.h" : path, parts, "/")
			return rank[depth == 1 ? "commands" : parts[1] == "util" ? "util/" parts[2] : parts[1]]
		}
		!rank_of($1) || !rank_of($2) || rank_of($2) > rank_of($1)' "$1"
}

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

test_the_order_is_checked() {
	printf '%s\n' 'util/naming/flow/a.c util/verdict/b.h' 'util/loose.c util/base/b.h' \
		'util/new/a.c util/base/b.h' 'util/record/a.c ui/b.h' 'ui/a.c builtin.h' \
		'util/base/a.c tests/b.h' >wrong
	printf '%s\n' 'util/verdict/a.c util/naming/flow/b.h' 'main.c ui/b.h' | cat wrong - >edges
	against_the_order edges >found
	assert_same found wrong
}

test_includes_point_up_the_stages() {
	assert_contains includes 'util/arch/x86/x86.h util/arch/arch.h'
	grep -v '\.inc$' includes | against_the_order - >found # those are made by the build
	assert_empty found
}

test_linked_symbols_point_up_the_stages() {
	assert_contains links 'util/program/session.c util/perfdata/recording.c T recording_open'
	against_the_order links >found
	assert_empty found
}

test_nothing_lies_loose_in_util() {
	find "$SOURCE/util" -maxdepth 1 ! -type d >found
	assert_empty found
}

test_only_the_browsers_know_slang() {
	grep -rE '^#include <slang' "$SOURCE"/{ui,util} --exclude-dir=browsers >found || true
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
	# shellcheck disable=SC2046,SC2086 # lists of words
	run 0 ${CC:-cc} -fsyntax-only -D_GNU_SOURCE -I"$SOURCE" $(pkg-config --cflags glib-2.0 libtraceevent) all.c
}

test_headers_have_no_cycle() {
	grep -E '^[^ ]*\.h ' includes >headers
	run 0 tsort headers
}

# Among the folders of one stage, only a list of tables of operations may point back.
test_the_folders_within_a_stage_have_no_cycle() {
	grep ' T ' links | cat - includes |
		sed -nE 's,^(ui|util/[^/ ]+)(/[^/ ]+)/[^ ]* \1(/[^/ ]+)/.*,\1\2 \1\3,p' >folders
	assert_contains folders 'util/program/types util/program/symbols'
	run 0 tsort folders
}

# The tables of ELF machines may name x86, as may words for users.
test_only_the_cpus_own_folder_knows_its_registers_and_instructions() {
	local names='x86_[a-z]|X86_[A-Z]|arch_x86|arch/(x86|arm64)|Zydis|ZYDIS|__x86_64__|__builtin_ia32'
	local words='%?[re](ax|bx|cx|dx|si|di|sp|bp|ip)|[fg]s:|(cmp)?xchg|lea|mov[sz]?[bwlqx]?|jmp|[lms]fence|rdtsc'
	grep -qE "$names" "$SOURCE/util/arch/x86/decode.c"
	grep -qwE "$words" "$SOURCE/util/arch/x86/x86.h"
	(cd "$SOURCE" && find util ui preload ./*.[ch] -name '*.[ch]' ! -path 'util/arch/*/*' \
		! -path 'util/arch/arch.?' -exec grep -HnE "$names|\<($words)\>" {} +) >found || true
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
