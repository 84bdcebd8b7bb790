/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Escaped text, shortened with an ellipsis if it is wider than @width columns. */
#pragma once

#include "util/base/base.h"

void cut_end(GString *text, int width);

/* For names, which often differ only at their ends: handler_12, file.c:40. */
void cut_middle(GString *text, int width);
