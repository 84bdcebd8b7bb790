/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What `record --alloc` preloads. Each function notes its block, and leaves all else to the one
 * that the program would have called without us. None takes a short cut to another: a program may
 * have replaced any of them.
 */
#include <dlfcn.h>
#include <link.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/record/alloc/shadow.h"

#pragma weak dladdr1 /* musl lacks it */

#define EXPORTED __attribute__((visibility("default")))
#define SELDOM __attribute__((noinline, cold))
#define RARELY(condition) __builtin_expect(!!(condition), 0)
#define CALLER __builtin_return_address(0)

__attribute__((visibility("protected"))) struct shadow_entry perf_c2c_shadow[SHADOW_ENTRIES];

static void *first_malloc(size_t size);
static void first_free(void *block);

/*
 * The functions that ours stand in for. An allocator's fast path is some sixty instructions, so
 * each one counts: malloc() and free() start out with a function that looks them up, and need no
 * test.
 */
static struct {
	__typeof__(malloc) *malloc;
	__typeof__(free) *free;
	__typeof__(calloc) *calloc;
	__typeof__(realloc) *realloc;
	__typeof__(aligned_alloc) *aligned_alloc;
	__typeof__(memalign) *memalign;
	__typeof__(posix_memalign) *posix_memalign;
} next = { .malloc = first_malloc, .free = first_free };

/* Before glibc 2.34, dlsym() itself calls calloc(), and can do without. */
static __thread bool is_looking_up __attribute__((tls_model("initial-exec")));

/* All at the first call: a later one may come from within dlerror(), which dlsym() would upset. */
static SELDOM void look_up_allocator(void)
{
	is_looking_up = true;
	next.malloc = dlsym(RTLD_NEXT, "malloc");
	next.free = dlsym(RTLD_NEXT, "free");
	next.calloc = dlsym(RTLD_NEXT, "calloc");
	next.realloc = dlsym(RTLD_NEXT, "realloc");
	next.aligned_alloc = dlsym(RTLD_NEXT, "aligned_alloc");
	next.memalign = dlsym(RTLD_NEXT, "memalign");
	next.posix_memalign = dlsym(RTLD_NEXT, "posix_memalign");
	is_looking_up = false;
}

#define NEXT(name) (RARELY(!next.name) ? (look_up_allocator(), next.name) : next.name)

static void *first_malloc(size_t size)
{
	look_up_allocator();
	return next.malloc(size);
}

static void first_free(void *block)
{
	if (!block)
		return;
	look_up_allocator();
	next.free(block);
}

static inline void *note_in(unsigned int level, void *block, size_t size, void *caller)
{
	uint64_t address = (uint64_t)block;

	*shadow_entry_of(perf_c2c_shadow, address, level) =
		(struct shadow_entry){ address | size >> 16 << SHADOW_ADDRESS_BITS,
				       (uint64_t)caller | size << SHADOW_ADDRESS_BITS };
	return block;
}

static void *note(void *block, size_t size, void *caller)
{
	unsigned int level = 0;

	if (!block || size > UINT32_MAX)
		return block;
	while (size >> shadow_shift(level + 1))
		level++;
	return note_in(level, block, size, caller);
}

static SELDOM void forget_large(void *block)
{
	for (unsigned int level = 1; block && level < SHADOW_LEVELS; level++) {
		struct shadow_entry *entry =
			shadow_entry_of(perf_c2c_shadow, (uint64_t)block, level);

		if ((entry->block & SHADOW_ADDRESS_MASK) == (uint64_t)block)
			entry->block = 0;
	}
}

static inline bool forget_small(void *block)
{
	struct shadow_entry *entry = shadow_entry_of(perf_c2c_shadow, (uint64_t)block, 0);

	if (RARELY(entry->block != (uint64_t)block))
		return false;
	entry->block = 0;
	return true;
}

static inline void forget(void *block)
{
	if (!forget_small(block))
		forget_large(block);
}

static SELDOM void *malloc_large(size_t size, void *caller)
{
	return note(next.malloc(size), size, caller);
}

EXPORTED void *malloc(size_t size)
{
	void *block;

	if (RARELY(size >> shadow_shift(1)))
		return malloc_large(size, CALLER);
	block = next.malloc(size);
	return note_in(0, block, size, CALLER);
}

static SELDOM void free_large(void *block)
{
	forget_large(block);
	next.free(block);
}

EXPORTED void free(void *ptr)
{
	if (forget_small(ptr))
		next.free(ptr);
	else
		free_large(ptr);
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
	return is_looking_up ? NULL : note(NEXT(calloc)(nmemb, size), nmemb * size, CALLER);
}

EXPORTED void *realloc(void *ptr, size_t size)
{
	forget(ptr);
	return note(NEXT(realloc)(ptr, size), size, CALLER);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
	return note(NEXT(aligned_alloc)(alignment, size), size, CALLER);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
	return note(NEXT(memalign)(alignment, size), size, CALLER);
}

EXPORTED int posix_memalign(void **memptr, size_t alignment, size_t size)
{
	int error = NEXT(posix_memalign)(memptr, alignment, size);

	if (!error)
		note(*memptr, size, CALLER);
	return error;
}

/* C++'s operators, by their mangled names. What else they take is at most two more words. */
#define FOR_EACH_OPERATOR(NEW, DELETE) \
	NEW(_Znwm)                     \
	NEW(_Znam)                     \
	NEW(_ZnwmRKSt9nothrow_t)       \
	NEW(_ZnamRKSt9nothrow_t)       \
	NEW(_ZnwmSt11align_val_t)      \
	NEW(_ZnamSt11align_val_t)      \
	DELETE(_ZdlPv)                 \
	DELETE(_ZdaPv)                 \
	DELETE(_ZdlPvm)                \
	DELETE(_ZdaPvm)                \
	DELETE(_ZdlPvSt11align_val_t)  \
	DELETE(_ZdaPvSt11align_val_t)  \
	DELETE(_ZdlPvmSt11align_val_t) \
	DELETE(_ZdaPvmSt11align_val_t)

/*
 * If no library that all can see has the operator, then it is that of the library which @caller is
 * in, or of one that this needs. withdraw_operators() makes that case rare.
 */
static SELDOM void *look_up_operator(const char *name, void *caller)
{
	void *function = dlsym(RTLD_NEXT, name);
	Dl_info object;

	if (!function && dladdr(caller, &object))
		function = dlsym(dlopen(object.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
	return function;
}

#define NEXT_OPERATOR(name)                                      \
	({                                                       \
		static __typeof__(name) *known;                  \
		if (RARELY(!known))                              \
			known = look_up_operator(#name, CALLER); \
		known;                                           \
	})

#define OPERATOR_NEW(name)                                                           \
	EXPORTED void *name(size_t size, size_t second, size_t third);               \
	EXPORTED void *name(size_t size, size_t second, size_t third)                \
	{                                                                            \
		return note(NEXT_OPERATOR(name)(size, second, third), size, CALLER); \
	}

#define OPERATOR_DELETE(name)                                         \
	EXPORTED void name(void *block, size_t second, size_t third); \
	EXPORTED void name(void *block, size_t second, size_t third)  \
	{                                                             \
		forget(block);                                        \
		NEXT_OPERATOR(name)(block, second, third);            \
	}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
FOR_EACH_OPERATOR(OPERATOR_NEW, OPERATOR_DELETE)
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/*
 * An operator that we do not have tells whether there are any. A dlsym() that fails would tell too,
 * but it allocates, and so would move the program's blocks to other cache lines.
 */
extern void nothrow_delete(void) __asm__("_ZdlPvRKSt9nothrow_t") __attribute__((weak));

/* The dynamic linker passes over a symbol whose value is 0. */
static void withdraw_unless_known(const char *name, void *function)
{
	size_t page_size = (size_t)getpagesize();
	ElfW(Sym) *symbol = NULL;
	Dl_info object;
	char *page;

	if (nothrow_delete && dlsym(RTLD_NEXT, name))
		return;
	dlerror(); /* or the program would get our error */
	if (!dladdr1 || !dladdr1(function, &object, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
		return;
	page = (char *)&symbol->st_value - (uintptr_t)&symbol->st_value % page_size;
	if (mprotect(page, page_size, PROT_READ | PROT_WRITE))
		return;
	symbol->st_value = 0;
	mprotect(page, page_size, PROT_READ);
}

/*
 * A program without C++ may load plugins that each bring their own operators, as Python does. Ours
 * would take the place of them all, so they step aside.
 */
static __attribute__((constructor)) void withdraw_operators(void)
{
#define WITHDRAW(name) withdraw_unless_known(#name, (void *)(name));
	FOR_EACH_OPERATOR(WITHDRAW, WITHDRAW)
}
