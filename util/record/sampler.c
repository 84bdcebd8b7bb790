/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/sampler.h"

#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/record/request.h"
#include "util/record/ring.h"

#define USUAL_LATENCY 30

/* These give some hundred samples in a few milliseconds, a third of them of loads and stores. */
#define TRIAL_PERIOD 0x10000
#define TRIAL_ROUNDS 4000000
#define LEAST_TRIAL_SAMPLES 20

struct unit {
	char *name;
	unsigned int events;
	bool needs_aux; /* PEBS since Sapphire Rapids: loads need a group leader */
	bool filters_latency, filters_modes; /* IBS */
};

/* The first line of a file in @directory, or NULL. */
static char *read_attribute(const char *directory, const char *name)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	char *text;

	return g_file_get_contents(path, &text, NULL, NULL) ? g_strchomp(text) : NULL;
}

static bool has_attribute(const char *directory, const char *name)
{
	g_autofree char *text = read_attribute(directory, name);

	return text;
}

static bool attribute_is(const char *directory, const char *name, const char *value)
{
	g_autofree char *text = read_attribute(directory, name);

	return !g_strcmp0(text, value);
}

static bool is_core_pmu(const char *directory, const char *name)
{
	return !strcmp(name, "cpu") || has_attribute(directory, "cpus");
}

static enum sampler_kind inspect_unit(struct unit *unit, const char *directory, const char *machine)
{
	if (!strcmp(unit->name, "ibs_op")) {
		unit->events = BIT(MEMORY_BOTH);
		unit->filters_latency = attribute_is(directory, "caps/ldlat", "1");
		unit->filters_modes = has_attribute(directory, "format/swfilt");
		return SAMPLER_IBS;
	}
	if (g_str_has_prefix(unit->name, "arm_spe_")) {
		unit->events = BIT(MEMORY_LOADS) | BIT(MEMORY_STORES) | BIT(MEMORY_BOTH);
		return SAMPLER_SPE;
	}
	/* A guest may be shown the events of its CPU model, but not the PEBS that they need. */
	if (!is_core_pmu(directory, unit->name) || attribute_is(directory, "caps/max_precise", "0"))
		return SAMPLER_NONE;
	if (has_attribute(directory, "events/mem-loads"))
		unit->events |= BIT(MEMORY_LOADS);
	if (has_attribute(directory, "events/mem-stores"))
		unit->events |= BIT(MEMORY_STORES);
	unit->needs_aux = has_attribute(directory, "events/mem-loads-aux");
	if (!unit->events)
		return SAMPLER_NONE;
	return g_str_has_prefix(machine, "ppc") ? SAMPLER_POWER : SAMPLER_PEBS;
}

static void clear_unit(void *unit)
{
	g_free(((struct unit *)unit)->name);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *sorted_names(const char *directory)
{
	g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

	for (const char *name; listing && (name = g_dir_read_name(listing));)
		g_ptr_array_add(names, g_strdup(name));
	g_ptr_array_sort(names, compare_names);
	return names;
}

struct sampler *sampler_find(const char *sysfs, const char *machine)
{
	g_autofree char *devices = g_build_filename(sysfs, "bus/event_source/devices", NULL);
	g_autoptr(GPtrArray) names = sorted_names(devices);
	g_autoptr(GString) cpus = g_string_new(NULL);
	struct sampler *sampler = g_new0(struct sampler, 1);
	bool skipped_core = false;

	sampler->units = g_array_new(false, false, sizeof(struct unit));
	g_array_set_clear_func(sampler->units, clear_unit);
	for (guint i = 0; i < names->len; i++) {
		g_autofree char *directory = g_build_filename(devices, names->pdata[i], NULL);
		g_autofree char *own_cpus = read_attribute(directory, "cpus");
		g_autofree char *type = read_attribute(directory, "type");
		struct unit unit = { .name = names->pdata[i] };
		enum sampler_kind kind = inspect_unit(&unit, directory, machine);

		if (kind == SAMPLER_NONE) {
			skipped_core |= own_cpus != NULL;
			continue;
		}
		if (own_cpus)
			g_string_append_printf(cpus, "%s%s", cpus->len ? "," : "", own_cpus);
		unit.name = g_strdup(unit.name);
		g_array_append_val(sampler->units, unit);
		sampler->kind = kind;
		sampler->type = type ? (u32)g_ascii_strtoull(type, NULL, 10) : 0;
		sampler->events |= unit.events;
		sampler->separates_modes = kind != SAMPLER_IBS || unit.filters_modes;
		sampler->filters_latency = unit.filters_latency;
	}
	if (skipped_core && cpus->len)
		sampler->some_cpus = g_strdup(cpus->str);
	return sampler;
}

void sampler_free(struct sampler *sampler)
{
	g_array_unref(sampler->units);
	g_free(sampler->some_cpus);
	g_free(sampler);
}

/* On the CPU and not on the thread, which IBS can follow only since Linux 6.2. */
static void take_trial_samples(const struct sampler *sampler, struct bytes *records)
{
	struct perf_event_attr attr = { .type = sampler->type,
					.sample_period = TRIAL_PERIOD,
					.sample_type = PERF_SAMPLE_DATA_SRC };
	struct ring ring;

	if (!sampler->type || !ring_open(&ring, &attr, -1, sched_getcpu(), 4 * SMALLEST_PAGE))
		return;
	ioctl(ring.fd, PERF_EVENT_IOC_ENABLE, 0);
	for (volatile int round = 0; round < TRIAL_ROUNDS;)
		round++;
	ring_drain(&ring, records);
	ring_close(&ring);
}

bool sampler_lacks_sources(const struct sampler *sampler)
{
	unsigned int nr_samples = 0;
	NATIVE_BYTES(records);

	take_trial_samples(sampler, &records);
	for (size_t at = 0; at < records.size; at += record_size_at(&records, at)) {
		const struct perf_event_header *header = (const void *)(records.data + at);

		if (header->type != PERF_RECORD_SAMPLE)
			continue;
		if (((const union perf_mem_data_src *)(header + 1))->mem_op &
		    (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE))
			return false;
		nr_samples++;
	}
	return nr_samples >= LEAST_TRIAL_SAMPLES;
}

const char *sampler_event_name(const struct sampler *sampler, enum memory_event event)
{
	static const char *const names[][NR_MEMORY_EVENTS] = {
		[SAMPLER_PEBS] = { "ldlat-loads", "ldlat-stores" },
		[SAMPLER_IBS] = { [MEMORY_BOTH] = "mem-ldst" },
		[SAMPLER_SPE] = { "spe-load", "spe-store", "spe-ldst" },
		[SAMPLER_POWER] = { "ldlat-loads", "ldlat-stores" },
	};

	return sampler->events & BIT(event) ? names[sampler->kind][event] : NULL;
}

static char *pebs_selector(const struct unit *unit, enum memory_event event, unsigned int latency)
{
	if (event == MEMORY_STORES)
		return g_strdup_printf("%s/mem-stores/P", unit->name);
	if (unit->needs_aux)
		return g_strdup_printf("{%s/mem-loads-aux/,%s/mem-loads,ldlat=%u/}:P", unit->name,
				       unit->name, latency);
	return g_strdup_printf("%s/mem-loads,ldlat=%u/P", unit->name, latency);
}

static char *spe_selector(const struct unit *unit, enum memory_event event, unsigned int latency,
			  bool physical)
{
	g_autofree char *filter =
		event == MEMORY_STORES
			? g_strdup("store_filter=1")
			: g_strdup_printf("load_filter=1,%smin_latency=%u",
					  event == MEMORY_BOTH ? "store_filter=1," : "", latency);

	return g_strdup_printf("%s/ts_enable=1,%s%s/", unit->name, physical ? "pa_enable=1," : "",
			       filter);
}

/* IBS does not filter by latency unless asked, since it then drops the stores. */
static char *ibs_selector(const struct unit *unit, const struct sampling *sampling)
{
	g_autoptr(GString) terms = g_string_new(NULL);

	if (unit->filters_latency)
		g_string_printf(terms, "ldlat=%u",
				sampling->latency == DEFAULT_LATENCY ? 0 : sampling->latency);
	if (unit->filters_modes && sampling->one_mode)
		g_string_append_printf(terms, "%sswfilt=1", terms->len ? "," : "");
	return g_strdup_printf("%s/%s/", unit->name, terms->str);
}

static char *selector(enum sampler_kind kind, const struct unit *unit, enum memory_event event,
		      const struct sampling *sampling)
{
	u32 latency = sampling->latency == DEFAULT_LATENCY ? USUAL_LATENCY : sampling->latency;

	if (kind == SAMPLER_PEBS)
		return pebs_selector(unit, event, latency);
	if (kind == SAMPLER_SPE)
		return spe_selector(unit, event, latency, sampling->physical);
	if (kind == SAMPLER_IBS)
		return ibs_selector(unit, sampling);
	return g_strdup_printf("%s/mem-%s/", unit->name,
			       event == MEMORY_LOADS ? "loads" : "stores");
}

GPtrArray *sampler_selectors(const struct sampler *sampler, unsigned int events,
			     const struct sampling *sampling)
{
	GPtrArray *selectors = g_ptr_array_new_with_free_func(g_free);

	for (guint i = 0; i < sampler->units->len; i++) {
		const struct unit *unit = &g_array_index(sampler->units, struct unit, i);

		for (enum memory_event event = 0; event < NR_MEMORY_EVENTS; event++) {
			if (events & unit->events & BIT(event))
				g_ptr_array_add(selectors,
						selector(sampler->kind, unit, event, sampling));
		}
	}
	return selectors;
}
