#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Call chains unwound from recorded stacks. The programs are never run: only their CFI matters.
# shellcheck source=tests/lib.sh
. "$SOURCE/tests/lib.sh"
# shellcheck source=tests/lib-callchain.sh
. "$SOURCE/tests/lib-callchain.sh"

# assemble OUTPUT ARCHITECTURE CFI_SECTION: standard input has `begin NAME` ... `finish NAME`.
assemble() {
	cat - <(echo '.data; .balign 64; queue: .skip 64; .size queue, 64') >body.s
	clang --target="$2-linux-gnu" -g -nostdlib -static-pie -fuse-ld=lld \
		-Wl,--build-id,-e,start,-z,separate-loadable-segments \
		-o "$1" -x assembler - <<-END
			.cfi_sections $3
			.macro begin name; .globl \\name; .type \\name, %function; \\name: .cfi_startproc; .endm
			.macro finish name; nop; .org \\name + 32; .cfi_endproc; .size \\name, . - \\name; .endm
			.include "body.s"
		END
}

x86_program() {
	assemble app x86_64 "$1" <<-'END'
		begin push; finish push
		begin saves_rbp; .cfi_def_cfa_offset 24; .cfi_offset rbp, -16; finish saves_rbp
		begin uses_rbp; .cfi_def_cfa rbp, 16; finish uses_rbp
		begin uses_rbx; .cfi_def_cfa rbx, 8; finish uses_rbx
		begin start; .cfi_undefined rip; finish start

		/* As the linker describes a PLT: rsp + 8 + (((rip & 15) >= 11) << 3) */
		.balign 16
		begin stub
		.cfi_escape 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22
		finish stub

		/* As libc describes a signal frame: the CFA is at rsp + 8, and rip at rsp. */
		begin sigreturn; .cfi_signal_frame
		.cfi_escape 0x0f, 3, 0x77, 8, 0x06, 0x10, 16, 2, 0x77, 0
		finish sigreturn

		.type no_cfi, @function; no_cfi: .skip 32; .size no_cfi, 32
	END
}

# stack_recording MACHINE REGISTER_MASK: samples from standard input, whose stacks start at `top`.
stack_recording() {
	generate perf.data "machine arch=$1" \
		"memory-events sample=+callchain,+regs,+stack regs=$2 stack=128 flags=+exclude-user-chain" \
		'kernel spin_lock vmlinux' 'let top 0x7ffd00000000' 'load 10 app' 'set task=10 addr=queue' -
}

x86_recording() {
	stack_recording x86_64 0xff0fff
}

test_registers_are_restored_from_either_section() {
	local section
	for section in .eh_frame .debug_frame; do
		x86_program $section
		x86_recording <<-'END'
			sample hitm ip=push+4 regs=sp:top,bp:1 stack=u64:saves_rbp+8,u64:0,u64:top+48,u64:uses_rbp+8,zeros:24,u64:start+32,u64:push+8
		END
		assert_chains -g folded <<-'END'
			row
			100.00% push;saves_rbp;uses_rbp;start
		END
	done
}

test_the_kernel_chain_leads_to_the_user_stack() {
	x86_program .eh_frame
	x86_recording <<<'sample hitm ip=spin_lock regs=sp:top,ip:push stack=u64:start+8'
	assert_chains -g folded <<-'END'
		row
		100.00% spin_lock;push;start
	END
	assert_chains -g folded,caller <<-'END'
		row
		100.00% start;push;spin_lock
	END
}

test_plt_and_signal_frames() {
	x86_program .eh_frame
	x86_recording <<-'END'
		sample hitm ip=stub+6 regs=sp:top stack=u64:start+8,u64:push+8
		sample hitm ip=stub+11 regs=sp:top stack=u64:0,u64:start+8
		sample hitm ip=push regs=sp:top stack=u64:sigreturn+1,u64:stub,u64:top+40,zeros:16,u64:start+8
	END
	assert_chains -g folded <<-'END'
		row
		33.33% push;sigreturn;stub;start
		row
		33.33% stub;start
		row
		33.33% stub;start
	END
}

test_code_without_cfi_goes_by_its_frame_pointer() {
	x86_program .eh_frame
	x86_recording <<<'sample hitm ip=no_cfi+4 regs=sp:top,bp:top+8 stack=u64:0,u64:0,u64:start+8'
	assert_chains -g folded <<-'END'
		row
		100.00% no_cfi;start
	END
}

# Not perf's text: its libdw forgets rbx in any function that does not mention it.
test_a_register_that_a_callee_leaves_alone_is_kept() {
	x86_program .eh_frame
	x86_recording <<<'sample hitm ip=push regs=sp:top,bx:top+16 stack=u64:uses_rbx+8,u64:0,u64:start+8'
	assert_chains -g folded <<-'END'
		row
		100.00% push;uses_rbx;start
	END
}

test_short_and_looping_stacks_end() {
	x86_program .eh_frame
	x86_recording <<-'END'
		sample hitm ip=push regs=sp:top stack=u64:saves_rbp+8
		sample hitm ip=push regs=sp:top,bx:top stack=u64:uses_rbx+8
		sample hitm ip=push regs=none count=2
	END
	assert_chains -g folded,count <<-'END'
		row
		1 push;uses_rbx
		1 push;saves_rbp
	END
}

arm_program() {
	assemble app aarch64 .eh_frame <<-'END'
		begin push; finish push
		begin serve; .cfi_def_cfa sp, 32; .cfi_offset x29, -32; .cfi_offset x30, -24; finish serve
		begin signs; .cfi_negate_ra_state; .cfi_def_cfa x29, 16; .cfi_offset x30, -8; finish signs
		begin start; .cfi_undefined x30; finish start
	END
}

# Not perf's text: it leaves the signature on the address of `start`.
test_arm64() {
	arm_program
	stack_recording aarch64 0x1ffffffff <<-'END'
		sample hitm ip=push regs=32:push,31:top,30:serve+8 stack=u64:top+32,u64:signs+8,zeros:24,u64:start+8+0x2d000000000000
	END
	assert_chains -d tot -g folded <<-'END'
		row
		100.00% push;serve;signs;start
	END
}

test_arm64_frame_pointers_get_the_caller_of_a_leaf() {
	arm_program
	generate perf.data 'machine arch=aarch64' 'memory-events sample=+callchain,+regs regs=0x40000000' \
		'load 10 app' 'set task=10 addr=queue callers=start+8' \
		'sample hitm ip=push regs=30:serve+8 count=3' 'sample hitm ip=serve regs=30:push+8'
	assert_chains -d tot -g folded <<-'END'
		row
		75.00% push;serve;start
		row
		25.00% serve;start
	END
}

test_other_architectures_say_so() {
	x86_program .eh_frame
	stack_recording riscv64 0xf <<<'sample hitm ip=push stack=u64:0'
	c2c report --stdio
	assert_contains err 'are not unwound: that works on x86-64 and arm64 only'
}

run_tests
