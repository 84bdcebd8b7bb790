#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Call chains from the LBR, from branch stacks, and from records that the kernel deferred.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-callchain.sh
. "$SOURCE/tests/lib-callchain.sh"

readonly KERNEL=0xffffffffffffff80 USER=0xfffffffffffffe00 DEFERRED=0xfffffffffffffd80
readonly HITM=0x600800842 L1_HIT=0x200100142
readonly LAYOUT=ip,tid,time,addr,callchain,source

# app_recording EVENT_OPTIONS: the rest of the script is on standard input.
app_recording() {
	generate perf.data 'machine max-branches=4' "event loads $1" 'kernel spin_lock sys_futex vmlinux' \
		'program app main f1 f2 f3 f4 f5 f6 push queue:128' 'load 10 app' 'fork 10/11 10' -
}

# Prints the number of its arguments, then each, as 64-bit words.
counted() {
	printf 'u64:%s,' $# "$@"
}

# raw_sample TID TIME IP ADDRESS WORDS SOURCE: WORDS are the chain and the branch stack.
raw_sample() {
	local mode=2
	[[ $3 != spin_lock ]] || mode=1
	echo "record 9 u64:$3,u32:10,u32:$1,u64:0x10000000000+$2,u64:$4,${5}u64:$6 misc=$mode"
}

# lbr TOP CALLER...: a branch stack whose newest entry is in the register TOP.
lbr() {
	printf 'u64:%s,' $(($# - 1)) "$1"
	shift
	printf 'u64:%s+16,u64:0,u64:0,' "$@"
}

# Thread 10 calls ever deeper; only the samples in `push` fall on the contended line. The file is
# not in time order, and thread 11 must not borrow from thread 10.
lbr_recording() {
	local user
	user=$(counted $USER push)
	app_recording "sample=$LAYOUT,branches branch=user,call-stack,hw-index" <<-END
		$(raw_sample 10 4 push queue "$user$(lbr 2 f6 f5 f4 f3)" $HITM)
		$(raw_sample 10 1 f3 queue+64 "$(counted $USER f3)$(lbr 2 f2 f1 main)" $L1_HIT)
		$(raw_sample 10 2 f5 queue+64 "$(counted $USER f5)$(lbr 0 f4 f3 f2 f1)" $L1_HIT)
		$(raw_sample 11 3 push queue "$user$(lbr 1 f5 f4 f3 f2)" $HITM)
		$(raw_sample 10 5 push queue "$user$(lbr 2 f1 f1 f2 f2)" $HITM)
	END
}

test_lbr() {
	lbr_recording
	assert_chains -g folded <<-'END'
		row
		33.33% push;f6;f5;f4;f3
		33.33% push;f5;f4;f3;f2
		33.33% push;f1;f1;f2;f2
	END
}

test_stitched_lbr() {
	lbr_recording
	assert_chains -g folded --stitch-lbr <<-'END'
		row
		33.33% push;f6;f5;f4;f3;f2;f1;main
		33.33% push;f5;f4;f3;f2
		33.33% push;f1;f1;f2;f2
	END
	assert_empty err
	assert_chains -g folded,caller --stitch-lbr <<-'END'
		row
		33.33% f2;f3;f4;f5;push
		33.33% f2;f2;f1;f1;push
		33.33% main;f1;f2;f3;f4;f5;f6;push
	END
}

test_lbr_follows_the_kernel_chain() {
	app_recording "sample=$LAYOUT,branches branch=user,call-stack,hw-index" <<-END
		$(raw_sample 10 1 spin_lock queue "$(counted $KERNEL spin_lock sys_futex $USER push)$(lbr 1 f1 main)" $HITM)
		$(raw_sample 10 2 spin_lock queue "$(counted $KERNEL spin_lock sys_futex)$(lbr 1 f1 main)" $HITM)
	END
	assert_chains -g folded <<-'END'
		row
		50.00% spin_lock;sys_futex;0xffffffff81000100;f1;main
		50.00% spin_lock;sys_futex
	END
}

test_stitching_says_what_a_recording_lacks() {
	generate perf.data scheduler
	c2c report --stdio --stitch-lbr
	assert_contains err 'has no LBR call chains; record with --call-graph lbr'
	app_recording "sample=$LAYOUT,branches branch=user,call-stack" <<<'sample hitm addr=queue'
	c2c report --stdio --stitch-lbr
	assert_contains err 'lacks the depth or the index of the LBR'
}

test_a_branch_history_drops_repeated_loops() {
	app_recording "sample=$LAYOUT,branches" <<-'END'
		sample hitm task=10 ip=push addr=queue callers=f3,f4,f5,f6,main branches=f2/push,f1/f2,f1/f2,main/f1
	END
	assert_chains -g folded <<-'END'
		row
		100.00% push;f3;f4;f5;f6;main
	END
	assert_chains -g folded,branch <<-'END'
		row
		100.00% push;f2;f2;f1;f1;main;push;f3;f4
	END
	assert_chains -g folded,branch,caller <<-'END'
		row
		100.00% f1;main;f2;f1;push;f2;main;f6;f5;f4
	END
}

test_deferred_user_chains() {
	app_recording "sample=$LAYOUT flags=+0xc000000000" <<-END
		$(raw_sample 10 1 spin_lock queue "$(counted $KERNEL spin_lock $DEFERRED 7)" $HITM)
		$(raw_sample 10 2 spin_lock queue "$(counted $KERNEL spin_lock sys_futex $DEFERRED 7)" $HITM)
		$(raw_sample 11 3 spin_lock queue "$(counted $KERNEL spin_lock $DEFERRED 7)" $HITM)
		record 22 u64:7,u64:2,u64:push,u64:f1 task=10/10 time=0x10000000004 misc=2
		record 22 u64:7,u64:1,u64:f2 task=10/11 time=0x10000000005 misc=2
	END
	assert_chains -g folded <<-'END'
		row
		33.33% spin_lock;push;f1
		33.33% spin_lock;f2
		33.33% spin_lock;sys_futex;push;f1
	END
}

run_tests
