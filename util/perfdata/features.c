/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The optional sections that describe the recorded machine and name its events. */
#include "util/base/text.h"
#include "util/perfdata/private.h"

#define RECORD_MISC_BUILD_ID_SIZE BIT(15)
#define NUMA_NODE_MIN_SIZE 24
#define MEMORY_NODE_MIN_SIZE 24

struct feature_input {
	struct recording *recording;
	struct recorded_machine *machine;
	struct cursor data; /* ->overrun stands for any damage */
	const char *excess; /* what there is too much of */
	unsigned int limit;
};

static char *take_string(struct cursor *data)
{
	u32 size = cursor_u32(data);

	return cursor_text(data, size);
}

/* A count of items that take at least @item_size bytes each: 0 if they cannot all be there. */
static u64 checked_count(struct cursor *data, u64 count, size_t item_size)
{
	if (count > data->left / item_size)
		data->overrun = true;
	return data->overrun ? 0 : count;
}

static bool exceeds(struct feature_input *in, u64 count, unsigned int limit, const char *what)
{
	if (count > limit) {
		in->excess = what;
		in->limit = limit;
	}
	return count > limit;
}

static void read_text(struct feature_input *in, char **field)
{
	g_autofree char *raw = take_string(&in->data);

	g_free(*field);
	*field = *raw ? text_escape(raw) : NULL;
}

static void read_tracing_data(struct feature_input *in)
{
	g_bytes_unref(in->recording->tracing_data);
	in->recording->tracing_data = g_bytes_new(in->data.at, in->data.left);
}

void feature_add_build_id(struct recording *recording, u16 misc, struct cursor *body)
{
	struct recorded_build_id entry = { .mode = misc & PERF_RECORD_MISC_CPUMODE_MASK };
	const u8 *bytes;

	cursor_u32(body); /* the machine's pid */
	bytes = cursor_take(body, MAX_BUILD_ID_SIZE);
	entry.id.size = cursor_u8(body);
	cursor_take(body, 3);
	if (!(misc & RECORD_MISC_BUILD_ID_SIZE))
		entry.id.size = MAX_BUILD_ID_SIZE;
	if (entry.id.size > MAX_BUILD_ID_SIZE)
		body->overrun = true;
	if (body->overrun)
		return;
	memcpy(entry.id.bytes, bytes, entry.id.size);
	entry.path = cursor_text(body, body->left);
	g_array_append_val(recording->machine.build_ids, entry);
}

static void read_build_ids(struct feature_input *in)
{
	while (in->data.left && !in->data.overrun) {
		struct cursor body;
		u16 misc, size;

		cursor_u32(&in->data);
		misc = cursor_u16(&in->data);
		size = cursor_u16(&in->data);
		body = cursor_slice(&in->data, 1, (u64)size - RECORD_HEADER_SIZE);
		feature_add_build_id(in->recording, misc, &body);
		in->data.overrun = body.overrun;
	}
}

static void read_nr_cpus(struct feature_input *in)
{
	u32 possible = cursor_u32(&in->data);
	u32 online = cursor_u32(&in->data);

	/* Early versions of perf wrote the two the other way round. */
	if (!in->data.overrun && !exceeds(in, MAX(possible, online), MAX_CPUS, "CPUs"))
		in->machine->nr_cpus = MAX(possible, online);
}

static void read_event_names(struct feature_input *in)
{
	struct recording *recording = in->recording;
	u64 count = checked_count(&in->data, cursor_u32(&in->data), PERF_ATTR_SIZE_VER0);
	u32 attr_size = cursor_u32(&in->data);

	for (u64 i = 0; i < count && !in->data.overrun; i++) {
		g_autofree char *name = NULL;
		const struct event *event;
		struct cursor ids;
		u32 nr_ids;

		cursor_take(&in->data, attr_size);
		nr_ids = cursor_u32(&in->data);
		name = take_string(&in->data);
		ids = cursor_slice(&in->data, nr_ids, sizeof(u64));
		event = count == recording->nr_events
				? recording->events[i]
				: recording_find_event(recording, cursor_u64(&ids));
		if (event && !in->data.overrun)
			event_set_name(recording->events[event->index], name);
	}
}

static bool add_group(struct recording *recording, const char *name, u32 first, u32 count)
{
	struct event *leader;

	if (!count || first >= recording->nr_events || count > recording->nr_events - first)
		return false;
	for (u32 i = first; i < first + count; i++) {
		if (recording->events[i]->leader->group_name)
			return false;
	}
	leader = recording->events[first];
	leader->group_name = text_escape(name);
	leader->nr_members = count;
	for (u32 i = first; i < first + count; i++)
		recording->events[i]->leader = leader;
	return true;
}

static void read_groups(struct feature_input *in)
{
	for (u32 left = cursor_u32(&in->data); left && !in->data.overrun; left--) {
		g_autofree char *name = take_string(&in->data);
		u32 first = cursor_u32(&in->data);
		u32 count = cursor_u32(&in->data);

		if (!add_group(in->recording, name, first, count))
			in->data.overrun = true;
	}
}

static void read_numa_nodes(struct feature_input *in)
{
	GArray *nodes = in->machine->numa_nodes;
	u64 count = checked_count(&in->data, cursor_u32(&in->data), NUMA_NODE_MIN_SIZE);

	g_array_set_size(nodes, 0);
	if (exceeds(in, count, MAX_NODES, "NUMA nodes"))
		return;
	while (count--) {
		struct numa_node node = { .id = cursor_u32(&in->data) };

		cursor_take(&in->data, 2 * sizeof(u64)); /* total and free memory */
		node.cpus = take_string(&in->data);
		g_array_append_val(nodes, node);
	}
	if (in->data.overrun)
		g_array_set_size(nodes, 0);
}

static void add_memory(GArray *ranges, u32 node, u64 start, u64 end)
{
	struct memory_range range = { start, end, node };
	struct memory_range *last =
		ranges->len ? &g_array_index(ranges, struct memory_range, ranges->len - 1) : NULL;

	if (last && last->node == node && last->end == start)
		last->end = end;
	else
		g_array_append_val(ranges, range);
}

/* A node has one bit for each block of physical memory. */
static void read_memory_node(struct feature_input *in, u64 block_size)
{
	GArray *ranges = in->machine->memory_ranges;
	u32 node = (u32)cursor_u64(&in->data);
	struct cursor words;
	u64 nr_bits;

	cursor_u64(&in->data); /* the count of bits, which comes again */
	nr_bits = cursor_u64(&in->data);
	words = cursor_slice(&in->data, nr_bits / 64 + (nr_bits % 64 != 0), sizeof(u64));
	for (u64 first = 0; words.left; first += 64) {
		for (u64 word = cursor_u64(&words); word; word &= word - 1) {
			u64 block = first + (u64)__builtin_ctzll(word);

			if (block < nr_bits)
				add_memory(ranges, node, block * block_size,
					   (block + 1) * block_size);
		}
		if (exceeds(in, ranges->len, MAX_MEMORY_RANGES, "ranges of physical memory"))
			return;
	}
}

static void read_memory_nodes(struct feature_input *in)
{
	u64 version = cursor_u64(&in->data);
	u64 block_size = cursor_u64(&in->data);
	u64 count = checked_count(&in->data, cursor_u64(&in->data), MEMORY_NODE_MIN_SIZE);

	if (version != 1 || exceeds(in, count, MAX_NODES, "memory nodes"))
		return;
	while (count-- && !in->excess)
		read_memory_node(in, block_size);
	if (in->data.overrun)
		g_array_set_size(in->machine->memory_ranges, 0);
}

static void set_line_size(struct feature_input *in, u32 size)
{
	if (size >= MIN_LINE_SIZE && size <= MAX_LINE_SIZE && !(size & (size - 1)))
		in->machine->line_size = size;
	else if (size)
		in->data.overrun = true;
}

static void read_line_size(struct feature_input *in)
{
	set_line_size(in, cursor_u32(&in->data));
}

/* Caches come by level, so the first that holds data gives the line size. */
static void read_caches(struct feature_input *in)
{
	if (cursor_u32(&in->data) != 1) /* the version */
		return;
	for (u32 left = cursor_u32(&in->data); left && !in->data.overrun; left--) {
		g_autofree char *type = NULL;
		u32 line_size;

		cursor_u32(&in->data); /* level */
		line_size = cursor_u32(&in->data);
		cursor_take(&in->data, 2 * sizeof(u32)); /* sets and ways */
		type = take_string(&in->data);
		g_free(take_string(&in->data)); /* size */
		g_free(take_string(&in->data)); /* CPUs */
		if (!in->data.overrun && !in->machine->line_size &&
		    strcmp(type, "Instruction") != 0)
			set_line_size(in, line_size);
	}
}

static void read_capabilities(struct feature_input *in)
{
	for (u32 left = cursor_u32(&in->data); left && !in->data.overrun; left--) {
		g_autofree char *name = take_string(&in->data);
		g_autofree char *value = take_string(&in->data);
		guint64 depth;

		if (!strcmp(name, "branches") &&
		    g_ascii_string_to_unsigned(value, 10, 1, G_MAXUINT16, &depth, NULL))
			in->machine->max_branches = MAX(in->machine->max_branches, (u32)depth);
	}
}

static void read_pmu_capabilities(struct feature_input *in)
{
	for (u32 left = cursor_u32(&in->data); left && !in->data.overrun; left--) {
		read_capabilities(in);
		g_free(take_string(&in->data)); /* the PMU's name */
	}
}

#define TEXT_FIELD(field) .text_offset = offsetof(struct recorded_machine, field)

static const struct feature_reader {
	const char *title;
	void (*read)(struct feature_input *in); /* NULL for a single string */
	size_t text_offset;
} readers[] = {
	[FEATURE_TRACING_DATA] = { "tracepoint formats", .read = read_tracing_data },
	[FEATURE_BUILD_ID] = { "build ids", .read = read_build_ids },
	[FEATURE_HOSTNAME] = { "host name", TEXT_FIELD(hostname) },
	[FEATURE_OS_RELEASE] = { "kernel release", TEXT_FIELD(os_release) },
	[FEATURE_ARCH] = { "architecture", TEXT_FIELD(arch) },
	[FEATURE_NR_CPUS] = { "count of CPUs", .read = read_nr_cpus },
	[FEATURE_CPU_DESC] = { "CPU name", TEXT_FIELD(cpu_name) },
	[FEATURE_CPUID] = { "CPU id", TEXT_FIELD(cpuid) },
	[FEATURE_EVENT_DESC] = { "event names", .read = read_event_names },
	[FEATURE_NUMA_TOPOLOGY] = { "NUMA topology", .read = read_numa_nodes },
	[FEATURE_GROUP_DESC] = { "event groups", .read = read_groups },
	[FEATURE_CACHE] = { "caches", .read = read_caches },
	[FEATURE_MEM_TOPOLOGY] = { "memory topology", .read = read_memory_nodes },
	[FEATURE_CPU_PMU_CAPS] = { "CPU capabilities", .read = read_capabilities },
	[FEATURE_PMU_CAPS] = { "PMU capabilities", .read = read_pmu_capabilities },
	[FEATURE_LINE_SIZE] = { "cache line size", .read = read_line_size },
};

bool feature_is_used(u64 feature)
{
	return feature < G_N_ELEMENTS(readers) && readers[feature].title;
}

bool feature_read(struct recording *recording, u64 feature, struct cursor section, GError **error)
{
	const struct feature_reader *reader = &readers[feature];
	struct feature_input in = { recording, &recording->machine, .data = section };

	if (reader->read)
		reader->read(&in);
	else
		read_text(&in, G_STRUCT_MEMBER_P(in.machine, reader->text_offset));

	if (in.excess)
		return fail(error, "%s has too many %s; the limit is %u", recording->name,
			    in.excess, in.limit);
	if (in.data.overrun)
		notes_add(recording->notes,
			  "%s: the section with its %s is %s; going on without it", recording->name,
			  reader->title, section.left ? "damaged" : "empty");
	return true;
}

static void clear_numa_node(void *node)
{
	g_free(((struct numa_node *)node)->cpus);
}

static void clear_build_id(void *entry)
{
	g_free(((struct recorded_build_id *)entry)->path);
}

void recorded_machine_init(struct recorded_machine *machine)
{
	machine->numa_nodes = g_array_new(false, false, sizeof(struct numa_node));
	machine->memory_ranges = g_array_new(false, false, sizeof(struct memory_range));
	machine->build_ids = g_array_new(false, false, sizeof(struct recorded_build_id));
	g_array_set_clear_func(machine->numa_nodes, clear_numa_node);
	g_array_set_clear_func(machine->build_ids, clear_build_id);
}

void recorded_machine_clear(struct recorded_machine *machine)
{
	for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
		if (readers[i].title && !readers[i].read)
			g_free(G_STRUCT_MEMBER(char *, machine, readers[i].text_offset));
	}
	g_array_unref(machine->numa_nodes);
	g_array_unref(machine->memory_ranges);
	g_array_unref(machine->build_ids);
}
