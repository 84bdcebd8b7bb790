/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The header features that describe this machine. */
#include "util/record/recorder/output.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "util/record/cpu.h"
#include "util/record/recorder/proc.h"

#define NODES "/sys/devices/system/node"

static bool put_taken_text(struct bytes *out, char *text)
{
	g_autofree char *owned = text;

	if (owned)
		put_string(out, owned);
	return owned;
}

static u64 bytes_after(const char *meminfo, const char *label)
{
	const char *line = meminfo ? strstr(meminfo, label) : NULL;

	return line ? 1024 * g_ascii_strtoull(line + strlen(label), NULL, 10) : 0;
}

static bool put_nodes(struct bytes *out)
{
	g_autoptr(GArray) nodes = proc_list("node", NODES);

	put_u32(out, nodes->len);
	for (guint i = 0; i < nodes->len; i++) {
		s32 id = g_array_index(nodes, s32, i);
		g_autofree char *memory = proc_read(NODES "/node%d/meminfo", id);
		g_autofree char *cpus = proc_read(NODES "/node%d/cpulist", id);

		put_numa_node(out, id, bytes_after(memory, "MemTotal:"),
			      bytes_after(memory, "MemFree:"), cpus ?: "");
	}
	return nodes->len;
}

static bool put_cpu_counts(struct bytes *out)
{
	g_autoptr(GArray) present = proc_list("cpu", "/sys/devices/system/cpu");

	if (!present->len)
		return false;
	put_u32(out, g_array_index(present, s32, present->len - 1) + 1);
	put_u32(out, sysconf(_SC_NPROCESSORS_ONLN));
	return true;
}

/* Virtual machines often hide the sizes of their caches, but the CPU itself tells the C library. */
static bool put_data_cache(struct bytes *out)
{
	long line_size = sysconf(_SC_LEVEL1_DCACHE_LINESIZE);
	g_autofree char *size =
		g_strdup_printf("%ldK", MAX(sysconf(_SC_LEVEL1_DCACHE_SIZE), 0) / 1024);

	put_u32(out, 1); /* the version */
	put_u32(out, 1); /* the number of caches */
	put_u32(out, 1); /* its level */
	put_u32(out, line_size);
	put_u64(out, 0); /* sets and ways */
	put_string(out, "Data");
	put_string(out, size);
	put_string(out, "0"); /* its CPUs */
	return line_size > 0;
}

bool put_machine_feature(struct bytes *out, unsigned int number)
{
	struct utsname system;

	uname(&system);
	switch (number) {
	case FEATURE_HOSTNAME:
		return put_taken_text(out, g_strdup(system.nodename));
	case FEATURE_OS_RELEASE:
		return put_taken_text(out, g_strdup(system.release));
	case FEATURE_VERSION:
		return put_taken_text(out, g_strdup("perf-c2c " VERSION));
	case FEATURE_ARCH:
		return put_taken_text(out, g_strdup(system.machine));
	case FEATURE_NR_CPUS:
		return put_cpu_counts(out);
	case FEATURE_CPU_DESC:
		return put_taken_text(out, cpu_fact("model name"));
	case FEATURE_CPUID:
		return put_taken_text(out, cpu_id());
	case FEATURE_TOTAL_MEMORY:
		put_u64(out, (u64)sysconf(_SC_PHYS_PAGES) * (u64)sysconf(_SC_PAGESIZE) / 1024);
		return true;
	case FEATURE_NUMA_TOPOLOGY:
		return put_nodes(out);
	case FEATURE_CACHE:
		return put_data_cache(out);
	default:
		return false;
	}
}
