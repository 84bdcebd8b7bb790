/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The source names of C++, Rust and Java symbols; others come back unchanged. Free the results. */
#pragma once

#include "util/base/base.h"

/* As perf shows it: C++ with its parameters, Rust without its hash. */
char *demangle(const char *name);

/* Without parameters, clone suffix or symbol version. */
char *demangle_brief(const char *name);
