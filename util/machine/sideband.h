/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The records other than samples: gathered in any order, then replayed in time order. */
#pragma once

#include "util/data/sample.h"
#include "util/machine/state.h"

struct sideband *sideband_new(const struct recording *recording, unsigned int nr_workers);
void sideband_free(struct sideband *sideband);
DEFINE_AUTO(struct sideband, sideband_free)

/* Copies what it needs of @block. Workers may call it side by side. */
void sideband_gather(struct sideband *sideband, unsigned int worker, struct block block);

/* Builds the machine, and counts the samples that the kernel dropped. */
struct machine *sideband_replay(struct sideband *sideband, struct dsos *dsos, u64 *nr_lost,
				GError **error);
