/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The description of a recording: its machine and its events. */
#include "tests/generator/internal.h"

#define MAX_IDS_PER_EVENT 256

#define ATTR_DISABLED_INHERIT (BIT(0) | BIT(1))
/* mmap, comm, task, mmap_data, mmap2 and comm_exec */
#define ATTR_TRACKING (BIT(8) | BIT(9) | BIT(13) | BIT(17) | BIT(23) | BIT(24))

static void event_free(void *data)
{
	struct gen_event *event = data;

	for (guint i = 0; i < event->fields->len; i++)
		g_free(g_array_index(event->fields, struct gen_field, i).declaration);
	g_array_unref(event->fields);
	g_free(event->name);
	g_free(event);
}

static void feature_free(void *content)
{
	if (content)
		bytes_clear(content);
	g_free(content);
}

struct gen *gen_new(const char *path)
{
	struct gen *gen = g_new0(struct gen, 1);
	g_autofree char *folder = NULL;

	gen->path = g_canonicalize_filename(path, NULL);
	folder = g_path_get_dirname(gen->path);
	gen->cache = g_build_filename(folder, ".debug", NULL);
	gen->container = (struct gen_container){ .attr_size = 128, .round_size = 20000 };
	gen->machine = (struct gen_machine){ .arch = "x86_64",
					     .cpuid = "GenuineIntel,6,143,8",
					     .hostname = "example",
					     .release = "6.12.0",
					     .nr_cpus = 8,
					     .nr_nodes = 2 };
	gen->clock = UINT64_C(1000000000000);
	gen->tick = 1000;
	gen->random = g_rand_new_with_seed(1);
	gen->events = g_ptr_array_new_with_free_func(event_free);
	gen->nodes = g_array_new(false, false, sizeof(struct gen_node));
	gen->pmus = g_array_new(false, false, sizeof(struct gen_pmu));
	gen->features = g_hash_table_new_full(NULL, NULL, NULL, feature_free);
	gen->symbols = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	gen->objects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, object_free);
	gen->build_id_paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return gen;
}

void gen_finish(struct gen *gen)
{
	gen_start(gen);
	output_close(gen);
	kernel_finish(gen);

	for (guint i = 0; i < gen->nodes->len; i++)
		g_free(g_array_index(gen->nodes, struct gen_node, i).cpus);
	for (guint i = 0; i < gen->pmus->len; i++)
		g_free(g_array_index(gen->pmus, struct gen_pmu, i).name);
	g_array_unref(gen->nodes);
	g_array_unref(gen->pmus);
	g_ptr_array_unref(gen->events);
	g_hash_table_unref(gen->features);
	g_hash_table_unref(gen->symbols);
	g_hash_table_unref(gen->objects);
	g_hash_table_unref(gen->build_id_paths);
	bytes_clear(&gen->build_ids);
	g_rand_free(gen->random);
	g_free(gen->counters);
	g_free(gen->cache);
	g_free(gen->path);
	g_free(gen);
}

struct gen_event *gen_event(struct gen *gen, const char *name)
{
	struct gen_event *event = g_new(struct gen_event, 1);
	unsigned int index = gen->events->len;

	*event = (struct gen_event){
		.name = g_strdup(name),
		.index = index,
		.type = PERF_TYPE_RAW,
		.config = 0x1cd + index,
		.period = 1000,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU |
			       PERF_SAMPLE_PERIOD | PERF_SAMPLE_WEIGHT_STRUCT |
			       PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_PHYS_ADDR,
		.read_format = PERF_FORMAT_ID,
		.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_TYPE_SAVE,
		.user_registers = 0xff0fff, /* what --user-regs takes on x86-64 */
		.user_stack_size = 8192,
		.flags = ATTR_DISABLED_INHERIT | ATTR_PRECISE | ATTR_SAMPLE_ID_ALL |
			 (index ? 0 : ATTR_TRACKING),
		.fields = g_array_new(false, false, sizeof(struct gen_field)),
	};
	g_ptr_array_add(gen->events, event);
	return event;
}

void gen_memory_events(struct gen *gen, u64 toggled)
{
	gen_event(gen, "cpu/mem-loads,ldlat=30/P")->sample_type ^= toggled;
	gen->store_event = gen->events->len;
	gen_event(gen, "cpu/mem-stores/P")->sample_type ^= toggled;
}

void gen_node(struct gen *gen, u32 id, const char *cpus, u64 start, u64 end)
{
	struct gen_node node = { id, g_strdup(cpus), start, end };

	g_array_append_val(gen->nodes, node);
}

void gen_pmu(struct gen *gen, const char *name, u32 type)
{
	struct gen_pmu pmu = { g_strdup(name), type };

	g_array_append_val(gen->pmus, pmu);
}

void gen_feature(struct gen *gen, unsigned int number, const struct bytes *content)
{
	struct bytes *copy = content ? g_new0(struct bytes, 1) : NULL;

	if (content)
		put_data(copy, content->data, content->size);
	g_hash_table_insert(gen->features, GUINT_TO_POINTER(number), copy);
}

static void add_even_nodes(struct gen *gen)
{
	u64 nr_cpus = gen->machine.nr_online ?: gen->machine.nr_cpus;
	u64 nr_nodes = MIN(gen->machine.nr_nodes, nr_cpus);

	for (u64 i = 0; i < nr_nodes; i++) {
		g_autofree char *cpus =
			g_strdup_printf("%" PRIu64 "-%" PRIu64, i * nr_cpus / nr_nodes,
					(i + 1) * nr_cpus / nr_nodes - 1);

		gen_node(gen, i, cpus, i * NODE_MEMORY, (i + 1) * NODE_MEMORY);
	}
}

void gen_start(struct gen *gen)
{
	if (gen->output)
		return;
	if (!gen->events->len)
		gen_memory_events(gen, 0);
	if (!gen->nodes->len)
		add_even_nodes(gen);
	gen->counters = g_new0(u64, 1 + (size_t)gen->events->len * ids_per_event(gen));
	gen->build_ids.big_endian = gen->container.big_endian;
	output_open(gen);
}

unsigned int group_size(const struct gen *gen, const struct gen_event *leader)
{
	unsigned int end = leader->index + 1;

	while (end < gen->events->len && event_at(gen, end)->is_member)
		end++;
	return end - leader->index;
}

unsigned int ids_per_event(const struct gen *gen)
{
	return CLAMP(gen->machine.nr_cpus, 1, MAX_IDS_PER_EVENT);
}

u64 sample_id(const struct gen *gen, const struct gen_event *event, u32 cpu)
{
	return 1 + (u64)event->index * ids_per_event(gen) + cpu % ids_per_event(gen);
}

void put_ids(struct bytes *out, const struct gen *gen, const struct gen_event *event)
{
	for (u32 cpu = 0; cpu < ids_per_event(gen); cpu++)
		put_u64(out, sample_id(gen, event, cpu));
}

static u64 attr_flags(const struct bytes *out, u64 flags)
{
	u64 stored = 0;

	for (unsigned int bit = 0; bit < 64; bit++)
		stored |= bit_field(out, flags >> bit, bit, 1);
	return stored;
}

void put_attr(struct bytes *out, const struct gen *gen, const struct gen_event *event)
{
	size_t end = out->size + gen->container.attr_size;
	u64 type = event->sample_type;

	put_u32(out, event->type);
	put_u32(out, gen->container.attr_size);
	put_u64(out, event->config);
	put_u64(out, event->period);
	put_u64(out, type);
	put_u64(out, event->read_format);
	put_u64(out, attr_flags(out, event->flags));
	put_zeros(out, 24); /* wakeup_events, bp_type, config1 and config2 */
	put_u64(out, type & PERF_SAMPLE_BRANCH_STACK ? event->branch_sample_type : 0);
	put_u64(out, type & PERF_SAMPLE_REGS_USER ? event->user_registers : 0);
	put_u32(out, type & PERF_SAMPLE_STACK_USER ? event->user_stack_size : 0);
	put_u32(out, 0); /* clockid */
	put_u64(out, type & PERF_SAMPLE_REGS_INTR ? event->user_registers : 0);
	put_zeros(out, gen->container.attr_size);
	out->size = end;
}
