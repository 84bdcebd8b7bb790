/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The memory-sampling hardware that sysfs describes, and perf's names for its events. */
#pragma once

#include "util/base/base.h"

enum memory_event {
	MEMORY_LOADS,
	MEMORY_STORES,
	MEMORY_BOTH,
	NR_MEMORY_EVENTS
};

enum sampler_kind {
	SAMPLER_NONE,
	SAMPLER_PEBS,
	SAMPLER_IBS,
	SAMPLER_SPE,
	SAMPLER_POWER,
};

struct sampler {
	enum sampler_kind kind;
	GArray *units;	      /* private: one for each PMU; a hybrid CPU has several */
	unsigned int events;  /* a bit for each enum memory_event that some unit offers */
	char *some_cpus;      /* if not all CPUs can be sampled, the list of those that can */
	bool separates_modes; /* it can leave out the kernel: all but IBS before Linux 6.14 */
	bool filters_latency; /* IBS since Zen 5 */
	u32 type;	      /* of its events, in perf_event_attr; 0 if unknown */
};

/* What IBS can filter by. It then keeps only loads. */
#define LEAST_IBS_LATENCY 128
#define MOST_IBS_LATENCY 2048

struct sampling {
	unsigned int latency; /* the fewest cycles of a sampled load, or DEFAULT_LATENCY */
	bool physical;	      /* with physical addresses, which take privilege */
	bool one_mode;	      /* only user code, or only the kernel */
};

/* @sysfs is where sysfs is mounted, and @machine what `uname -m` prints. */
struct sampler *sampler_find(const char *sysfs, const char *machine);
void sampler_free(struct sampler *sampler);
DEFINE_AUTO(struct sampler, sampler_free)

/* Tries it on this thread. True only if samples come, and none tells of a load or a store. */
bool sampler_lacks_sources(const struct sampler *sampler);

/* What -e calls @event, as in "ldlat-loads"; NULL if this hardware does not offer it. */
const char *sampler_event_name(const struct sampler *sampler, enum memory_event event);

/* The arguments of `perf record -e` (char *) for @events, a set like sampler.events. */
GPtrArray *sampler_selectors(const struct sampler *sampler, unsigned int events,
			     const struct sampling *sampling);
