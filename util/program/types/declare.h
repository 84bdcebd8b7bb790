/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Types as C and C++ write them. */
#pragma once

#include "util/program/types/type.h"

/* Such as "struct stat[8]", interned. A struct without a name is "struct {...}". */
const char *type_spelling(const struct type *type);
