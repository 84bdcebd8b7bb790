/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/kernel/remedies.h"

#include "util/advice/c/c.h"
#include "util/advice/language.h"

const struct language_advice kernel_advice = {
	.aligns_types = true,
	.aligns_blocks = true,
	.editor = &c_editor,
	.remedies = {
		.pad_type = "end the struct with ____cacheline_aligned_in_smp, and give its slab cache SLAB_HWCACHE_ALIGN",
		.pad_value = "put ____cacheline_aligned_in_smp after a member or __cacheline_aligned_in_smp after a global, or use per-CPU data",
		.start_line = "put ____cacheline_aligned_in_smp after the declaration",
		.align_block = "use a slab cache with SLAB_HWCACHE_ALIGN",
		.own_copy = "a percpu_counter, or this_cpu_add()",
		.borrow = "read it under rcu_read_lock(), or count in a percpu_ref",
		.wait = "sleep in wait_event()",
		.own_list = "a per-CPU list",
		.own_generator = "a per-CPU struct rnd_state",
		.allocate = "keep a per-CPU cache of objects",
	},
};

const char *kernel_remedy_for(const char *name)
{
	/*
	 * The first that matches decides. Only functions that serve one kind of object are listed.
	 */
	const struct library_remedy from_outside[] = {
		{ LIST("struct file.*", "slab(filp,*", "fget*", "fdget*", "fput", "fput_many"),
		  "Threads that share a file descriptor all write to its open file. Give each thread a descriptor of its own, by open() and not dup(). For a socket, let each bind one with SO_REUSEPORT." },
		{ LIST("struct files_struct.*", "alloc_fd"),
		  "Each open(), accept() and close() locks the process's table of descriptors. Keep descriptors open for longer, or use processes in place of threads." },
		{ LIST("struct mm_struct.*", "slab(mm_struct,*", "struct vm_area_struct.*",
		       "struct vma_lock.*"),
		  "Threads share one address space, which mmap(), munmap(), mprotect() and page faults lock. Make fewer such calls: keep memory and reuse it, raise malloc's M_MMAP_THRESHOLD and M_TRIM_THRESHOLD, or use processes in place of threads." },
		{ LIST("struct dentry.*", "slab(dentry,*", "struct lockref*", "lockref_*", "dput"),
		  "Each lookup of a path counts a reference to its entry. Keep busy files open and use fstat(), or let threads work on different paths." },
		{ LIST("struct inode.*", "*.vfs_inode.*", "struct address_space.*",
		       "struct folio.*", "filemap_get_read_batch"),
		  "Threads that use one file share its lock and its pages. Read or write more with each call, map the file, or give each thread a file of its own." },
		{ LIST("struct sock.*", "struct tcp_sock.*", "struct udp_sock.*", "struct inet_*",
		       "struct unix_sock.*", "struct sk_buff_head.*", "lock_sock*", "release_sock"),
		  "Threads meet on one socket. Let each bind its own with SO_REUSEPORT, keep a connection on one thread, or pass more with each call, as sendmmsg() does." },
		{ LIST("struct eventpoll.*", "struct epitem.*", "ep_poll*", "ep_send_events"),
		  "Threads meet on one epoll instance. Give each its own, and use EPOLLEXCLUSIVE for what they all wait for." },
		{ LIST("struct pipe_inode_info.*", "struct eventfd_ctx.*", "*pipe_read",
		       "*pipe_write", "eventfd_read", "eventfd_write"),
		  "Threads meet on one pipe or eventfd. Pass more with each call, or give each consumer its own." },
		{ LIST("struct futex_hash_bucket.*", "futex_*"),
		  "Threads sleep and wake on one futex, or on several that hash alike. Take the program's lock less often." },
		{ LIST("struct sighand_struct.*", "struct signal_struct.*"),
		  "Threads share their process's signal state. Call sigprocmask() and read the process's CPU clock less often." },
		{ LIST("struct cred.*"),
		  "Each open file and each call through overlayfs counts a reference to one set of credentials. Keep files open, or put busy ones on a plain file system." },
		{ LIST("runqueues[*", "struct rq.*"),
		  "Threads wake each other across CPUs. Hand over more work at a time, or keep threads that talk on one CPU." },
		{ LIST("struct zone.*", "struct lruvec.*", "struct page_counter.*"),
		  "Pages are taken and freed all the time. Keep memory and reuse it, or use huge pages." },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(from_outside); i++) {
		if (matches_any(from_outside[i].names, name + strspn(name, "_")))
			return from_outside[i].advice;
	}
	return NULL;
}
