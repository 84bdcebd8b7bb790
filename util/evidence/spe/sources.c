/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where an SPE record says that its data came from. Each family of cores has its own codes. */
#include "util/evidence/spe/packets.h"

#include "util/evidence/data-source.h"

#define NR_CODES 32
#define HIT_IN(level) (LEVEL(level) | LEVEL(HIT))

#define OWN_L1 (HIT_IN(L1) | SNOOP(NONE))
#define OWN_L2 (HIT_IN(L2) | SNOOP(NONE))
#define PEER_CORE (HIT_IN(L2) | SNOOP_PEER)
#define SYSTEM_CACHE (HIT_IN(L3) | SNOOP(HIT))
#define OTHER_SOCKET (LEVEL(NA) | IS_REMOTE | SNOOP_PEER)
#define LOCAL_MEMORY (HIT_IN(LOC_RAM) | SNOOP(NONE))

/* For each code of a load, its level and snoop; 0 for a code that is not defined. */
struct spe_family {
	u64 loads[NR_CODES];
};

static const struct spe_family neoverse = { {
	[0] = OWN_L1,
	[8] = OWN_L2,
	[9] = PEER_CORE,
	[10] = HIT_IN(L3) | SNOOP_PEER, /* the own cluster */
	[11] = SYSTEM_CACHE,
	[12] = HIT_IN(L3) | SNOOP_PEER, /* another cluster */
	[13] = OTHER_SOCKET,
	[14] = LOCAL_MEMORY,
} };

static const struct spe_family ampere_one = { {
	[0] = PEER_CORE,
	[3] = SYSTEM_CACHE,
	[5] = OTHER_SOCKET,
	[7] = LOCAL_MEMORY,
	[8] = OWN_L1,
	[9] = OWN_L2,
} };

static const struct spe_family hisilicon = { {
	[0] = PEER_CORE,
	[1] = PEER_CORE | SNOOP(HITM),
	[2] = SYSTEM_CACHE,
	[3] = HIT_IN(L3) | SNOOP(HITM),
	[4] = HIT_IN(REM_CCE1) | SNOOP_PEER, /* another cluster */
	[5] = HIT_IN(REM_CCE1) | SNOOP_PEER | SNOOP(HITM),
	[6] = LEVEL(REM_CCE2) | IS_REMOTE | SNOOP_PEER, /* another socket */
	[7] = LEVEL(REM_CCE2) | IS_REMOTE | SNOOP_PEER | SNOOP(HITM),
	[8] = LOCAL_MEMORY,
	[9] = HIT_IN(REM_RAM1) | IS_REMOTE,
	[13] = HIT_IN(IO) | SNOOP(NONE),
	[16] = OWN_L2,
	[17] = HIT_IN(L2) | SNOOP(HITM),
	[18] = OWN_L1,
} };

const struct spe_family *spe_family_of(u64 midr)
{
	/* The implementer's byte, then the part number. */
	switch ((midr >> 24 & 0xff) << 12 | (midr >> 4 & 0xfff)) {
	case 0x41d0c: /* Neoverse N1: Graviton2, Altra */
	case 0x41d40: /* Neoverse V1: Graviton3 */
	case 0x41d49: /* Neoverse N2 */
	case 0x41d4f: /* Neoverse V2: Graviton4, Grace, Axion */
	case 0x41d84: /* Neoverse V3 */
	case 0x41d44: /* Cortex-X1 */
	case 0x41d4b: /* Cortex-A78C */
	case 0x41d4c: /* Cortex-X1C */
	case 0x41d4d: /* Cortex-A715 */
	case 0x41d4e: /* Cortex-X3 */
	case 0x41d81: /* Cortex-A720 */
	case 0x41d82: /* Cortex-X4 */
	case 0x41d85: /* Cortex-X925 */
	case 0x41d87: /* Cortex-A725 */
	case 0x41d89: /* Cortex-A720AE */
	case 0x4e010: /* NVIDIA Olympus */
		return &neoverse;
	case 0xc0ac4:
		return &ampere_one;
	case 0x48d06: /* HIP12 */
		return &hisilicon;
	default:
		return NULL;
	}
}

static bool hits(u64 events, u64 access, u64 miss)
{
	return (events & (access | miss)) == access;
}

/* The nearest cache that a load hit. Of a miss, the counters ask for no level. */
static u64 load_level(u64 events)
{
	if (hits(events, SPE_L1_ACCESS, SPE_L1_MISS))
		return HIT_IN(L1);
	if (events & SPE_RECENTLY_FETCHED)
		return HIT_IN(LFB);
	if (hits(events, SPE_L2_ACCESS, SPE_L2_MISS))
		return HIT_IN(L2);
	if (hits(events, SPE_LLC_ACCESS, SPE_LLC_MISS))
		return HIT_IN(L3);
	return events & (SPE_L1_MISS | SPE_L2_MISS | SPE_LLC_MISS) ? LEVEL(MISS) : LEVEL(NA);
}

/* A store counts for L1 only if it went no further. */
static u64 store_level(u64 events)
{
	if (events & (SPE_L2_ACCESS | SPE_L2_MISS | SPE_LLC_ACCESS | SPE_LLC_MISS))
		return LEVEL(L2);
	if (events & SPE_L1_MISS)
		return LEVEL(L1) | LEVEL(MISS);
	return events & SPE_L1_ACCESS ? HIT_IN(L1) : LEVEL(NA);
}

u64 spe_data_source(const struct spe_family *family, const struct spe_record *record)
{
	u64 source;

	if (record->operation == SPE_STORE) /* the known cores give no source for a store */
		return PERF_MEM_S(OP, STORE) | (family ? LEVEL(NA) : store_level(record->events));
	if (record->operation != SPE_LOAD)
		return PERF_MEM_S(OP, NA);

	source = family && record->source < NR_CODES ? family->loads[record->source] : 0;
	if (!(source & ANY_LEVEL))
		source |= load_level(record->events);
	if (!(source & ANY_SNOOP) && record->events & SPE_DATA_SNOOPED)
		source |= record->events & SPE_DATA_MODIFIED ? SNOOP(HITM) : SNOOP(HIT);
	if (record->events & SPE_REMOTE_ACCESS)
		source |= IS_REMOTE;
	return PERF_MEM_S(OP, LOAD) | source;
}
