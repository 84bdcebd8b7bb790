/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Files from the servers in $DEBUGINFOD_URLS. The library, slow to load, is loaded on first use. */
#pragma once

#include "util/perfdata/format.h"

enum debuginfod_file {
	DEBUGINFOD_DEBUG_FILE,
	DEBUGINFOD_EXECUTABLE
};

struct debuginfod *debuginfod_new(void);
void debuginfod_free(struct debuginfod *servers);

/* The path of a local copy, or NULL. Free it. After one failure to connect, it asks no more. */
char *debuginfod_fetch(struct debuginfod *servers, enum debuginfod_file file,
		       const struct build_id *id);

/* Why it stopped asking, or NULL. */
const char *debuginfod_failure(const struct debuginfod *servers);
