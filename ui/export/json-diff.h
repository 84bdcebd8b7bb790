/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison of two runs as JSON. Documentation/perf-c2c-diff.adoc describes the keys. */
#pragma once

#include <stdio.h>

#include "util/diff/diff.h"

void json_write_diff(FILE *out, const struct diff *diff);
