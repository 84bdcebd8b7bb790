/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Findings as text. */
#pragma once

#include <stdio.h>

#include "util/advice/findings.h"

/* Each finding fits a screen of 80 by 24, unless @whole asks that nothing be cut for that. */
void explain_print(FILE *out, const struct findings *findings, bool whole);

/* One finding, as tall as it needs to be. Only its code may be wider than @width (43 or more). */
void explain_print_finding(FILE *out, const struct finding *finding, u64 line_size,
			   enum evidence evidence, size_t width);
