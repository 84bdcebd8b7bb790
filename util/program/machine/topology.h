/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which NUMA node each CPU and each physical address is on. */
#pragma once

#include "util/perfdata/recording.h"

#define NO_NODE (-1)

struct topology {
	u32 nr_cpus;
	u32 line_size;
	u32 nr_nodes;	/* at least 1 */
	u32 *node_ids;	/* rising; a node's index is its place here */
	s32 *cpu_nodes; /* for each CPU, a node index or NO_NODE */
	GArray *memory; /* struct memory_range, by address, with node indexes */
};

struct topology *topology_new(const struct recording *recording);
void topology_free(struct topology *topology);
DEFINE_AUTO(struct topology, topology_free)

/* Both return a node index, or NO_NODE. */
int topology_cpu_node(const struct topology *topology, u32 cpu);
int topology_memory_node(const struct topology *topology, u64 physical);
