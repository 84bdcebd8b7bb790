/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a recording needs to name the running kernel's functions. */
#pragma once

#include "util/perfdata/encode.h"
#include "util/program/symbols/dsos.h"

/* Their size is 0 if they are unknown. */
struct build_id kernel_build_id(void);
struct build_id kernel_vdso_build_id(void);

/* Calls @visit for the map of the kernel, and for that of each module. */
void kernel_visit_maps(void (*visit)(void *context, struct map_record *map), void *context);

/* Adds the vdso to perf's cache, and @with_symbols /proc/kallsyms. */
bool kernel_cache(bool with_symbols, GError **error);
