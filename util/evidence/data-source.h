/* SPDX-License-Identifier: GPL-2.0-or-later */
/* perf_mem_data_src: its fields, of which older kernel headers lack some, and what it counts as. */
#pragma once

#include "util/perfdata/format.h"

#define LEVEL(name) PERF_MEM_S(LVL, name)
#define SNOOP(name) PERF_MEM_S(SNOOP, name)
#define ANY_LEVEL (UINT64_C(0x3fff) << PERF_MEM_LVL_SHIFT)
#define ANY_SNOOP (UINT64_C(0x1f) << PERF_MEM_SNOOP_SHIFT)
#define IS_REMOTE BIT(37)
#define SNOOP_PEER BIT(39)
#define BLOCKED_BY_DATA BIT(41)
#define BLOCKED_BY_ADDRESS BIT(42)
#define HOPS (UINT64_C(7) << 43)

/* The counters of an access with this perf_mem_data_src, all but COUNT_NO_MAP. */
u32 data_source_counters(u64 data_source, u64 address);
