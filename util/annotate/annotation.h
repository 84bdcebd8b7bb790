/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A function's disassembly, with its source lines and the sampled accesses of each instruction. */
#pragma once

#include "util/c2c/hists.h"

struct annotate_options {
	const char *objdump; /* --objdump; NULL for the one in PATH */
	const char *style;   /* -M; or NULL */
};
