/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What would give types to the data that some code touches. */
#pragma once

#include "util/program/symbols/dso.h"

/*
 * A sentence for the code at @offset in @dso, which may be NULL; free it. NULL if the code has all
 * its debug information, if none can be had, or if dsos_note_missing() names what is lacking.
 */
char *types_remedy(struct dso *dso, u64 offset);
