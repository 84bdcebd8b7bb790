/* SPDX-License-Identifier: GPL-2.0-or-later */
/* C++, with libstdc++ and libc++. */
#include <dwarf.h>

#include "util/program/languages/language.h"

/* These are newer than elfutils 0.188's <dwarf.h>. */
#define CODE_OF_CXX17 0x2a
#define CODE_OF_CXX20 0x2b
#define CODE_OF_CXX23 0x3a

static const struct type_rule types[] = {
	{ "std::atomic<*>", ROLE_ATOMIC, PURPOSE_DATA },
	{ "std::atomic_flag", ROLE_ATOMIC, PURPOSE_DATA },
	{ "std::__atomic_base<*>", ROLE_ATOMIC, PURPOSE_DATA },
	{ "std::__atomic_float<*>", ROLE_ATOMIC, PURPOSE_DATA },
	{ "std::__cxx_atomic_base_impl<*>", ROLE_ATOMIC, PURPOSE_DATA },
	{ "std::array<*>", ROLE_ARRAY, PURPOSE_DATA },
	{ "std::pair<*>", ROLE_FOREIGN, PURPOSE_DATA },
	{ "std::shared_*mutex", ROLE_LOCK, PURPOSE_READ_WRITE_LOCK },
	{ "std::*mutex", ROLE_LOCK, PURPOSE_LOCK },
	{ "std::__mutex_base", ROLE_LOCK, PURPOSE_LOCK },
	{ "std::condition_variable*", ROLE_LOCK, PURPOSE_MEETING },
	{ "std::counting_semaphore<*>", ROLE_LOCK, PURPOSE_LOCK },
	{ "std::barrier<*>", ROLE_LOCK, PURPOSE_MEETING },
	{ "std::latch", ROLE_LOCK, PURPOSE_MEETING },
	{ "std::*_engine<*", ROLE_LIBRARY, PURPOSE_SEED },
	{ "std::*", ROLE_LIBRARY, PURPOSE_DATA },
	{ "__gnu_cxx::*", ROLE_LIBRARY, PURPOSE_DATA },
	{ 0 },
};

static const struct wait_rule waits[] = {
	{ "std::*condition_variable::*wait*", .kind = WAIT_CONDITION },
	{ "std::*_M_futex_wait_until*", .kind = WAIT_CONDITION }, /* a future */
	{ "std::*thread::join", .kind = WAIT_IDLE },
	{ 0 },
};

const struct language language_cxx = {
	.name = "C++",
	.dwarf_codes = (const int[]){ DW_LANG_C_plus_plus, DW_LANG_C_plus_plus_03,
				      DW_LANG_C_plus_plus_11, DW_LANG_C_plus_plus_14, CODE_OF_CXX17,
				      CODE_OF_CXX20, CODE_OF_CXX23, 0 },
	.suffixes = LIST("*.cc", "*.cpp", "*.cxx", "*.hh", "*.hpp", "*/include/c++/*"),
	.types = types,
	.waits = waits,
	.base = &language_c,
	.library_sources = LIST("*/include/c++/*"),
	.runtime_libraries = LIST("libstdc++*", "libc++*"),
	.functions = {
		[FUNCTION_UNLOCKS] = LIST("*::~*_lock", "*::~lock_guard", "*::~*Lock",
					  "*::~*LockGuard"),
		[FUNCTION_OF_LIBRARY] = LIST("std::mutex::*", "std::*_mutex*::*", "std::lock_guard<*",
					     "std::*_lock<*", "__gthread_*", "std::__glibcxx_rwlock_*",
					     "std::__detail::*_wait*"),
		[FUNCTION_NEVER_RETURNS] = LIST("__cxa_throw*", "__cxa_rethrow", "std::terminate",
						"std::__throw_*"),
		[FUNCTION_FREES] = LIST("operator delete*", "*::~*"),
		[FUNCTION_MANAGES_HEAP] = LIST("tcmalloc::*"),
		[FUNCTION_ALLOCATES] = LIST("operator new", "operator new[]"),
	},
	.content_methods = LIST("operator[]", "operator*", "at", "data", "get"),
	/* libstdc++'s, and then libc++'s. */
	.content_members = LIST("_M_start", "_M_head_impl", "_M_ptr", "_M_current", "_M_data",
				"__begin_", "__ptr_"),
	.count_members =
		LIST("_M_use_count", "_M_weak_count", "__shared_owners_", "__shared_weak_owners_"),
	.array_containers = LIST("std::vector<*", "std::unique_ptr<*[],*"),
};
