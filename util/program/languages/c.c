/* SPDX-License-Identifier: GPL-2.0-or-later */
/* C, with POSIX threads, OpenMP and the kernel. */
#include <dwarf.h>

#include "util/program/languages/language.h"

/* These are newer than elfutils 0.188's <dwarf.h>. */
#define CODE_OF_C17 0x2c
#define CODE_OF_C23 0x3e

static const struct type_rule types[] = {
	{ "pthread_mutex_t", ROLE_LOCK, PURPOSE_LOCK },
	{ "pthread_rwlock_t", ROLE_LOCK, PURPOSE_READ_WRITE_LOCK },
	{ "pthread_spinlock_t", ROLE_LOCK, PURPOSE_LOCK },
	{ "pthread_cond_t", ROLE_LOCK, PURPOSE_MEETING },
	{ "pthread_barrier_t", ROLE_LOCK, PURPOSE_MEETING },
	{ "sem_t", ROLE_LOCK, PURPOSE_LOCK },
	{ "mtx_t", ROLE_LOCK, PURPOSE_LOCK },
	{ "cnd_t", ROLE_LOCK, PURPOSE_MEETING },
	{ "__libc_lock_t", ROLE_LOCK, PURPOSE_LOCK },
	{ "_IO_lock_t", ROLE_LOCK, PURPOSE_LOCK },
	{ "omp_lock_t", ROLE_LOCK, PURPOSE_LOCK },
	{ "omp_nest_lock_t", ROLE_LOCK, PURPOSE_LOCK },
	{ "atomic_flag", ROLE_ATOMIC, PURPOSE_DATA },
	{ "malloc_chunk", ROLE_FOREIGN, PURPOSE_ALLOCATOR },
	{ "malloc_state", ROLE_FOREIGN, PURPOSE_ALLOCATOR },
	{ "tcache_entry", ROLE_FOREIGN, PURPOSE_ALLOCATOR },
	{ "tcache_perthread_struct", ROLE_FOREIGN, PURPOSE_ALLOCATOR },
	{ "random_data", ROLE_FOREIGN, PURPOSE_SEED },
	{ "drand48_data", ROLE_FOREIGN, PURPOSE_SEED },
	{ "_object", ROLE_FOREIGN, PURPOSE_DATA }, /* CPython's PyObject */

	{ "spinlock_t", ROLE_LOCK, PURPOSE_LOCK },
	{ "raw_spinlock_t", ROLE_LOCK, PURPOSE_LOCK },
	{ "raw_spinlock", ROLE_LOCK, PURPOSE_LOCK },
	{ "qspinlock", ROLE_LOCK, PURPOSE_LOCK },
	{ "qrwlock", ROLE_LOCK, PURPOSE_READ_WRITE_LOCK },
	{ "rwlock_t", ROLE_LOCK, PURPOSE_READ_WRITE_LOCK },
	{ "seqlock_t", ROLE_LOCK, PURPOSE_LOCK },
	{ "mutex", ROLE_LOCK, PURPOSE_LOCK },
	{ "rt_mutex", ROLE_LOCK, PURPOSE_LOCK },
	{ "semaphore", ROLE_LOCK, PURPOSE_LOCK },
	{ "rw_semaphore", ROLE_LOCK, PURPOSE_READ_WRITE_LOCK },
	{ "atomic_t", ROLE_ATOMIC, PURPOSE_DATA },
	{ "atomic64_t", ROLE_ATOMIC, PURPOSE_DATA },
	{ "refcount_t", ROLE_ATOMIC, PURPOSE_REFERENCE_COUNT },
	{ 0 },
};

static const struct wait_rule waits[] = {
	{ "lll_*lock_wait*", .kind = WAIT_MUTEX },
	{ "pthread_mutex_*lock*", .kind = WAIT_MUTEX },
	{ "mtx_*lock", .kind = WAIT_MUTEX },
	{ "flockfile", .kind = WAIT_MUTEX },
	{ "gomp_mutex_lock*", .kind = WAIT_MUTEX },
	{ "GOMP_critical_*start", .kind = WAIT_MUTEX },
	{ "omp_set_*lock*", .kind = WAIT_MUTEX },
	/* In glibc's, readers sleep on the third word, and writers on that or the fourth. */
	{ "pthread_rwlock_*lock*", WAIT_READ_WRITE_LOCK, .word_bits = 7, .word_offset = 8 },
	{ "sem_*wait", .kind = WAIT_SEMAPHORE },
	{ "new_sem_wait*", .kind = WAIT_SEMAPHORE },
	{ "pthread_cond_*wait*", .kind = WAIT_CONDITION },
	{ "cnd_*wait", .kind = WAIT_CONDITION },
	{ "pthread_barrier_wait*", .kind = WAIT_CONDITION },
	{ "pthread_*join*", .kind = WAIT_IDLE },
	{ "thrd_join", .kind = WAIT_IDLE },
	{ 0 },
};

const struct language language_c = {
	.name = "C",
	.dwarf_codes = (const int[]){ DW_LANG_C, DW_LANG_C89, DW_LANG_C99, DW_LANG_C11, CODE_OF_C17,
				      CODE_OF_C23, 0 },
	.suffixes = LIST("*.c"),
	.types = types,
	.waits = waits,
	.library_sources =
		LIST("/usr/include/*", "/usr/lib/*", "*include/asm*", "*include/linux/atomic*"),
	.runtime_libraries =
		LIST("libc.so*", "libc-2*", "libm.so*", "libpthread*", "ld-linux*", "libgcc_s*",
		     "libgomp*", "libomp*", "libjemalloc*", "libtcmalloc*"),
	.count_members = LIST("ob_refcnt*", "ob_ref_shared"),
	.functions = {
		[FUNCTION_LOCKS] = LIST("lll_*", "GI___lll_*", "new_sem_*", "mutex_lock*",
					"mutex_unlock*", "mutex_trylock*", "spin_lock*",
					"spin_unlock*", "spinlock_*", "gomp_mutex_*",
					"GOMP_critical_*", "omp_set_lock*", "omp_unset_lock*"),
		[FUNCTION_LOCKS_IN_KERNEL] = LIST("raw_spin_*", "raw_read_*", "raw_write_*",
						  "queued_*", "native_queued_spin*",
						  "pv_queued_spin*", "rwsem_*", "osq_*", "mutex_*",
						  "down_read*", "down_write*", "up_read", "up_write"),
		[FUNCTION_SPINS_IN_KERNEL] = LIST("*queued_spin_lock_slowpath",
						  "queued_read_lock_slowpath",
						  "queued_write_lock_slowpath", "osq_lock",
						  "mutex_lock.constprop.*", "mutex_spin_on_owner",
						  "mutex_optimistic_spin", "rwsem_spin_on_owner",
						  "rwsem_optimistic_spin", "rwsem_down_read_slowpath",
						  "rwsem_down_write_slowpath"),
		[FUNCTION_COUNTS_IN_KERNEL] = LIST("fget*", "__fget*", "fdget*", "__fdget*", "fput*", "get_file_rcu",
						   "file_ref_*", "lockref_*", "dput", "mntget",
						   "mntput*", "refcount_*", "rcuref_*", "dst_release"),
		[FUNCTION_ENABLES_INTERRUPTS] = LIST("raw_*_unlock_irq*", "finish_task_switch*"),
		[FUNCTION_UNLOCKS] = LIST("*unlock*", "*Unlock*", "*UnLock*", "GOMP_critical_*end",
					  "omp_unset_*lock*", "*lll_lock_wake*"),
		[FUNCTION_POSTS] = LIST("sem_post", "__new_sem_post"),
		[FUNCTION_WAITS_FOR_INLINED_LOCK] = LIST("*lll_*lock_wait*"),
		[FUNCTION_OF_LIBRARY] = LIST("syscall", "*_futex_*wait*", "do_futex_wait*", "_IO_*",
					     "__libc_*", "start_thread", "*clone3", "_start"),
		[FUNCTION_NEVER_RETURNS] = LIST("pthread_exit", "thrd_exit", "exit", "_exit",
						"_Exit", "quick_exit", "abort", "err", "errx",
						"longjmp", "siglongjmp", "__longjmp_chk",
						"__assert_fail", "__stack_chk_fail",
						"_Unwind_Resume"),
		[FUNCTION_ALLOCATES] = LIST("malloc", "calloc"),
		[FUNCTION_FREES] = LIST("free", "kfree", "kmem_cache_free"),
		[FUNCTION_MANAGES_HEAP] = LIST("malloc", "calloc", "realloc", "free", "cfree",
					       "__libc_malloc*", "__libc_calloc*", "__libc_free",
					       "_int_malloc", "_int_free*", "malloc_consolidate",
					       "je_*", "_rjem_*", "mi_*alloc*", "mi_free*"),
		[FUNCTION_DRAWS] = LIST("rand", "random", "__random", "random_r", "__random_r",
					"*rand48", "*rand48_r", "__drand48_iterate"),
		[FUNCTION_FILLS] = LIST("memset", "memcpy", "memmove", "__memset_chk", "__memcpy_chk", "__memmove_chk"),
	},
};
