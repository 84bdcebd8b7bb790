#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Installing what is missing, on a made-up system whose commands only write down how they are called.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"

# fake NAME SCRIPT
fake() {
	printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
	chmod +x "bin/$1"
}

# shellcheck disable=SC2016 # for the fakes' shell
setup() {
	local program
	mkdir bin
	for program in awk cat env find grep make sed uname; do
		ln -s "$(command -v $program)" bin/
	done
	fake id 'echo 0'
	fake dpkg-query 'printf "%s\n" "installed gcc" "installed libdw1t64" "config-files tmux"'
	fake apt-get 'echo "apt-get $*" >>"$HOME/calls"'
	fake sudo 'echo sudo >>"$HOME/calls"; exec "$@"'
}

# install_packages STATUS PACKAGE...
install_packages() {
	run "$1" env PATH="$PWD/bin" "$SOURCE/mk/install-packages" "${@:2}"
}

test_only_what_is_missing_is_installed() {
	install_packages 0 gcc libdw1 tmux dwz
	assert_same err <<<'Installing the missing packages: tmux dwz'
	assert_matches calls '^apt-get install .*-recommends tmux dwz$'
	assert_lacks calls sudo
}

test_nothing_is_missing() {
	install_packages 0 gcc libdw1
	assert_empty err
	assert_empty calls
}

test_a_user_needs_sudo() {
	fake id 'echo 1000'
	install_packages 0 dwz
	assert_contains err 'with sudo: dwz'
	assert_equal "$(cut -d ' ' -f 1,2 calls | xargs)" 'sudo apt-get update sudo apt-get install'
	rm bin/sudo
	install_packages 1 dwz
	assert_contains err 'As root, run: apt-get install dwz'
}

test_another_system_is_told_what_to_install() {
	rm bin/apt-get
	install_packages 0 gcc dwz
	assert_contains err '  gcc dwz'
}

test_make_gets_that_far_without_a_compiler_or_pkg_config() {
	run 0 env -i HOME="$HOME" PATH="$PWD/bin" make --silent -C "$SOURCE" O="$PWD/build" deps
	assert_matches calls '^apt-get install .* libglib2.0-dev .* pkg-config( |$)'
	assert_lacks calls tmux
	assert_equal "$(wc -l <err)" 1
}

# make_with STATUS VARIABLE=VALUE...: goes as far as make does before it compiles.
make_with() {
	run "$1" make --silent -C "$SOURCE" O="$PWD/build" "$PWD/build/flags" "${@:2}"
}

test_make_names_each_library_that_is_too_old() {
	mkdir -p old/Zydis
	printf '%s\n' 'Name: GLib' 'Description: old' 'Version: 2.56.4' >old/glib-2.0.pc
	echo '#define ZYDIS_VERSION (ZyanU64)0x0003000200010000' >old/Zydis/Zydis.h
	make_with 0
	PKG_CONFIG_PATH=$PWD/old make_with 2 CPPFLAGS="-I$PWD/old"
	assert_matches err '^glib-2.0 is too old: this is 2.56.4, and 2\.[0-9]+ is needed'
	assert_contains err 'Zydis is too old: this is 3, and 4 is needed.'
	assert_lacks err libdw
}

test_make_names_what_is_missing() {
	PKG_CONFIG_LIBDIR=/nowhere PKG_CONFIG_PATH='' make_with 2 NO_SLANG=1
	assert_contains err 'libdw is missing.'
	assert_lacks err slang
	make_with 2 CC=no-such-compiler
	assert_contains err 'There is no working C compiler.'
}

run_tests
