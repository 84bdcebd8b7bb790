/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/cpu.h"

#include <stdio.h>

char *cpu_fact(const char *label)
{
	FILE *facts = fopen("/proc/cpuinfo", "re");
	char line[256], *value = NULL;

	if (!facts)
		return NULL;
	while (!value && fgets(line, sizeof(line), facts) && line[0] != '\n') {
		g_auto(GStrv) halves = g_strsplit(line, ":", 2);

		if (halves[1] && !strcmp(g_strstrip(halves[0]), label))
			value = g_strdup(g_strstrip(halves[1]));
	}
	fclose(facts);
	return value;
}

char *cpu_id(void)
{
	g_autofree char *vendor = cpu_fact("vendor_id"), *family = cpu_fact("cpu family");
	g_autofree char *model = cpu_fact("model"), *stepping = cpu_fact("stepping");

	return vendor && family && model ? g_strjoin(",", vendor, family, model, stepping, NULL)
					 : NULL;
}

char *cpu_model(void)
{
	g_autofree char *name = cpu_fact("model name") ?: cpu_fact("cpu"), *id = cpu_id();
	g_autofree char *maker = cpu_fact("CPU implementer"), *part = cpu_fact("CPU part");

	if (maker && part)
		return g_strdup_printf("implementer %s, part %s", maker, part);
	return id ? g_strdup_printf("%s (%s)", name ?: "unnamed", id) : g_strdup(name ?: "unknown");
}
