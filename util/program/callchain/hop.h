/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A call chain before it has names. Private to util/program/callchain. */
#pragma once

#include "util/base/table.h"
#include "util/program/session.h"

/* As in perf, each part of a chain is cut to this many addresses. */
#define MAX_CHAIN_DEPTH 127

struct hop {
	u64 ip;
	const struct map *map; /* or NULL */
};

/* The address space in which the map of @hop is found again. */
static inline u8 hop_mode(const struct hop *hop)
{
	if (!hop->map)
		return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	switch (hop->map->dso->origin.kind) {
	case DSO_KERNEL:
	case DSO_MODULE:
	case DSO_KERNEL_SYMBOL:
		return PERF_RECORD_MISC_KERNEL;
	default:
		return PERF_RECORD_MISC_USER;
	}
}

/* The hop at @ip as @sample's process saw it, in the address space @mode. */
static inline struct hop hop_at(const struct session *session, const struct sample *sample, u8 mode,
				u64 ip)
{
	return (struct hop){ ip, machine_find_map(session->machine, mode, sample->pid, sample->time,
						  ip) };
}
