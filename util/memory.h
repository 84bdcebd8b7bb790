/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory for arrays that may be large. */
#pragma once

#include "util/base.h"

#define HUGE_PAGE_SIZE (2 << 20)

/*
 * In huge pages if it is large: faults and TLB misses on small ones cost more than filling it.
 * Not zeroed. For g_aligned_free().
 */
void *allocate_large(size_t count, size_t size);
