/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Linux on x86-64. */
#include "util/arch/kernel.h"

#include "util/arch/x86/x86.h"

#define PREFIX_GS 0x65
#define PREFIX_DS 0x3e /* changes nothing */
#define OPCODE_INT3 0xcc

/* As <asm/unistd_64.h> numbers them. */
static const char call_names[] =
	"read write open close stat fstat lstat poll lseek mmap mprotect munmap brk rt_sigaction "
	"rt_sigprocmask rt_sigreturn ioctl pread64 pwrite64 readv writev access pipe select "
	"sched_yield mremap msync mincore madvise shmget shmat shmctl dup dup2 pause nanosleep "
	"getitimer alarm setitimer getpid sendfile socket connect accept sendto recvfrom sendmsg "
	"recvmsg shutdown bind listen getsockname getpeername socketpair setsockopt getsockopt "
	"clone fork vfork execve exit wait4 kill uname semget semop semctl shmdt msgget msgsnd "
	"msgrcv msgctl fcntl flock fsync fdatasync truncate ftruncate getdents getcwd chdir "
	"fchdir rename mkdir rmdir creat link unlink symlink readlink chmod fchmod chown fchown "
	"lchown umask gettimeofday getrlimit getrusage sysinfo times ptrace getuid syslog getgid "
	"setuid setgid geteuid getegid setpgid getppid getpgrp setsid setreuid setregid getgroups "
	"setgroups setresuid getresuid setresgid getresgid getpgid setfsuid setfsgid getsid "
	"capget capset rt_sigpending rt_sigtimedwait rt_sigqueueinfo rt_sigsuspend sigaltstack "
	"utime mknod uselib personality ustat statfs fstatfs sysfs getpriority setpriority "
	"sched_setparam sched_getparam sched_setscheduler sched_getscheduler "
	"sched_get_priority_max sched_get_priority_min sched_rr_get_interval mlock munlock "
	"mlockall munlockall vhangup modify_ldt pivot_root _sysctl prctl arch_prctl adjtimex "
	"setrlimit chroot sync acct settimeofday mount umount2 swapon swapoff reboot sethostname "
	"setdomainname iopl ioperm create_module init_module delete_module get_kernel_syms "
	"query_module quotactl nfsservctl getpmsg putpmsg afs_syscall tuxcall security gettid "
	"readahead setxattr lsetxattr fsetxattr getxattr lgetxattr fgetxattr listxattr llistxattr "
	"flistxattr removexattr lremovexattr fremovexattr tkill time futex sched_setaffinity "
	"sched_getaffinity set_thread_area io_setup io_destroy io_getevents io_submit io_cancel "
	"get_thread_area lookup_dcookie epoll_create epoll_ctl_old epoll_wait_old "
	"remap_file_pages getdents64 set_tid_address restart_syscall semtimedop fadvise64 "
	"timer_create timer_settime timer_gettime timer_getoverrun timer_delete clock_settime "
	"clock_gettime clock_getres clock_nanosleep exit_group epoll_wait epoll_ctl tgkill utimes "
	"vserver mbind set_mempolicy get_mempolicy mq_open mq_unlink mq_timedsend mq_timedreceive "
	"mq_notify mq_getsetattr kexec_load waitid add_key request_key keyctl ioprio_set "
	"ioprio_get inotify_init inotify_add_watch inotify_rm_watch migrate_pages openat mkdirat "
	"mknodat fchownat futimesat newfstatat unlinkat renameat linkat symlinkat readlinkat "
	"fchmodat faccessat pselect6 ppoll unshare set_robust_list get_robust_list splice tee "
	"sync_file_range vmsplice move_pages utimensat epoll_pwait signalfd timerfd_create "
	"eventfd fallocate timerfd_settime timerfd_gettime accept4 signalfd4 eventfd2 "
	"epoll_create1 dup3 pipe2 inotify_init1 preadv pwritev rt_tgsigqueueinfo perf_event_open "
	"recvmmsg fanotify_init fanotify_mark prlimit64 name_to_handle_at open_by_handle_at "
	"clock_adjtime syncfs sendmmsg setns getcpu process_vm_readv process_vm_writev kcmp "
	"finit_module sched_setattr sched_getattr renameat2 seccomp getrandom memfd_create "
	"kexec_file_load bpf execveat userfaultfd membarrier mlock2 copy_file_range preadv2 "
	"pwritev2 pkey_mprotect pkey_alloc pkey_free statx io_pgetevents rseq - - - - - - - - - - "
	"- - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - "
	"- - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - pidfd_send_signal "
	"io_uring_setup io_uring_enter io_uring_register open_tree move_mount fsopen fsconfig "
	"fsmount fspick pidfd_open clone3 close_range openat2 pidfd_getfd faccessat2 "
	"process_madvise epoll_pwait2 mount_setattr quotactl_fd landlock_create_ruleset "
	"landlock_add_rule landlock_restrict_self memfd_secret process_mrelease futex_waitv "
	"set_mempolicy_home_node cachestat fchmodat2 map_shadow_stack futex_wake futex_wait "
	"futex_requeue ";

static bool is_prefix(u8 byte)
{
	return byte && strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", byte);
}

/* The base of gs is the CPU's offset. Without that prefix, the operand is what is added to it. */
static void amend_per_cpu(struct instruction *instruction, const u8 *bytes)
{
	u8 plain[ZYDIS_MAX_INSTRUCTION_LENGTH];
	struct instruction without;
	bool has_gs = false;

	memcpy(plain, bytes, instruction->length);
	for (size_t i = 0; i < instruction->length && is_prefix(plain[i]); i++) {
		has_gs |= plain[i] == PREFIX_GS;
		plain[i] = plain[i] == PREFIX_GS ? PREFIX_DS : plain[i];
	}
	instruction->memory[0].is_thread_local =
		has_gs && x86_decode(plain, instruction->length, instruction->address, &without) &&
		!without.memory[0].opaque;
}

/* The kernel pads with int3 too, but never where the instruction above runs on into it. */
static bool amend(struct instruction *instruction, const u8 *bytes, bool follows_on)
{
	if (instruction->nr_accesses == 1 && instruction->memory[0].opaque)
		amend_per_cpu(instruction, bytes);
	return !follows_on || bytes[0] != OPCODE_INT3;
}

const struct kernel_abi x86_64_kernel = {
	.call_register = X86_RAX,
	.call_names = call_names,
	.page_array = "vmemmap_base",
	.direct_map = "page_offset_base",
	.amend = amend,
};
