/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lets a recorder decode its own records as they come, as a reader will later. */
#pragma once

#include "util/perfdata/block.h"
#include "util/perfdata/writer.h"

/* A recording without a file, that has the @count @events. Close it with recording_close(). */
struct recording *recording_of_events(const struct written_event *events, unsigned int count,
				      struct notes *notes, GError **error);

/* The whole records at @data, as a block of @recording. */
struct block block_of_records(const struct recording *recording, const u8 *data, size_t size);
