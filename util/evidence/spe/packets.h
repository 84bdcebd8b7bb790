/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The packets of the Statistical Profiling Extension, by Arm's Architecture Reference Manual. */
#pragma once

#include "util/perfdata/cursor.h"

enum spe_operation {
	SPE_OTHER,
	SPE_VECTOR, /* arithmetic, which perf counts as a record that is neither load nor store */
	SPE_LOAD,
	SPE_STORE,
};

/* Bits of the events packet. */
#define SPE_L1_ACCESS BIT(2)
#define SPE_L1_MISS BIT(3)
#define SPE_LLC_ACCESS BIT(8)
#define SPE_LLC_MISS BIT(9)
#define SPE_REMOTE_ACCESS BIT(10)
#define SPE_L2_ACCESS BIT(19)
#define SPE_L2_MISS BIT(20)
#define SPE_DATA_MODIFIED BIT(21)
#define SPE_RECENTLY_FETCHED BIT(22)
#define SPE_DATA_SNOOPED BIT(23)

/* One sampled operation. What its packets leave out is 0. */
struct spe_record {
	enum spe_operation operation;
	u64 ip, address, physical;
	u64 events;
	u64 source; /* its meaning depends on the core */
	u64 timestamp;
	u32 latency;
	u32 context; /* the thread's id */
	bool has_context;
};

struct spe_decoder {
	struct cursor packets;
	size_t size;
	u64 nr_bad_bytes; /* that were in no packet, or in a record without an end */
};

struct spe_decoder spe_decoder_over(const u8 *packets, size_t size);

/* False at the end of the packets. */
bool spe_next_record(struct spe_decoder *decoder, struct spe_record *record);

/* The family of the core with this MIDR_EL1, or NULL if we do not know its sources. */
const struct spe_family *spe_family_of(u64 midr);

/* The record as a perf_mem_data_src. Without a @family, its events alone give the level. */
u64 spe_data_source(const struct spe_family *family, const struct spe_record *record);
