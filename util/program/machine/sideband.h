/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The records other than samples: gathered in any order, then replayed in time order. */
#pragma once

#include "util/perfdata/sample.h"
#include "util/program/machine/machine.h"

/* What the kernel says that it could not record. */
struct losses {
	u64 nr_samples;
	u64 nr_throttles; /* how often it stopped an event that came too fast */
	/*
	 * Of a hardware trace: the buffers, those that overflowed, and those with colliding
	 * samples.
	 */
	u64 nr_trace_buffers, nr_truncated, nr_collided;
};

struct sideband *sideband_new(const struct recording *recording, unsigned int nr_workers);
void sideband_free(struct sideband *sideband);
DEFINE_AUTO(struct sideband, sideband_free)

/* Copies what it needs of @block. Workers may call it side by side. */
void sideband_gather(struct sideband *sideband, unsigned int worker, struct block block);

/* Builds the machine, and fills @losses, which is zeroed. */
struct machine *sideband_replay(struct sideband *sideband, struct dsos *dsos, struct losses *losses,
				GError **error);
