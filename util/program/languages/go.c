/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Go, as its own compiler describes it. */
#include <dwarf.h>

#include "util/program/languages/language.h"

/* The name of a type starts with its package's path. */
static const struct type_rule types[] = {
	{ "sync.Mutex", ROLE_LOCK, PURPOSE_LOCK },
	{ "internal/sync.Mutex", ROLE_LOCK, PURPOSE_LOCK },
	{ "sync.RWMutex", ROLE_LOCK, PURPOSE_READ_WRITE_LOCK },
	{ "sync.WaitGroup", ROLE_LOCK, PURPOSE_MEETING },
	{ "sync.Cond", ROLE_LOCK, PURPOSE_MEETING },
	{ "runtime.mutex", ROLE_LOCK, PURPOSE_LOCK },
	{ "runtime.hchan", ROLE_LIBRARY, PURPOSE_MEETING },
	{ "hchan<*", ROLE_LIBRARY, PURPOSE_MEETING },
	{ "runtime.mheap", ROLE_FOREIGN, PURPOSE_ALLOCATOR },
	{ "runtime.mcentral", ROLE_FOREIGN, PURPOSE_ALLOCATOR },
	{ "runtime.mspan", ROLE_FOREIGN, PURPOSE_ALLOCATOR },
	{ "math/rand*.*Source", ROLE_FOREIGN, PURPOSE_SEED },
	{ "math/rand/v2.PCG", ROLE_FOREIGN, PURPOSE_SEED },
	{ "sync/atomic.*", ROLE_ATOMIC, PURPOSE_DATA },
	{ "runtime/internal/atomic.*", ROLE_ATOMIC, PURPOSE_DATA },
	{ "internal/runtime/atomic.*", ROLE_ATOMIC, PURPOSE_DATA },
	{ "[]*", ROLE_LIBRARY, PURPOSE_DATA },
	{ "string", ROLE_LIBRARY, PURPOSE_DATA },
	{ "sync.*", ROLE_LIBRARY, PURPOSE_DATA },
	{ "runtime.*", ROLE_FOREIGN, PURPOSE_DATA },
	{ "internal/*", ROLE_FOREIGN, PURPOSE_DATA },
	{ "bufio.*", ROLE_FOREIGN, PURPOSE_DATA },
	{ "bytes.*", ROLE_FOREIGN, PURPOSE_DATA },
	{ "container/*", ROLE_FOREIGN, PURPOSE_DATA },
	{ "context.*", ROLE_FOREIGN, PURPOSE_DATA },
	{ "database/sql.*", ROLE_FOREIGN, PURPOSE_DATA },
	{ "expvar.*", ROLE_FOREIGN, PURPOSE_DATA },
	{ "log.*", ROLE_FOREIGN, PURPOSE_DATA },
	{ "math/*", ROLE_FOREIGN, PURPOSE_DATA },
	{ "net.*", ROLE_FOREIGN, PURPOSE_DATA },
	{ "net/*", ROLE_FOREIGN, PURPOSE_DATA },
	{ "os.*", ROLE_FOREIGN, PURPOSE_DATA },
	{ "strings.*", ROLE_FOREIGN, PURPOSE_DATA },
	{ "time.*", ROLE_FOREIGN, PURPOSE_DATA },
	{ 0 },
};

/*
 * The functions of a package tell its files. They are in the unit of its name, but for generic
 * ones, which are in the unit that uses them.
 */
static const char *package_folder(Dwarf_Die *unit, const char *name)
{
	g_autofree char *package = g_strndup(name, strcspn(name, "["));
	char *dot = strchr(strrchr(package, '/') ?: package, '.');

	if (!dot)
		return NULL;
	*dot = '\0';
	if (g_strcmp0(dwarf_diename(unit), package) && !strchr(name, '['))
		return NULL;
	for_each_child(child, unit) {
		const char *function = dwarf_diename(&child) ?: "";
		struct source_line place = { 0 };

		if (g_str_has_prefix(function, package) && function[dot - package] == '.')
			place = die_declared(&child);
		if (place.path && g_str_has_suffix(place.path, ".go"))
			return intern_take(g_strndup(place.path, place.file - place.path));
	}
	return NULL;
}

const struct language language_go = {
	.name = "Go",
	.dwarf_codes = (const int[]){ DW_LANG_Go, 0 },
	.suffixes = LIST("*.go"),
	.signature = { ".go.buildinfo", "Go buildinf" },
	.types = types,
	.waits = (const struct wait_rule[]){ { "runtime.futex*", .kind = WAIT_PARKED }, { 0 } },
	.library_sources = LIST("*/src/runtime/*.go", "*/src/runtime/*.s", "*/src/sync/*.go",
				"*/src/internal/runtime/*.go", "*/src/internal/sync/*.go",
				"*/pkg/mod/*", "/usr/local/go/*", "/usr/share/go*"),
	.functions[FUNCTION_LOCKS] = LIST("sync.(*Mutex).*", "internal/sync.(*Mutex).*",
					  "runtime.lock2", "runtime.unlock2"),
	.functions[FUNCTION_NEVER_RETURNS] =
		LIST("runtime.gopanic", "runtime.throw", "runtime.panic*"),
	.functions[FUNCTION_KEEPS_REGISTERS] = LIST("runtime.gcWriteBarrier*", "gcWriteBarrier*"),
	.functions[FUNCTION_DRAWS] = LIST("math/rand.*", "math/rand/v2.*"),
	.own_convention = true,
	.content_members = LIST("array"),
	.array_containers = LIST("[]*"),
	.package_folder = package_folder,
};
