/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What we know by name of the C, C++ and Rust libraries and of the kernel. */
#pragma once

#include "util/symbols/types/type.h"

/* The role of the struct or typedef with this qualified name. */
enum type_role role_of_name(const char *name);
enum type_role role_of_rust_name(const char *name);

/* Whether @path, which may be NULL, is a source of Rust's standard library. */
bool is_rust_library_file(const char *path);

/* Whether the struct of this name holds the captures of a Rust closure. */
bool is_rust_closure(const char *name);

/* The variable that this member of a closure has captured. */
const char *name_of_capture(const char *member);

/* Whether a library's member of this name points to what its container or smart pointer holds. */
bool member_points_to_contents(const char *name);

/* Whether the library's class of this name, which may be NULL, keeps its contents in one array. */
bool container_is_array(const char *name);

/* Whether a container's method of this name returns its contents. */
bool method_returns_contents(const char *name);

/* The lock that the function of this name takes as its first argument on x86-64, or NULL. */
const struct type *lock_of_function(const char *name);
