/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/machine/topology.h"

#include <numa.h>
#include <stdlib.h>

#include "util/program/machine/id-list.h"

#define DEFAULT_LINE_SIZE 64

static int node_index(const struct topology *topology, u32 id)
{
	const u32 *found =
		bsearch(&id, topology->node_ids, topology->nr_nodes, sizeof(id), id_compare);

	return found ? (int)(found - topology->node_ids) : NO_NODE;
}

static void add_node(struct topology *topology, u32 id)
{
	if (node_index(topology, id) != NO_NODE || topology->nr_nodes == MAX_NODES)
		return;
	topology->node_ids[topology->nr_nodes++] = id;
	qsort(topology->node_ids, topology->nr_nodes, sizeof(id), id_compare);
}

static void use_recorded_nodes(struct topology *topology, const struct recording *recording)
{
	const GArray *recorded = recording->machine.numa_nodes;
	const struct numa_node *nodes = (const struct numa_node *)recorded->data;

	for (guint i = 0; i < recorded->len; i++)
		add_node(topology, nodes[i].id);
	for (guint i = 0; i < recorded->len; i++) {
		g_autofree bool *cpus = g_new0(bool, topology->nr_cpus);
		int index = node_index(topology, nodes[i].id);

		if (!id_list_parse(nodes[i].cpus, cpus, topology->nr_cpus))
			notes_add(
				recording->notes,
				"%s: its lists of each NUMA node's CPUs are damaged: nodes may be missing",
				recording->name);
		for (u32 cpu = 0; cpu < topology->nr_cpus; cpu++) {
			if (cpus[cpu] && topology->cpu_nodes[cpu] == NO_NODE)
				topology->cpu_nodes[cpu] = index;
		}
	}
}

static bool was_recorded_here(const struct recorded_machine *machine)
{
	return !g_strcmp0(machine->hostname, g_get_host_name()) && numa_available() >= 0 &&
	       machine->nr_cpus == (u32)numa_num_configured_cpus();
}

static void use_own_nodes(struct topology *topology)
{
	for (u32 cpu = 0; cpu < topology->nr_cpus; cpu++) {
		topology->cpu_nodes[cpu] = numa_node_of_cpu((int)cpu);
		if (topology->cpu_nodes[cpu] >= 0)
			add_node(topology, (u32)topology->cpu_nodes[cpu]);
	}
	for (u32 cpu = 0; cpu < topology->nr_cpus; cpu++)
		topology->cpu_nodes[cpu] = node_index(topology, (u32)topology->cpu_nodes[cpu]);
}

static void use_one_node(struct topology *topology)
{
	add_node(topology, 0);
	memset(topology->cpu_nodes, 0, topology->nr_cpus * sizeof(*topology->cpu_nodes));
}

static int compare_ranges(const void *a, const void *b)
{
	return COMPARE(((const struct memory_range *)a)->start,
		       ((const struct memory_range *)b)->start);
}

static void index_memory(struct topology *topology, const GArray *ranges)
{
	topology->memory = g_array_new(false, false, sizeof(struct memory_range));
	for (guint i = 0; i < ranges->len; i++) {
		struct memory_range range = g_array_index(ranges, struct memory_range, i);
		int index = node_index(topology, range.node);

		range.node = (u32)index;
		if (index != NO_NODE)
			g_array_append_val(topology->memory, range);
	}
	g_array_sort(topology->memory, compare_ranges);
}

struct topology *topology_new(const struct recording *recording)
{
	const struct recorded_machine *machine = &recording->machine;
	struct topology *topology = g_new0(struct topology, 1);

	topology->nr_cpus = machine->nr_cpus ?: MAX_CPUS;
	topology->line_size = machine->line_size ?: DEFAULT_LINE_SIZE;
	topology->node_ids = g_new(u32, MAX_NODES);
	topology->cpu_nodes = g_new(s32, topology->nr_cpus);
	for (u32 cpu = 0; cpu < topology->nr_cpus; cpu++)
		topology->cpu_nodes[cpu] = NO_NODE;

	if (machine->numa_nodes->len)
		use_recorded_nodes(topology, recording);
	else if (was_recorded_here(machine))
		use_own_nodes(topology);
	if (!topology->nr_nodes)
		use_one_node(topology);
	index_memory(topology, machine->memory_ranges);
	return topology;
}

void topology_free(struct topology *topology)
{
	g_array_unref(topology->memory);
	g_free(topology->cpu_nodes);
	g_free(topology->node_ids);
	g_free(topology);
}

int topology_cpu_node(const struct topology *topology, u32 cpu)
{
	return cpu < topology->nr_cpus ? topology->cpu_nodes[cpu] : NO_NODE;
}

int topology_memory_node(const struct topology *topology, u64 physical)
{
	const struct memory_range *range = (const struct memory_range *)topology->memory->data;
	size_t count = topology->memory->len;

	if (!count)
		return NO_NODE;
	for (; count > 1; count -= count / 2)
		range += range[count / 2].start <= physical ? count / 2 : 0;
	return physical >= range->start && physical < range->end ? (int)range->node : NO_NODE;
}
