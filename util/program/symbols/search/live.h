/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recorded processes that still run. In a container they see other files and pids than we do. */
#pragma once

#include "util/program/symbols/object.h"

/* The folders "/proc/PID" (char *) of the processes that mapped @object and still run. */
GPtrArray *live_mappers(const struct object *object);

/* Where the process of the folder @process writes its JIT map, as we can reach it; or NULL. */
char *live_jit_map_path(const char *process);
