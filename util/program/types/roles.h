/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the names that compilers and libraries give say of closures, accessors and calls. */
#pragma once

#include "util/program/types/type.h"

/* Whether the struct of this name holds the captures of a Rust closure. */
bool is_rust_closure(const char *name);

/* The variable that this member of a closure has captured. */
const char *name_of_capture(const char *member);

/* Whether a container's method of this name returns its contents. */
bool method_returns_contents(const char *name);

/* The lock that the function of this name takes as its first argument on x86-64, or NULL. */
const struct type *lock_of_function(const char *name);

/* Whether the function of this name is one of a library's that never return. */
bool function_never_returns(const char *name);

/* Whether it returns a block of the heap that is not aligned to a cache line. */
bool function_allocates(const char *name);
