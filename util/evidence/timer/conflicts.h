/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides which of the samples on shared lines are conflicts. */
#pragma once

#include "util/evidence/timer/concurrency.h"

/* Sets `conflict` in the first access of each use of a line that is one. */
void conflicts_find(const struct crowd *crowd, const struct concurrency *concurrency);
