/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/types/roles.h"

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

bool method_returns_contents(const char *name)
{
	static const char *const names[] = { "operator[]", "operator*", "at", "data", "get", NULL };

	return name && g_strv_contains(names, name);
}

#define LOCK(type_name, bytes, use)                                                           \
	{                                                                                     \
		.kind = TYPE_SCALAR, .role = ROLE_LOCK, .name = (type_name), .size = (bytes), \
		.alignment = 4, .purpose = (use)                                              \
	}

const struct type *lock_of_function(const char *name)
{
	static const struct {
		const char *prefix;
		struct type type;
	} locks[] = {
		{ "pthread_mutex_", LOCK("pthread_mutex_t", 40, PURPOSE_LOCK) },
		{ "pthread_rwlock_", LOCK("pthread_rwlock_t", 56, PURPOSE_READ_WRITE_LOCK) },
		{ "pthread_spin_", LOCK("pthread_spinlock_t", 4, PURPOSE_LOCK) },
		{ "pthread_cond_", LOCK("pthread_cond_t", 48, PURPOSE_MEETING) },
		{ "pthread_barrier_", LOCK("pthread_barrier_t", 32, PURPOSE_MEETING) },
		{ "sem_post", LOCK("sem_t", 32, PURPOSE_LOCK) },
		{ "sem_wait", LOCK("sem_t", 32, PURPOSE_LOCK) },
		{ "sem_trywait", LOCK("sem_t", 32, PURPOSE_LOCK) },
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

/* A stub in the PLT has the name of its function, and more. */
static bool is_one_of(const char *const *names, const char *name)
{
	size_t length = strcspn(name, "@(");

	for (; *names; names++)
		if (strlen(*names) == length && !strncmp(*names, name, length))
			return true;
	return false;
}

bool function_never_returns(const char *name)
{
	static const char *const names[] = {
		"pthread_exit",
		"thrd_exit",
		"exit",
		"_exit",
		"_Exit",
		"quick_exit",
		"abort",
		"err",
		"errx",
		"longjmp",
		"siglongjmp",
		"__longjmp_chk",
		"__assert_fail",
		"__stack_chk_fail",
		"__cxa_throw",
		"__cxa_rethrow",
		"__cxa_throw_bad_array_new_length",
		"_Unwind_Resume",
		"std::terminate",
		"runtime.gopanic",
		"runtime.throw",
		"_gfortran_runtime_error",
		"_gfortran_runtime_error_at",
		"_gfortran_os_error_at",
		"_gfortran_stop_string",
		"_gfortran_stop_numeric",
		NULL,
	};

	return is_one_of(names, name) || g_str_has_prefix(name, "std::__throw_") ||
	       g_str_has_prefix(name, "runtime.panic");
}

bool function_allocates(const char *name)
{
	static const char *const names[] = { "malloc", "calloc", "operator new", "operator new[]",
					     NULL };

	return is_one_of(names, name);
}
