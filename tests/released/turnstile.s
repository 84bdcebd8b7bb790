# SPDX-License-Identifier: GPL-2.0-or-later
# The program of waits.data. One thread sleeps while it has a mutex; the other waits for that, and
# in between makes system calls. It is in assembly so that every toolchain makes the same code of it.
	.set SYS_nanosleep, 35
	.set SYS_clone, 56
	.set SYS_exit, 60
	.set SYS_getppid, 110
	.set SYS_futex, 202
	.set THREAD_FLAGS, 0x10f00	# CLONE_VM, _FS, _FILES, _SIGHAND and _THREAD
	.set ROUNDS, 30

	.macro function name
	.type \name, @function
\name:	.cfi_startproc
	.endm
	.macro end name
	.cfi_endproc
	.size \name, . - \name
	.endm

	.macro repeat first, second
	mov $ROUNDS, %ebx
1:	call \first
	call \second
	dec %ebx
	jnz 1b
	mov $SYS_exit, %eax
	xor %edi, %edi
	syscall
	.endm

	.text
	.globl _start
	function _start
	.cfi_undefined %rip
	mov $SYS_clone, %eax
	mov $THREAD_FLAGS, %edi
	mov $stack_end, %esi
	syscall
	test %eax, %eax
	jz 2f
	repeat flush, rest
2:	repeat count, ask_parent
	end _start

	function flush
	mov $turnstile, %edi
	call pthread_mutex_lock
	call rest
	mov $turnstile, %edi
	call pthread_mutex_unlock
	ret
	end flush

	function count
	mov $turnstile, %edi
	call pthread_mutex_lock
	mov $turnstile, %edi
	call pthread_mutex_unlock
	ret
	end count

	function rest
	push $15000000
	push $0
	.cfi_adjust_cfa_offset 16
	mov %rsp, %rdi
	xor %esi, %esi
	mov $SYS_nanosleep, %eax
	syscall
	add $16, %rsp
	.cfi_adjust_cfa_offset -16
	ret
	end rest

	function ask_parent
	mov $200000, %edx
1:	mov $SYS_getppid, %eax
	syscall
	dec %edx
	jnz 1b
	ret
	end ask_parent

	function pthread_mutex_lock
1:	mov $1, %edx
	xchg %edx, (%rdi)
	test %edx, %edx
	jz 2f
	xor %esi, %esi		# FUTEX_WAIT
	xor %r10d, %r10d
	mov $SYS_futex, %eax
	syscall
	jmp 1b
2:	ret
	end pthread_mutex_lock

	function pthread_mutex_unlock
	movl $0, (%rdi)
	mov $1, %esi		# FUTEX_WAKE
	mov $1, %edx
	mov $SYS_futex, %eax
	syscall
	ret
	end pthread_mutex_unlock

	.bss
	.balign 64
	.type turnstile, @object
turnstile:
	.zero 64
	.size turnstile, 40
	.zero 4096
stack_end:
