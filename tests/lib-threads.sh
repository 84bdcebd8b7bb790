# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash

# assert_threads_agree ARGUMENT...: the output, left in `out`, is the same on any number of threads.
assert_threads_agree() {
	local count
	c2c "$@" --threads 1
	mv out expected
	for count in 2 7; do
		c2c "$@" --threads $count
		assert_same out expected
	done
}
