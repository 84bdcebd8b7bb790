/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where an SPE record says that its data came from. Each family of cores has its own codes. */
#pragma once

#include "util/evidence/spe/packets.h"

/* The family of the core with this MIDR_EL1, or NULL if we do not know its codes. */
const struct spe_family *spe_family_of(u64 midr);

/* The record as a perf_mem_data_src. Without a @family, its events alone give the level. */
u64 spe_data_source(const struct spe_family *family, const struct spe_record *record);
