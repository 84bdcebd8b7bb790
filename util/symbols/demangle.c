/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/symbols/demangle.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

static char *demangle_with(const char *name, int options)
{
	/* Rust first: its older scheme is also valid C++. */
	char *plain = rust_demangle(name, DMGL_NO_OPTS);

	if (!plain)
		plain = cplus_demangle_v3(name, options);
	return plain ? plain : g_strdup(name);
}

char *demangle(const char *name)
{
	return demangle_with(name, DMGL_PARAMS);
}

char *demangle_brief(const char *name)
{
	g_autofree char *unversioned = g_strndup(name, strcspn(name, "@"));

	return demangle_with(*unversioned ? unversioned : name, DMGL_NO_OPTS);
}
