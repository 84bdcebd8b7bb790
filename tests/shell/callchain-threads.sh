#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Workers capture and unwind chains side by side.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-callchain.sh
. "$SOURCE/tests/lib-callchain.sh"

test_every_worker_gives_the_same_chains() {
	generate perf.data <<-'END'
		memory-events sample=+callchain,+regs,+stack regs=0xff0fff stack=4096 flags=+exclude-user-chain
		program app main parse flush push queue:64
		load 10 app
		set task=10 cpu=0..7 addr=queue ip=push regs=sp:0x1000,bp:0x1000
		repeat 500
			sample hitm stack=u64:0x1010,u64:parse+8,u64:0,u64:main+8 count=3
			sample hitm stack=u64:0,u64:flush+8
		end
	END
	assert_chains --threads 4 -g folded,count <<-'END'
		row
		1500 push;parse;main
		500 push;flush
	END
}

run_tests
