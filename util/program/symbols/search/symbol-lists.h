/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a kallsyms or a JIT map may be. */
#pragma once

#include "util/program/symbols/object.h"

/* The kallsyms from @place; NULL if there is none that belongs to the recorded kernel. */
const struct symbol_list *find_kallsyms(struct dsos *dsos, enum kallsyms_place place);

/* The map that the runtime of a DSO_JIT wrote, or NULL. The caller frees it. */
struct symbol_list *find_jit_map(struct object *object);
