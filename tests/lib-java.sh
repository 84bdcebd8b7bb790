# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The Java workloads, with javac's own lint.

compile_java() {
	javac -Xlint:all,-options -Werror -source 17 -target 17 -d . \
		--add-exports java.base/jdk.internal.vm.annotation=ALL-UNNAMED \
		--add-exports java.base/jdk.internal.misc=ALL-UNNAMED "$SOURCE"/tests/workloads/java/*.java
}
