/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `profile --json`. Documentation/perf-c2c-profile.adoc lists the keys. */
#pragma once

#include <stdio.h>

#include "util/profile/profile.h"

void json_write_profile(FILE *out, const struct profile *profile);
