/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The commands that describe a recording before its first record. */
#include "tests/generator/internal.h"
#include "tests/generator/line.h"

static const struct name sample_fields[] = {
	{ "ip", PERF_SAMPLE_IP },
	{ "tid", PERF_SAMPLE_TID },
	{ "time", PERF_SAMPLE_TIME },
	{ "addr", PERF_SAMPLE_ADDR },
	{ "read", PERF_SAMPLE_READ },
	{ "callchain", PERF_SAMPLE_CALLCHAIN },
	{ "id", PERF_SAMPLE_ID },
	{ "cpu", PERF_SAMPLE_CPU },
	{ "period", PERF_SAMPLE_PERIOD },
	{ "stream-id", PERF_SAMPLE_STREAM_ID },
	{ "raw", PERF_SAMPLE_RAW },
	{ "branches", PERF_SAMPLE_BRANCH_STACK },
	{ "regs", PERF_SAMPLE_REGS_USER },
	{ "stack", PERF_SAMPLE_STACK_USER },
	{ "old-weight", PERF_SAMPLE_WEIGHT },
	{ "source", PERF_SAMPLE_DATA_SRC },
	{ "identifier", PERF_SAMPLE_IDENTIFIER },
	{ "transaction", PERF_SAMPLE_TRANSACTION },
	{ "intr-regs", PERF_SAMPLE_REGS_INTR },
	{ "phys", PERF_SAMPLE_PHYS_ADDR },
	{ "aux", PERF_SAMPLE_AUX },
	{ "cgroup", PERF_SAMPLE_CGROUP },
	{ "data-page", PERF_SAMPLE_DATA_PAGE_SIZE },
	{ "code-page", PERF_SAMPLE_CODE_PAGE_SIZE },
	{ "weight", PERF_SAMPLE_WEIGHT_STRUCT },
	{ 0 },
};

static const struct name read_fields[] = {
	{ "enabled", PERF_FORMAT_TOTAL_TIME_ENABLED },
	{ "running", PERF_FORMAT_TOTAL_TIME_RUNNING },
	{ "id", PERF_FORMAT_ID },
	{ "group", PERF_FORMAT_GROUP },
	{ "lost", READ_FORMAT_LOST },
	{ 0 },
};

static const struct name branch_filters[] = {
	{ "user", PERF_SAMPLE_BRANCH_USER },
	{ "kernel", PERF_SAMPLE_BRANCH_KERNEL },
	{ "any", PERF_SAMPLE_BRANCH_ANY },
	{ "call", PERF_SAMPLE_BRANCH_ANY_CALL },
	{ "call-stack", PERF_SAMPLE_BRANCH_CALL_STACK },
	{ "type", PERF_SAMPLE_BRANCH_TYPE_SAVE },
	{ "hw-index", PERF_SAMPLE_BRANCH_HW_INDEX },
	{ "counters", BRANCH_SAMPLE_COUNTERS },
	{ 0 },
};

static const struct name attr_flags[] = {
	{ "exclude-user", ATTR_EXCLUDE_USER },
	{ "exclude-kernel", ATTR_EXCLUDE_KERNEL },
	{ "exclude-hv", ATTR_EXCLUDE_HV },
	{ "exclude-user-chain", ATTR_EXCLUDE_CALLCHAIN_USER },
	{ "precise", ATTR_PRECISE },
	{ "sample-id-all", ATTR_SAMPLE_ID_ALL },
	{ 0 },
};

static const struct name features[] = {
	{ "tracing", FEATURE_TRACING_DATA },
	{ "build-ids", FEATURE_BUILD_ID },
	{ "hostname", FEATURE_HOSTNAME },
	{ "release", FEATURE_OS_RELEASE },
	{ "arch", FEATURE_ARCH },
	{ "cpus", FEATURE_NR_CPUS },
	{ "cpuid", FEATURE_CPUID },
	{ "events", FEATURE_EVENT_DESC },
	{ "numa", FEATURE_NUMA_TOPOLOGY },
	{ "groups", FEATURE_GROUP_DESC },
	{ "caches", FEATURE_CACHE },
	{ "memory", FEATURE_MEM_TOPOLOGY },
	{ 0 },
};

void run_container(struct line *line)
{
	struct gen_container *container = &line->gen->container;
	const char *cache = take_option(line, "cache", NULL);

	if (take_flag(line, "file"))
		container->layout = GEN_FILE;
	if (take_flag(line, "pipe"))
		container->layout = GEN_PIPE;
	if (take_flag(line, "directory"))
		container->layout = GEN_DIRECTORY;
	container->big_endian |= take_flag(line, "big-endian");
	container->killed |= take_flag(line, "killed");
	container->zstd = take_number(line, "zstd", container->zstd);
	container->attr_size = take_number(line, "attr-size", container->attr_size);
	container->round_size = take_number(line, "round", container->round_size);
	container->interleave = take_number(line, "interleave", container->interleave);
	if (cache) {
		g_free(line->gen->cache);
		line->gen->cache = g_canonicalize_filename(cache, NULL);
	}
}

void run_machine(struct line *line)
{
	struct gen_machine *machine = &line->gen->machine;

	machine->arch = parse_text(take_option(line, "arch", machine->arch));
	machine->cpuid = parse_text(take_option(line, "cpuid", machine->cpuid));
	machine->hostname = parse_text(take_option(line, "hostname", machine->hostname));
	machine->release = parse_text(take_option(line, "release", machine->release));
	machine->nr_cpus = take_number(line, "cpus", machine->nr_cpus);
	machine->nr_online = take_number(line, "online", machine->nr_online);
	machine->nr_nodes = take_number(line, "nodes", machine->nr_nodes);
	machine->line_size = take_number(line, "line", machine->line_size);
	machine->max_branches = take_number(line, "max-branches", machine->max_branches);
}

void run_node(struct line *line)
{
	u64 start = take_number(line, "start", line->gen->nodes->len * NODE_MEMORY);
	u64 size = take_number(line, "size", NODE_MEMORY);
	u32 id = parse_value(line, take_word(line, NULL), NULL);

	gen_node(line->gen, id, take_word(line, ""), start, start + size);
}

void run_pmu(struct line *line)
{
	const char *name = take_word(line, NULL);

	gen_pmu(line->gen, name, parse_value(line, take_word(line, NULL), NULL));
}

/* What `perf record -e cpu-clock:u -F 4000 --user-regs --sample-cpu -d` asks for. */
static void make_timer(struct gen_event *event)
{
	event->type = PERF_TYPE_SOFTWARE;
	event->config = PERF_COUNT_SW_CPU_CLOCK;
	event->period = 4000;
	event->flags &= ~ATTR_PRECISE;
	event->flags |= ATTR_FREQ | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV;
	event->sample_type &= ~(u64)(PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_PHYS_ADDR);
	event->sample_type |= PERF_SAMPLE_REGS_USER;
}

static void add_fields(struct line *line, struct gen_event *event, const char *list)
{
	g_auto(GStrv) fields = g_strsplit(list, ",", -1);

	for (char **field = fields; *field; field++) {
		g_auto(GStrv) parts = g_strsplit(*field, ":", 2);

		gen_event_field(event, g_strstrip(parts[0]),
				parts[1] ? parse_value(line, parts[1], NULL) : 8);
	}
}

static void take_bits(struct line *line, const char *key, const struct name *names, u64 *bits)
{
	*bits = parse_bits(line, take_option(line, key, ""), names, *bits);
}

static void take_layout(struct line *line, struct gen_event *event)
{
	take_bits(line, "sample", sample_fields, &event->sample_type);
	take_bits(line, "read", read_fields, &event->read_format);
	take_bits(line, "branch", branch_filters, &event->branch_sample_type);
	take_bits(line, "flags", attr_flags, &event->flags);
	event->user_registers = take_number(line, "regs", event->user_registers);
	event->user_stack_size = take_number(line, "stack", event->user_stack_size);
}

void run_event(struct line *line)
{
	struct gen_event *event = gen_event(line->gen, parse_text(take_word(line, NULL)));
	u64 frequency = take_number(line, "freq", 0);

	if (take_flag(line, "timer"))
		make_timer(event);
	add_fields(line, event, take_option(line, "fields", ""));
	event->is_member = take_flag(line, "member");
	event->group_name = take_option(line, "group", NULL);
	event->type = take_number(line, "type", event->type);
	event->config = take_number(line, "config", event->config);
	event->period = frequency ?: take_number(line, "period", event->period);
	event->flags |= frequency ? ATTR_FREQ : 0;
	take_layout(line, event);
}

void run_memory_events(struct line *line)
{
	struct gen *gen = line->gen;
	g_autoptr(GPtrArray) words = g_ptr_array_copy(line->words, NULL, NULL);
	struct line again = *line;

	again.words = words;
	gen_memory_events(gen, 0);
	take_layout(line, event_at(gen, gen->store_event - 1));
	take_layout(&again, event_at(gen, gen->store_event));
}

void run_without(struct line *line)
{
	while (line->words->len)
		gen_feature(line->gen, parse_value(line, take_word(line, NULL), features), NULL);
}

void run_feature(struct line *line)
{
	BYTES(content, line->gen->container.big_endian);
	unsigned int number = parse_value(line, take_word(line, NULL), features);

	parse_bytes(line, take_word(line, ""), &content);
	gen_feature(line->gen, number, &content);
}
