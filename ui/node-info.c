/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The column of the NUMA nodes that made a row's accesses. */
#include "ui/c2c-columns.h"

#include "ui/column.h"
#include "util/program/machine/id-list.h"

#define SHARES_WIDTH 21
#define CPU_WORDS (MAX_CPUS / 64)

/* What one node's CPUs did in a row. */
struct node_part {
	u64 nr_displayed, nr_stores;
	u32 nr_cpus;
};

const char *node_info_title(enum node_info info, enum c2c_display display)
{
	if (info != NODE_INFO_SHARES)
		return info == NODE_INFO_CPUS ? "Node{cpu list}" : "Node";
	return c2c_display_kind(display)->nodes;
}

static void split_by_node(const struct c2c_hists *hists, const struct c2c_row *row,
			  enum node_info info, struct node_part *parts, u64 *cpus)
{
	u32 displayed = hists->displayed, nr_seen = 0;

	for (u32 i = 0; i < row->nr_members; i++) {
		const struct access *access = &row->line->accesses[row->members[i]];
		bool has_cpu = access->cpu != ACCESS_NO_CPU;
		/* perf counts a sample without a CPU for the node of CPU 0. */
		int node = topology_cpu_node(hists->topology, has_cpu ? access->cpu : 0);

		if (node == NO_NODE)
			continue;
		parts[node].nr_displayed += count_bits(access->counters & displayed);
		parts[node].nr_stores += !!(access->counters & COUNTS_AS(COUNT_STORES));
		if (has_cpu) {
			nr_seen += !parts[node].nr_cpus;
			parts[node].nr_cpus += !(cpus[access->cpu / 64] & BIT(access->cpu % 64));
			cpus[access->cpu / 64] |= BIT(access->cpu % 64);
		}
		if (info == NODE_INFO_IDS && nr_seen == hists->topology->nr_nodes)
			break;
	}
}

static void append_share(GString *cell, u64 part, u64 whole)
{
	if (whole)
		g_string_append_printf(cell, "%5.1f%%", percent_of(part, whole));
	else
		g_string_append(cell, "   n/a");
}

static void append_shares(GString *cell, const struct c2c_row *row, const struct node_part *part,
			  enum c2c_display display)
{
	g_string_append_printf(cell, "{%2u ", part->nr_cpus);
	append_share(cell, part->nr_displayed,
		     c2c_row_count(row, c2c_display_kind(display)->counters));
	g_string_append_c(cell, ' ');
	append_share(cell, part->nr_stores, c2c_row_count(row, COUNTS_AS(COUNT_STORES)));
	g_string_append_c(cell, '}');
}

static void append_cpus(GString *cell, const struct topology *topology, int node, const u64 *cpus)
{
	g_autoptr(GArray) ids = g_array_new(false, false, sizeof(u32));

	for (u32 cpu = 0; cpu < topology->nr_cpus; cpu++) {
		if (cpus[cpu / 64] & BIT(cpu % 64) && topology->cpu_nodes[cpu] == node)
			g_array_append_val(ids, cpu);
	}
	g_string_append_c(cell, '{');
	id_list_append(cell, (const u32 *)ids->data, ids->len);
	g_string_append_c(cell, '}');
}

void node_info_append(GString *cell, const struct c2c_hists *hists, const struct c2c_row *row,
		      enum node_info info)
{
	const struct topology *topology = hists->topology;
	struct node_part parts[MAX_NODES];
	u64 cpus[CPU_WORDS];
	bool is_first = true;

	memset(parts, 0, topology->nr_nodes * sizeof(*parts));
	memset(cpus, 0, (topology->nr_cpus + 63) / 64 * sizeof(*cpus));
	split_by_node(hists, row, info, parts, cpus);
	for (u32 node = 0; node < topology->nr_nodes; node++) {
		if (!parts[node].nr_cpus) {
			column_pad(cell, "", info == NODE_INFO_SHARES ? SHARES_WIDTH : 0, true);
			continue;
		}
		column_pad(cell, "", !is_first + (topology->node_ids[node] < 10), true);
		cell_number(cell, topology->node_ids[node]);
		if (info == NODE_INFO_SHARES)
			append_shares(cell, row, &parts[node], hists->display);
		if (info == NODE_INFO_CPUS)
			append_cpus(cell, topology, (int)node, cpus);
		is_first = false;
	}
}
