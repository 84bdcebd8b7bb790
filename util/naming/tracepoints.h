/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The formats of the tracepoints in a recording. */
#pragma once

#include <event-parse.h>

#include "util/perfdata/cursor.h"

/* Parses the formats of @system in the recording's tracing data. NULL if that is damaged. */
struct tep_handle *tracepoints_read(GBytes *tracing_data, const char *system);
DEFINE_AUTO(struct tep_handle, tep_free)
