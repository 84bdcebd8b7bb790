/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/symbols/types/roles.h"

/* The first pattern that matches decides. */
static const struct {
	const char *pattern;
	enum type_role role;
} roles[] = {
	{ "pthread_mutex_t", ROLE_LOCK },
	{ "pthread_rwlock_t", ROLE_LOCK },
	{ "pthread_spinlock_t", ROLE_LOCK },
	{ "pthread_cond_t", ROLE_LOCK },
	{ "pthread_barrier_t", ROLE_LOCK },
	{ "sem_t", ROLE_LOCK },
	{ "mtx_t", ROLE_LOCK },
	{ "cnd_t", ROLE_LOCK },
	{ "__libc_lock_t", ROLE_LOCK },
	{ "_IO_lock_t", ROLE_LOCK },
	{ "omp_lock_t", ROLE_LOCK },
	{ "omp_nest_lock_t", ROLE_LOCK },

	{ "spinlock_t", ROLE_LOCK },
	{ "raw_spinlock_t", ROLE_LOCK },
	{ "raw_spinlock", ROLE_LOCK },
	{ "qspinlock", ROLE_LOCK },
	{ "qrwlock", ROLE_LOCK },
	{ "rwlock_t", ROLE_LOCK },
	{ "seqlock_t", ROLE_LOCK },
	{ "mutex", ROLE_LOCK },
	{ "rt_mutex", ROLE_LOCK },
	{ "semaphore", ROLE_LOCK },
	{ "rw_semaphore", ROLE_LOCK },
	{ "atomic_t", ROLE_ATOMIC },
	{ "atomic64_t", ROLE_ATOMIC },
	{ "refcount_t", ROLE_ATOMIC },

	{ "atomic_flag", ROLE_ATOMIC },
	{ "std::atomic<*>", ROLE_ATOMIC },
	{ "std::atomic_flag", ROLE_ATOMIC },
	{ "std::__atomic_base<*>", ROLE_ATOMIC },
	{ "std::__atomic_float<*>", ROLE_ATOMIC },
	{ "std::__cxx_atomic_base_impl<*>", ROLE_ATOMIC },
	{ "std::array<*>", ROLE_ARRAY },
	{ "std::pair<*>", ROLE_PLAIN },
	{ "std::*mutex", ROLE_LOCK },
	{ "std::__mutex_base", ROLE_LOCK },
	{ "std::condition_variable*", ROLE_LOCK },
	{ "std::counting_semaphore<*>", ROLE_LOCK },
	{ "std::barrier<*>", ROLE_LOCK },
	{ "std::latch", ROLE_LOCK },
	{ "std::*", ROLE_LIBRARY },
	{ "__gnu_cxx::*", ROLE_LIBRARY },
};

/* @pattern has at most one star, which stands for any text. */
static bool matches(const char *pattern, const char *name)
{
	const char *star = strchr(pattern, '*');

	if (!star)
		return !strcmp(pattern, name);
	return !strncmp(pattern, name, star - pattern) &&
	       g_str_has_suffix(name + (star - pattern), star + 1);
}

enum type_role role_of_name(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
		if (matches(roles[i].pattern, name))
			return roles[i].role;
	return ROLE_PLAIN;
}

enum type_role role_of_rust_name(const char *name)
{
	if (matches("core::sync::atomic::Atomic*", name))
		return ROLE_ATOMIC;
	if (matches("core::*", name) || matches("alloc::*", name) || matches("std::*", name))
		return ROLE_LIBRARY;
	return ROLE_PLAIN;
}

bool is_rust_library_file(const char *path)
{
	return path && (strstr(path, "/library/core/src/") || strstr(path, "/library/alloc/src/") ||
			strstr(path, "/library/std/src/"));
}

bool is_rust_closure(const char *name)
{
	return strstr(name, "{closure_env#");
}

/* gcc puts underscores before the name, and rustc a mark if it is borrowed. */
const char *name_of_capture(const char *member)
{
	return member +
	       (g_str_has_prefix(member, "_ref__") ? strlen("_ref__") : strspn(member, "_"));
}

bool member_points_to_contents(const char *name)
{
	static const char *const names[] = {
		"_M_start", "_M_head_impl", "_M_ptr", "_M_current", "_M_data", /* libstdc++ */
		"__begin_", "__ptr_",	    NULL,			       /* libc++ */
	};

	return name && g_strv_contains(names, name);
}

bool container_is_array(const char *name)
{
	return name && (g_str_has_prefix(name, "std::vector<") ||
			(g_str_has_prefix(name, "std::unique_ptr<") && strstr(name, "[],")));
}

bool method_returns_contents(const char *name)
{
	static const char *const names[] = { "operator[]", "operator*", "at", "data", "get", NULL };

	return name && g_strv_contains(names, name);
}

#define LOCK(type_name, bytes)                                                                \
	{                                                                                     \
		.kind = TYPE_SCALAR, .role = ROLE_LOCK, .name = (type_name), .size = (bytes), \
		.alignment = 4                                                                \
	}

const struct type *lock_of_function(const char *name)
{
	static const struct {
		const char *prefix;
		struct type type;
	} locks[] = {
		{ "pthread_mutex_", LOCK("pthread_mutex_t", 40) },
		{ "pthread_rwlock_", LOCK("pthread_rwlock_t", 56) },
		{ "pthread_spin_", LOCK("pthread_spinlock_t", 4) },
		{ "pthread_cond_", LOCK("pthread_cond_t", 48) },
		{ "pthread_barrier_", LOCK("pthread_barrier_t", 32) },
		{ "sem_post", LOCK("sem_t", 32) },
		{ "sem_wait", LOCK("sem_t", 32) },
		{ "sem_trywait", LOCK("sem_t", 32) },
	};

	/* glibc's own names for these are such as __GI___pthread_mutex_lock. */
	if (g_str_has_prefix(name, "__GI_"))
		name += strlen("__GI_");
	name += strspn(name, "_");
	for (size_t i = 0; i < G_N_ELEMENTS(locks); i++)
		if (g_str_has_prefix(name, locks[i].prefix))
			return &locks[i].type;
	return NULL;
}
