/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Numbers of the perf.data format. The kernel's own come from <linux/perf_event.h>; here are those
 * that perf adds, and those that are newer than the oldest headers that we build with.
 */
#pragma once

#include <linux/perf_event.h>

#include "util/base/base.h"

enum record_type {
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_USER_TYPES = 64, /* from here on, records that perf writes itself: no trailer */
	RECORD_HEADER_ATTR = 64,
	RECORD_HEADER_TRACING_DATA = 66,
	RECORD_HEADER_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_TIME_CONV = 79,
	RECORD_HEADER_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NR_CPUS = 7,
	FEATURE_CPU_DESC = 8,
	FEATURE_CPUID = 9,
	FEATURE_TOTAL_MEMORY = 10,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_NUMA_TOPOLOGY = 14,
	FEATURE_GROUP_DESC = 17,
	FEATURE_CACHE = 20,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_MEM_TOPOLOGY = 22,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_CPU_PMU_CAPS = 28,
	FEATURE_PMU_CAPS = 31,
	FEATURE_LINE_SIZE = 34,
	FEATURE_BITS = 256,
};

/* Bits of struct event_attr's flags. */
#define ATTR_INHERIT BIT(1)
#define ATTR_EXCLUDE_USER BIT(4)
#define ATTR_EXCLUDE_KERNEL BIT(5)
#define ATTR_EXCLUDE_HV BIT(6)
#define ATTR_FREQ BIT(10)
#define ATTR_SAMPLE_ID_ALL BIT(18)
#define ATTR_EXCLUDE_CALLCHAIN_USER BIT(22)
#define ATTR_DEFER_CALLCHAIN BIT(38)

#define READ_FORMAT_LOST BIT(4)
#define BRANCH_SAMPLE_COUNTERS BIT(19)
#define BRANCH_TYPE_EXTENDED 15
#define BRANCH_ENTRY_SIZE 24 /* struct perf_branch_entry: from, to and flags */

/* Limits, far above what real machines produce. Documentation/recordings.md lists them. */
#define MAX_CPUS 8192
#define MAX_NODES 1024
#define MAX_EVENTS 4096
#define MAX_EVENT_IDS (1 << 22)
#define MAX_MEMORY_RANGES (1 << 20)
#define MAX_FORK_DEPTH 4096
#define MAX_SECTION_SIZE (256 << 20)
#define MAX_PAYLOAD_SIZE (1 << 30)
#define MAX_COMPRESSION_RATIO 2000
#define MIN_LINE_SIZE 16
#define MAX_LINE_SIZE 256

#define MAX_BUILD_ID_SIZE 20

struct build_id {
	u8 bytes[MAX_BUILD_ID_SIZE];
	u8 size; /* 0: none. Old recordings pad a shorter id with zeros to 20 bytes. */
};
