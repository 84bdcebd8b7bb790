# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Code for generated timer samples to fall on.

# Writes `app`. The comments give the offsets of the instructions after the first.
assemble_app() {
	x86_cc -nostdlib -pie -Wl,--build-id,-e,bump -o app -x assembler - <<-'END'
		.macro function name
		.type \name, @function
		.globl \name
		\name:	.cfi_startproc
		.endm
		.macro end name
		ret; .cfi_endproc; .size \name, . - \name
		.endm
		function bump;   lock incq (%rdi);                     end bump   # +4
		function peek;   mov conf(%rip), %rax;                 end peek   # +7
		function fill;   movups %xmm0, (%rdi);                 end fill   # +3
		function tls;    incq %fs:(%rdi);                      end tls    # +4
		function follow; mov (%rdi), %rax; mov 8(%rax), %rax;  end follow # +3 +7
		function maybe;  jz 1f; lock incq (%rdi); 1:;          end maybe  # +2 +6
		function skip;   jz 1f; mov (%rdi), %rax; 1:;          end skip   # +2 +5
		function loop;   jmp 2f; 1: lock incq (%rdi); 2: jz 1b; end loop  # +6
		function both;   incq (%rdi); incq (%rsi); incq (%rdx);  end both  # +3 +6 +9
		function tally;  jz 1f; lock incq (%rdi,%rsi,8); 1:;   end tally  # +2 +7
		function either; jz 1f; js 1f; lock incq (%rdi); 1:;   end either # +2 +4 +8
		function deep;   mov (%rdi), %rax; mov 8(%rax), %rax; add $16, %rax  # +3 +7 +11
		                 mov (%rax), %rax; mov 24(%rax), %rax;   end deep  # +14 +18
		function clear;  1: mov %rsi, (%rdi); add $8, %rdi; dec %edx; jnz 1b; end clear # +3
		function post;   1: mov %rdx, (%rdi); dec %edx; jnz 1b;  end post  # +3
		function masked; vmovdqu8 %zmm16, (%rdi){%k1};          end masked # +6
		function scan;   movdqu (%rdi), %xmm0; pcmpeqb %xmm1, %xmm0; end scan # +4
		function copy;   movdqu (%rdi), %xmm0;                 end copy   # +4
		.bss
		.balign 64
		.type conf, @object
		conf: .zero 256
		.size conf, 256
	END
}

# timer_crowd THREADS SAMPLES [LINE...]: writes perf.data. Each thread has a CPU, and a third of its
# samples each on one counter, on its word of a packed array, and on memory of its own.
timer_crowd() {
	local thread own now count=$(($2 / $1 / 3))
	assemble_app
	for ((thread = 0; thread < $1; thread++)); do
		now="$((1000000 + 200 * thread))+750000*turn" own=$((0x10100000 + 0x20000 * thread))
		echo "set task=10/10+$thread cpu=$thread ip=bump+4"
		echo "sample count=$count time=$now regs=di:conf"
		echo "sample count=$count time=$now+250000 regs=di:0x10000000+8*$thread"
		echo "sample count=$count time=$now+500000 regs=di:$own..$own+0x1fff0"
	done | generate perf.data "${@:3}" "machine cpus=$1" 'event cpu-clock timer' 'clock at=1' \
		'load 10 app' 'mmap 10 0x10000000 0x10000000' -
}

# attachment KIND TIME VALUE...: the generator's line for what our recorder stores, of no one thread.
attachment() {
	printf 'record 78 u64:0x63326320%08x,u64:0,u32:0xffffffff,u32:0xffffffff,u64:%d,u64:%d' \
		"$1" "$2" $((8 * ($# - 2)))
	printf ',u64:%d' "${@:3}"
	echo
}
