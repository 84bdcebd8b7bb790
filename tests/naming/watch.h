/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Runs code with one cache line watched, to learn which instructions really touch it. The program
 * writes those accesses to `script`, for the generator, and the name that each case must get to
 * `expected`. For x86-64 and arm64.
 */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* A call to it is made as written: it is not inlined, and nothing is known of its arguments. */
#ifdef __clang__
#define OPAQUE __attribute__((noinline, weak))
#else
#define OPAQUE __attribute__((noipa, weak))
#endif
#define INLINE static inline __attribute__((always_inline))
#define BARRIER() __asm__ volatile("" ::: "memory")
#ifdef __x86_64__
#define ALL_REGISTERS                                                                            \
	"rbx", "r12", "r13", "r14", "r15", "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", \
		"r11"
#else
#define NINE(prefix)                                                                        \
	prefix "0", prefix "1", prefix "2", prefix "3", prefix "4", prefix "5", prefix "6", \
		prefix "7", prefix "8"
#define ALL_REGISTERS NINE("x"), "x9", NINE("x1"), "x19", NINE("x2"), "x30"
#endif

void watch_open(void);
void watch_close(void);
void watch_start(int number, const char *name, const volatile void *start, unsigned long size,
		 int with_callers);
void watch_stop(void);

/* Every access that @code makes to @field must get @name, and there must be one. */
#define CASE(name, field, code) \
	(watch_start(__LINE__, name, &(field), sizeof(field), 0), (void)(code), watch_stop())
#define CASE_WITH_CALLERS(name, field, code) \
	(watch_start(__LINE__, name, &(field), sizeof(field), 1), (void)(code), watch_stop())

#ifdef __cplusplus
}
#endif
