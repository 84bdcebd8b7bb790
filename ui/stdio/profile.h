/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile as `perf report --stdio` prints it. */
#pragma once

#include <stdio.h>

#include "ui/profile-columns.h"

struct profile_text_options {
	struct profile_figures figures;
	bool quiet;	/* no headings */
	bool empty_ipc; /* a flat table ends in the column of dashes that perf adds to "symbol" */
};

void profile_print(FILE *out, const struct profile *profile,
		   const struct profile_text_options *options);
