/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The annotation view: a function's instructions, with source lines and samples. */
#pragma once

#include "util/views/annotate/annotation.h"

/* Opens it at @target's instruction until the user leaves, or else tells them why it cannot. */
void annotate_browse(const struct annotate_target *target, const struct annotate_options *options);
