/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/data-source.h"

#include "util/evidence/access.h"

#define LOCAL_CACHE (LEVEL(L1) | LEVEL(LFB) | LEVEL(L2) | LEVEL(L3))
#define REMOTE_CACHE (LEVEL(REM_CCE1) | LEVEL(REM_CCE2))
#define REMOTE_RAM (LEVEL(REM_RAM1) | LEVEL(REM_RAM2))

static u32 when(bool condition, enum counter counter)
{
	return condition ? COUNTS_AS(counter) : 0;
}

/* POWER sets the flag for another core of the same node too, and then gives the hops. */
static bool is_from_other_node(u64 source)
{
	return source & IS_REMOTE && !(source & HOPS);
}

static u32 hit_counters(u64 source)
{
	bool modified = source & SNOOP(HITM);
	bool local_ram = source & LEVEL(LOC_RAM);
	bool remote_ram = source & REMOTE_RAM || is_from_other_node(source);

	return when(source & LEVEL(UNC), COUNT_LOAD_UNCACHED) |
	       when(source & LEVEL(IO), COUNT_LOAD_IO) |
	       when(source & LEVEL(LFB), COUNT_FILL_BUFFER_HIT) |
	       when(source & LEVEL(L1), COUNT_L1_HIT) |
	       when(source & LEVEL(L2) && !modified, COUNT_L2_HIT) |
	       when(source & LEVEL(L3) && !modified, COUNT_LLC_HIT) |
	       when(source & (LEVEL(L2) | LEVEL(L3)) && source & SNOOP_PEER, COUNT_LOCAL_PEER) |
	       when(local_ram, COUNT_LOCAL_DRAM) | when(remote_ram, COUNT_REMOTE_DRAM) |
	       when(local_ram && source & SNOOP(HIT), COUNT_LOCAL_DRAM_SHARED) |
	       when(remote_ram && source & SNOOP(HIT), COUNT_REMOTE_DRAM_SHARED);
}

/* Zen 2 marks a HITM from its own node with a remote cache level too, beside the local one. */
static bool is_remote_hitm(u64 source)
{
	return is_from_other_node(source) || (source & REMOTE_CACHE && !(source & LOCAL_CACHE));
}

/* Unlike perf, which goes by the level, this counts every HITM, and each once. */
static u32 snoop_counters(u64 source)
{
	if (source & SNOOP(HITM))
		return COUNTS_AS(is_remote_hitm(source) ? COUNT_REMOTE_HITM : COUNT_LOCAL_HITM);
	if (!(source & REMOTE_CACHE) && !is_from_other_node(source))
		return 0;
	if (source & SNOOP(HIT))
		return COUNTS_AS(COUNT_REMOTE_HIT);
	return source & SNOOP_PEER ? COUNTS_AS(COUNT_REMOTE_HIT) | COUNTS_AS(COUNT_REMOTE_PEER) : 0;
}

static u32 load_counters(u64 source)
{
	u32 hit = source & LEVEL(HIT) ? hit_counters(source) : 0;
	u32 snoop = snoop_counters(source);
	bool in_remote_cache = snoop & (COUNTS_AS(COUNT_REMOTE_HIT) | COUNTS_AS(COUNT_REMOTE_HITM));

	return hit | snoop | when(source & LEVEL(MISS), COUNT_LOAD_MISS) |
	       when(in_remote_cache && hit & COUNTS_AS(COUNT_REMOTE_DRAM),
		    COUNT_REMOTE_CACHE_AS_DRAM);
}

static u32 store_counters(u64 source)
{
	bool hit = source & LEVEL(HIT), in_l1 = source & LEVEL(L1);

	return when(hit && source & LEVEL(UNC), COUNT_STORE_UNCACHED) |
	       when(hit && in_l1, COUNT_STORE_L1_HIT) |
	       when(source & LEVEL(MISS) && in_l1, COUNT_STORE_L1_MISS) |
	       when(source & LEVEL(NA), COUNT_STORE_NO_LEVEL);
}

u32 data_source_counters(u64 data_source, u64 address)
{
	u32 counters = COUNTS_AS(COUNT_RECORDS) |
		       when(data_source & PERF_MEM_S(LOCK, LOCKED), COUNT_LOCKED) |
		       when(data_source & BLOCKED_BY_DATA, COUNT_BLOCKED_DATA) |
		       when(data_source & BLOCKED_BY_ADDRESS, COUNT_BLOCKED_ADDRESS);

	if (data_source & PERF_MEM_S(OP, LOAD))
		return counters | COUNTS_AS(COUNT_LOADS) |
		       (address ? load_counters(data_source) : COUNTS_AS(COUNT_LOAD_NO_ADDRESS));
	if (data_source & PERF_MEM_S(OP, STORE))
		return counters | COUNTS_AS(COUNT_STORES) |
		       (address ? store_counters(data_source) : COUNTS_AS(COUNT_STORE_NO_ADDRESS));
	return counters | COUNTS_AS(COUNT_UNPARSED);
}
