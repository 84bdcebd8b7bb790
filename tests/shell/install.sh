#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The installed tree: the plugin, the program in front of perf, completion, and the Debian package.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-make.sh
. "$SOURCE/tests/lib-make.sh"

setup() {
	need asciidoctor
	make_target -j2 install DESTDIR="$PWD/the stage" PREFIX=/opt
	mv 'the stage/opt' opt
	mkdir next
	printf '#!/bin/sh\necho "next perf: $*"\nexit 5\n' >next/perf
	chmod +x next/perf
	generate perf.data scheduler
}

test_uninstall_removes_what_install_wrote() {
	assert_equal "$(opt/bin/perf-sharing --version)" "$("$PERF_C2C" --version)"
	assert_contains opt/share/man/man1/perf-c2c-record.1 'PERF\-C2C\-RECORD'
	assert_same opt/share/man/man1/perf-c2c.1 opt/share/man/man1/perf-sharing.1
	touch opt/bin/other
	# shellcheck disable=SC2088 # as zsh passes it
	make_target uninstall PREFIX='~/opt'
	assert_equal "$(find opt ! -type d -o -name 'perf*')" opt/bin/other
}

test_perf_c2c_is_ours_and_all_else_is_the_next_perf() {
	# A second installation, by a copy that kept no links.
	cp -RL opt other
	PATH=$PWD/opt/libexec/perf-c2c:$PWD/other/libexec/perf-c2c:$PWD/next:$PATH
	c2c report --stats
	mv out expected
	run 0 perf c2c report --stats
	assert_same out expected
	run 0 perf --no-pager --debug verbose=1 c2c rep --stats
	assert_same out expected
	run 2 perf c2c report --no-such-option

	run 5 perf --no-pager stat -o c2c true
	assert_same out <<<'next perf: --no-pager stat -o c2c true'
	run 5 perf
	assert_same out <<<'next perf: '
	run 1 env PATH="$PWD/opt/libexec/perf-c2c" perf stat
	assert_contains err 'perf is not on PATH'
}

test_record_goes_past_our_own_perf() {
	need_recording
	PATH=$PWD/opt/libexec/perf-c2c:$PWD/next:$PATH
	run 5 perf --buildid-dir cache c2c record --timer -s app
	assert_matches out '^next perf: --buildid-dir cache record -e cpu-clock:u .* app$'
}

test_the_plugin() {
	need_perf
	PATH=$PWD/opt/bin:$PATH
	run 0 perf sharing report --function
	assert_matches out '555 .*dequeue_pushable_task'
	run 2 perf sharing report --no-such-option
}

# completions WORD...: what bash offers for the last of them.
completions() {
	local COMP_WORDS=(opt/bin/perf-c2c "$@") COMP_CWORD=$# COMPREPLY
	_perf_c2c "${COMP_WORDS[0]}" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	echo "${COMPREPLY[*]}"
}

test_completion() {
	# shellcheck source=/dev/null
	. opt/share/bash-completion/completions/perf-sharing
	assert_equal "$(completions re)" 'record report'
	assert_equal "$(completions report --stdio --st)" '--stats --stdio --stitch-lbr'
	assert_equal "$(completions record --hard)" --hardware
	assert_equal "$(completions ch) $(completions check --con)" 'check --contend'
	assert_equal "$(completions report -i per)" ''
	[[ $(uname -m) != x86_64 ]] || assert_equal "$(completions record -e ti)" timer
}

test_the_package_shares_no_file_with_perf() {
	need dpkg-deb dpkg-shlibdeps
	need_usual_build
	need_no_emulator "dpkg knows none of the program's libraries"
	make_target deb
	dpkg-deb --fsys-tarfile build/perf-c2c_*.deb | tar t | grep -v '/$' >files
	assert_contains files ./usr/libexec/perf-c2c/perf
	assert_contains files ./usr/share/man/man1/perf-sharing.1.gz
	run 1 grep -E '/(bin/perf|completions/perf|perf-c2c\.1\.gz)$' files
	dpkg-deb --field build/perf-c2c_*.deb Depends >depends
	assert_contains depends libdw1
}

run_tests
