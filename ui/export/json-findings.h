/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Findings as JSON, both ways. Documentation/json.md describes the keys. */
#pragma once

#include <stdio.h>

#include "util/advice/findings.h"

void json_write_findings(FILE *out, const struct findings *findings);

/* Reads what json_write_findings() wrote. The error names the file and the key that is wrong. */
struct findings *json_read_findings(const char *path, GError **error);
