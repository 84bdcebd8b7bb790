# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The environment of the tests, the fuzzers and the benchmark.

SOURCE=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
BUILD=$(realpath "${BUILD:-$SOURCE/build}")
PERF_C2C=$(realpath "${PERF_C2C:-$SOURCE/perf-c2c}")
export SOURCE BUILD PERF_C2C SANITIZE=${SANITIZE:-} NO_SLANG=${NO_SLANG:-}

# Nothing of the user's set-up may change a result.
unset PAGER PERF_PAGER LESS PERF_BUILDID_DIR PERF_CONFIG DEBUGINFOD_URLS NO_COLOR COLUMNS LINES \
	TMUX "${!XDG_@}" MAKEFLAGS MAKELEVEL MFLAGS
export LC_ALL=C.UTF-8 TZ=UTC CMOCKA_MESSAGE_OUTPUT=TAP G_SLICE=always-malloc G_DEBUG=fatal-criticals
# In each new HOME the recorder would calibrate itself anew, on CPUs that other tests are using.
export PERF_C2C_NO_CALIBRATION=1
# Nor should each write the C library's unpacked debug information there, and wait for the disk.
export PERF_C2C_NO_DWARF_CACHE=1
# Each test has a HOME of its own, where a rustc from rustup would find no toolchain.
export RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup}
# A sanitizer's finding must not look like one of the program's own statuses.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 \
	TSAN_OPTIONS=exitcode=99:halt_on_error=1
