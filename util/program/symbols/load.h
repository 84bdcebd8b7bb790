/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chooses where each kind of object gets its symbols from, and relates offsets to addresses. */
#pragma once

#include "util/program/symbols/object.h"

/* Finds the object's symbols and segments, once. */
struct object *object_load(struct dso *dso);
void object_unload(struct object *object);
