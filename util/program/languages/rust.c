/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Rust, with its standard library and the usual crates for locks. */
#include <dwarf.h>

#include "util/program/languages/language.h"

/* A Mutex<T> holds the user's T, so it is no sealed lock. The modules move between releases. */
static const struct type_rule types[] = {
	{ "core::sync::atomic::Atomic*", ROLE_ATOMIC, PURPOSE_DATA },
	{ "std::sync::mutex::Mutex<*", ROLE_LIBRARY, PURPOSE_LOCK },
	{ "std::sync::poison::mutex::Mutex<*", ROLE_LIBRARY, PURPOSE_LOCK },
	{ "lock_api::mutex::Mutex<*", ROLE_LIBRARY, PURPOSE_LOCK },
	{ "std::sync::rwlock::RwLock<*", ROLE_LIBRARY, PURPOSE_READ_WRITE_LOCK },
	{ "std::sync::poison::rwlock::RwLock<*", ROLE_LIBRARY, PURPOSE_READ_WRITE_LOCK },
	{ "lock_api::rwlock::RwLock<*", ROLE_LIBRARY, PURPOSE_READ_WRITE_LOCK },
	{ "std::sys*::Mutex", ROLE_LOCK, PURPOSE_LOCK },
	{ "std::sys*::RwLock", ROLE_LOCK, PURPOSE_READ_WRITE_LOCK },
	{ "parking_lot::raw_mutex::RawMutex", ROLE_LOCK, PURPOSE_LOCK },
	{ "parking_lot::raw_rwlock::RawRwLock", ROLE_LOCK, PURPOSE_READ_WRITE_LOCK },
	{ "std::*::Condvar", ROLE_LOCK, PURPOSE_MEETING },
	{ "std::sync::barrier::Barrier", ROLE_LOCK, PURPOSE_MEETING },
	{ "std::sync::mpmc::*", ROLE_LIBRARY, PURPOSE_MEETING },
	{ "std::sync::mpsc::*", ROLE_LIBRARY, PURPOSE_MEETING },
	{ "rand*::*Rng*", ROLE_LIBRARY, PURPOSE_SEED },
	{ "core::*", ROLE_LIBRARY, PURPOSE_DATA },
	{ "alloc::*", ROLE_LIBRARY, PURPOSE_DATA },
	{ "std::*", ROLE_LIBRARY, PURPOSE_DATA },
	{ "(*)", ROLE_FOREIGN, PURPOSE_DATA },
	{ "&[*]", ROLE_LIBRARY, PURPOSE_DATA },
	{ "&mut [*]", ROLE_LIBRARY, PURPOSE_DATA },
	{ 0 },
};

/* A unit is called "src/main.rs/@/crate.hash", after the root of its crate. */
static const char *package_folder(Dwarf_Die *unit, const char *name)
{
	const char *path = source_line_in(unit, dwarf_diename(unit), 0).path;
	const char *mark = path ? strstr(path, "/@/") : NULL;
	size_t length = strcspn(name, ":");
	g_autofree char *root = mark ? g_strndup(path, mark - path) : NULL;
	g_autofree char *folder = root ? g_path_get_dirname(root) : NULL;
	bool is_its_crate = mark && !strncmp(mark + 3, name, length) && mark[3 + length] == '.';

	/*
	 * The units of an incremental build have only a hash, but start with their crate's names.
	 */
	if (mark && !strchr(mark, '.')) {
		g_autofree char *crate = g_strndup(name, length);

		for_each_child(child, unit)
			is_its_crate |= !g_strcmp0(dwarf_diename(&child), crate) &&
					!is_library_source(path);
	}
	return is_its_crate ? intern_take(g_strconcat(folder, "/", NULL)) : NULL;
}

/* Writers sleep on the second word of a RwLock. */
static const struct wait_rule waits[] = {
	{ "*std::sys*::Mutex*::lock*", .kind = WAIT_MUTEX },
	{ "*std::sys*::RwLock*::write*", WAIT_READ_WRITE_LOCK, .word_offset = 4 },
	{ "*std::sys*::RwLock*::read*", .kind = WAIT_READ_WRITE_LOCK },
	{ "*std::*::Condvar*::wait*", .kind = WAIT_CONDITION },
	{ "*std::*thread*::park*", .kind = WAIT_CONDITION },
	{ "*std::sync::mpmc::*", .kind = WAIT_CONDITION },
	{ "*std::sys*::Thread*::join", .kind = WAIT_IDLE },
	{ 0 },
};

const struct language language_rust = {
	.name = "Rust",
	.dwarf_codes = (const int[]){ DW_LANG_Rust, 0 },
	.suffixes = LIST("*.rs"),
	/* The runtime names itself in its panics. Only newer compilers sign .comment. */
	.signature = { ".rodata", "library/std/src/rt.rs" },
	.types = types,
	.waits = waits,
	.library_sources = LIST("*/rustc/*", "*/library/core/src/*", "*/library/alloc/src/*",
				"*/library/std/src/*", "/rust/deps/*", "*/.cargo/registry/*",
				"*/.cargo/git/*"),
	.functions[FUNCTION_LOCKS] =
		LIST("*std::sys*::Mutex*::*lock*", "*std::sys*::Mutex*::spin",
		     "*std::sys*::RwLock*::*_contended", "*parking_lot::raw_*"),
	.functions[FUNCTION_UNLOCKS] = LIST("*drop_in_place<std::sync::*Guard<*"),
	.functions[FUNCTION_WAITS_FOR_INLINED_LOCK] = LIST("*std::sys*_contended"),
	.functions[FUNCTION_OF_LIBRARY] =
		LIST("std::sync::*", "<std::sync::*", "std::sys*::futex*"),
	.functions[FUNCTION_FREES] = LIST("*__rust_dealloc", "*drop_in_place*"),
	.content_members = LIST("data_ptr"),
	.count_members = LIST("strong", "weak"),
	.array_containers = LIST("&[*]", "&mut [*]"),
	.content_methods = LIST("get"),
	.closure_types = LIST("*{closure_env#*"),
	.package_folder = package_folder,
};
