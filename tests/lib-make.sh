# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Running the targets that install and package the program under test.

# make_target ARGUMENT...: builds in ./build. The program counts as built, whatever its flags were.
make_target() {
	run 0 env -u MAKEFLAGS make -C "$SOURCE" O="$PWD/build" PROGRAM="$PERF_C2C" \
		--old-file="$PERF_C2C" MAKE="make --old-file='$PERF_C2C'" "$@"
}

need_usual_build() {
	[[ ! $SANITIZE$NO_SLANG ]] || skip 'only the usual build is packaged'
}
