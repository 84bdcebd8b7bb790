/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What we know by name of the C and C++ libraries and of the kernel. */
#pragma once

#include "util/symbols/types/type.h"

/* The role of the struct or typedef with this qualified name. */
enum type_role role_of_name(const char *name);

/* Whether a library's member of this name points to what its container or smart pointer holds. */
bool member_points_to_contents(const char *name);

/* Whether the library's class of this name, which may be NULL, keeps its contents in one array. */
bool container_is_array(const char *name);

/* Whether a container's method of this name returns its contents. */
bool method_returns_contents(const char *name);

/* The lock that the function of this name takes as its first argument on x86-64, or NULL. */
const struct type *lock_of_function(const char *name);
