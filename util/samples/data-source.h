/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fields of perf_mem_data_src; the later ones are missing from older kernel headers. */
#pragma once

#include "util/data/format.h"

#define LEVEL(name) PERF_MEM_S(LVL, name)
#define SNOOP(name) PERF_MEM_S(SNOOP, name)
#define ANY_LEVEL (UINT64_C(0x3fff) << PERF_MEM_LVL_SHIFT)
#define ANY_SNOOP (UINT64_C(0x1f) << PERF_MEM_SNOOP_SHIFT)
#define IS_REMOTE BIT(37)
#define SNOOP_PEER BIT(39)
#define BLOCKED_BY_DATA BIT(41)
#define BLOCKED_BY_ADDRESS BIT(42)
#define HOPS (UINT64_C(7) << 43)
