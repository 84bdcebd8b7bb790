#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# `fix` keeps to its copy. No case here gets as far as a finding.
# shellcheck disable=SC2016 # commands for another shell
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-fix.sh
. "$SOURCE/tests/lib-fix.sh"

setup() {
	mkdir project elsewhere
	printf 'app: app.c\n\tcc -g -o app app.c\n' >project/Makefile
	echo 'int main(void) { return 0; }' >project/app.c
}

# in_copy COMMAND: runs it as a build, which then fails; `err` has its output.
in_copy() {
	fix 1 --build "$1; exit 9" -- ./app
	assert_contains err 'before any edit, the build failed with status 9'
}

test_wrong_usage() {
	c2c_fails 2 '--build is missing' fix -- ./app
	c2c_fails 2 'the program is missing' fix --build make
	c2c_fails 2 '--ignore: ' fix --build make --ignore '(' -- ./app
}

test_absolute_paths_are_refused_before_any_build() {
	fix 2 --build make -- "$PWD/project/app"
	assert_contains err 'is an absolute path'
	fix 2 --build "make -C $PWD/project" -- ./app
	assert_contains err 'would escape the copy'
	fix 2 --build make --test 'cd $HOME/project && make check' -- ./app
	fix 2 --build make -- taskset 3 "$PWD/project/app"
	printf '# in %s\nOUT = %s/out\n' "$PWD/project" "$PWD/project" >project/paths.mk
	fix 1 --build make -- ./app
	assert_contains err 'paths.mk:2 names this folder by its absolute path'
	mv project/paths.mk project/build.sh
	cp project/build.sh project/makefile
	fix 1 --build make -- ./app
	assert_contains err 'makefile:2 names this folder'
	fix 1 --build 'sh build.sh' -- ./app
	assert_contains err 'build.sh:2 names this folder'
	assert_lacks err copying
	rm project/makefile
	# These are other folders.
	in_copy "echo $PWD/project2 /srv$PWD/project"
}

test_a_cmake_cache_is_not_copied() {
	mkdir project/build
	echo "CMAKE_HOME_DIRECTORY:INTERNAL=$PWD/project" >project/build/CMakeCache.txt
	in_copy 'echo *'
	assert_contains err 'build is not copied'
	assert_matches err '^  \| Makefile app.c$'
	mv project/build/CMakeCache.txt project
	fix 1 --build make -- ./app
	assert_contains err "the cache of CMake or Meson in '.' has absolute paths"
}

test_links_lead_into_the_copy() {
	mkdir project/objects
	echo data >elsewhere/input
	ln -s "$PWD/project/objects" project/absolute
	ln -s ../project/objects project/roundabout
	ln -s "$PWD/project/later" project/dangling
	ln -s ../elsewhere project/out
	in_copy 'touch absolute/a roundabout/b dangling; echo objects/* later* $(cat out/input)'
	assert_contains err '| objects/a objects/b later data'
	fix 1 --build make -- out/app
	assert_contains err 'a link leads out/app to'
}

test_the_environment_leads_into_the_copy() {
	echo "gitdir: $PWD/elsewhere" >project/.git
	OUT=$PWD/project/out CARGO_TARGET_DIR=$PWD/elsewhere GIT_DIR=$PWD/elsewhere \
		in_copy 'mkdir "$OUT" "$CARGO_TARGET_DIR" $(mktemp -u); echo $(LC_ALL=C ls -A) "[$GIT_DIR]"'
	assert_contains err '| Makefile app.c out target []'
}

# A user namespace would take away the privilege to record, if that needs one.
may_have_own_mounts() {
	unshare -m true || {
		grep -qE '^CapEff:\s+0+$' /proc/self/status &&
			(($(cat /proc/sys/kernel/perf_event_paranoid) <= 2)) && unshare -Urm true
	}
}

test_a_computed_path_cannot_be_written() {
	may_have_own_mounts 2>/dev/null || skip 'no mount namespace is to be had'
	ln -s ../elsewhere project/out
	LC_ALL=C in_copy 'touch "$HOME"/pro"ject"/stray out/stray'
	assert_equal "$(grep -c 'Read-only file system' err)" 2
}

test_what_fails_before_any_edit_is_an_error() {
	fix 1 --build make --test 'echo 2 tests failed; exit 1' -- ./app
	assert_contains err 'the test command failed with status 1'
	assert_contains err '| 2 tests failed'
	fix 1 --build make -- ./missing
	assert_contains err '| cannot run ./missing'
	fix 1 --build true -- true
	assert_contains err 'the build wrote nothing there'
	assert_empty out
}

test_an_old_build_is_made_anew() {
	run 0 make -C project
	fix 1 --build 'make; exit 9' -- ./app
	assert_contains err '| cc -g -o app app.c'
}

test_a_run_that_shows_nothing_gives_no_patch() {
	need_recording
	fix 0 --build make -- ./app
	assert_empty out
	assert_equal "$(tail -n 1 err)" 'perf-c2c: there is no patch: the recording is inconclusive'
}

test_an_interrupt_leaves_nothing_behind() {
	local status=0
	need_no_emulator 'a process cannot adopt orphans'
	mkdir tmp
	list_project >listing
	TMPDIR=$PWD/tmp env -C project "$PERF_C2C" fix \
		--build 'mkdir -p a/b; chmod 0 a; setsid sleep 100 & echo $! >$HOME/pid; wait' -- ./app >out 2>err &
	wait_until test -s pid
	kill -INT $!
	wait $! || status=$?
	assert_equal $status 130
	run 1 kill -0 "$(cat pid)"
	assert_nothing_is_left
}

run_tests
