# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Checking call chains. Expected texts are perf 7.3's, unless a test says otherwise.

# assert_chains ARGUMENT...: the chains below the Pareto rows of that report are those on standard
# input. Each row is `row`; empty lines and spaces at the ends of lines are left out.
assert_chains() {
	c2c report --stdio "$@" </dev/null
	sed -E -e '1,/Distribution Pareto/d' -e '/^(=|#|  ---|  +[0-9]+ +[0-9]+ )/d' \
		-e 's/^ +[0-9.]+% +[0-9.]+% .*/row/' -e 's/ +$//' -e '/^$/d' out >chains
	assert_same chains
}
