/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The contention by call chain, in pprof's format. */
#pragma once

#include "ui/export/save.h"
#include "util/advice/findings.h"

extern const struct product pprof_profile;

/* @findings have their chains. */
bool pprof_write(const char *path, const struct findings *findings, GError **error);
