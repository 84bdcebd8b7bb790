/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The first scan learns hints; the second uses them. */
#include "util/samples/timer/scan.h"

#include "util/callchain/stacks.h"
#include "util/samples/timer/hints.h"
#include "util/sort.h"

/* Outside these lies no user memory: the instruction was about to fault, or was masked off. */
#define FIRST_ADDRESS SMALLEST_PAGE
#define LAST_ADDRESS (BIT(56) - 1)

/* Code that cannot be read gets a note if it holds this share of the samples. */
#define NOTEWORTHY_SHARE 0.01

struct place {
	struct dso *dso;
	u64 link_address;
	struct x86_site *site; /* NULL if the code cannot be read */
	u64 nr_samples;
};

struct scanner {
	struct timer_scan *scan;
	struct session *session;
	const struct event *event;
	struct stacks *stacks;
	size_t register_offsets[X86_NR_REGISTERS], registers_size; /* in a sample's user_regs */

	struct table threads, places, lines;
	struct hints *hints;

	/* Of the sample at hand. */
	struct tick tick;
	u64 values[X86_MAX_VALUES];
};

static struct place *find_place(struct scanner *scanner, const struct sample *sample)
{
	const struct map *map = machine_find_map(scanner->session->machine, PERF_RECORD_MISC_USER,
						 sample->pid, sample->time, sample->ip);
	struct table_key key = { 0 };
	GArray *places = scanner->scan->places;
	u32 index;

	if (map)
		key = (struct table_key){ (uintptr_t)map->dso, map_offset(map, sample->ip) };
	index = table_add(&scanner->places, key);
	if (index == places->len) {
		struct place place = { .dso = map ? map->dso : NULL };
		const struct x86_function *function = NULL;

		if (map && dso_link_address(map->dso, key.b, &place.link_address))
			function = x86_functions_find(scanner->scan->functions, map->dso,
						      place.link_address);
		if (function)
			place.site = x86_site_new(function, place.link_address);
		g_array_append_val(places, place);
	}
	return &g_array_index(places, struct place, index);
}

/* Takes the next timer sample in user code off @block, and starts scanner->tick for it. */
static struct place *next_tick(struct scanner *scanner, struct block *block, struct sample *sample)
{
	struct table_key thread;
	struct place *place;

	do {
		if (!block_next_sample(block, sample))
			return NULL;
	} while (sample->event != scanner->event || sample->mode != PERF_RECORD_MISC_USER);

	place = find_place(scanner, sample);
	thread = (struct table_key){ (u32)sample->pid, (u32)sample->tid };
	scanner->tick = (struct tick){
		.time = sample->time,
		.bias = sample->ip - place->link_address,
		.site = sample->user_regs_abi == PERF_SAMPLE_REGS_ABI_64 ? place->site : NULL,
		.first_touch = scanner->scan->touches->len,
		.pid = sample->pid,
		.tid = sample->tid,
		.thread = table_add(&scanner->threads, thread),
		.cpu = sample->cpu < MAX_CPUS ? sample->cpu : ACCESS_NO_CPU,
	};
	return place;
}

/* Once for the event: sample_user_register() would search for each register of each sample. */
static void place_registers(struct scanner *scanner)
{
	u64 mask = scanner->event->attr.sample_regs_user;

	for (unsigned int reg = 0; reg < X86_NR_REGISTERS; reg++)
		scanner->register_offsets[reg] =
			sizeof(u64) *
			__builtin_popcountll(mask & (BIT(x86_perf_register(reg)) - 1));
	scanner->registers_size = sizeof(u64) * __builtin_popcountll(mask);
}

static bool read_observation(struct scanner *scanner, const struct sample *sample,
			     struct observation *observation)
{
	const struct tick *tick = &scanner->tick;

	observation->site = tick->site;
	observation->pid = tick->pid;
	observation->thread = tick->thread;
	observation->values = scanner->values;
	observation->state.bias = tick->bias;
	for (unsigned int reg = 0; reg < X86_NR_REGISTERS; reg++)
		observation->state.registers[reg] =
			cursor_peek_u64(&sample->user_regs, scanner->register_offsets[reg]);
	return sample->user_regs.left >= scanner->registers_size;
}

static void learn_hints(void *context, unsigned int worker G_GNUC_UNUSED, struct block *block)
{
	struct scanner *scanner = context;
	struct observation observation;
	struct sample sample;

	while (next_tick(scanner, block, &sample)) {
		const struct x86_site *site = scanner->tick.site;

		if (site && read_observation(scanner, &sample, &observation))
			hints_learn(scanner->hints, &observation);
	}
}

static struct table_key line_key(const struct scanner *scanner, u64 address)
{
	struct table_key key = machine_memory_key(scanner->session->machine, scanner->tick.pid,
						  scanner->tick.time, address);

	key.a /= X86_LINE_SIZE;
	return key;
}

static void add_touch(struct scanner *scanner, struct touch touch, bool writes)
{
	struct touched_line first = { .key = line_key(scanner, touch.address),
				      .first_thread = scanner->tick.thread };
	struct timer_scan *scan = scanner->scan;
	struct touched_line *line;

	touch.line = table_add(&scanner->lines, first.key);
	if (touch.line == scan->lines->len)
		g_array_append_val(scan->lines, first);
	line = touch_line(scan, &touch);
	line->has_other_thread |= line->first_thread != scanner->tick.thread;
	line->written |= writes;
	g_array_append_val(scan->touches, touch);
	scanner->tick.nr_touches++;
}

/* An access that crosses into the next line touches both. */
static void add_access(struct scanner *scanner, u8 index)
{
	const struct x86_access *access = &scanner->tick.site->accesses[index];
	u64 address = scanner->values[access->address];
	unsigned int size = CLAMP(access->memory->size, 1, X86_LINE_SIZE);
	struct touch touch = {
		.address = address,
		.access = index,
		.size = MIN(size, X86_LINE_SIZE - address % X86_LINE_SIZE),
		.blamed = access->blamed,
	};

	if (address < FIRST_ADDRESS || address > LAST_ADDRESS)
		return;
	add_touch(scanner, touch, access->memory->writes);
	if (touch.size < size) {
		struct touch rest = { .address = address + touch.size,
				      .access = index,
				      .size = size - touch.size };

		add_touch(scanner, rest, access->memory->writes);
	}
}

static void add_accesses(struct scanner *scanner, const struct sample *sample)
{
	const struct x86_site *site = scanner->tick.site;
	struct observation observation;

	if (!site || !site->nr_accesses || !read_observation(scanner, sample, &observation))
		return;
	hints_evaluate(scanner->hints, &observation);
	for (u8 i = 0; i < site->nr_accesses; i++) {
		if (hints_confirm(scanner->hints, &observation, &site->accesses[i]))
			add_access(scanner, i);
	}
}

static void collect_ticks(void *context, unsigned int worker, struct block *block)
{
	struct scanner *scanner = context;
	struct sample sample;

	for (struct place *place; (place = next_tick(scanner, block, &sample));) {
		place->nr_samples++;
		add_accesses(scanner, &sample);
		if (scanner->stacks && scanner->tick.nr_touches)
			scanner->tick.stack = stacks_capture(scanner->stacks, worker, &sample);
		g_array_append_val(scanner->scan->ticks, scanner->tick);
	}
}

static const char *why_unreadable(struct dso *dso)
{
	if (!dso)
		return "the recording does not say what was mapped there";
	if (dso->origin.kind == DSO_JIT)
		return "generated code is not recorded";
	if (!dso_elf(dso))
		return "the file is missing or has changed; put the recorded one back, or give --symfs";
	return "it is not x86-64 code with symbols or an unwind table, or has changed";
}

static void note_unreadable(const struct timer_scan *scan, struct notes *notes)
{
	g_autofree struct place *sums = g_new0(struct place, scan->places->len);
	struct table objects = { 0 };

	for (guint i = 0; i < scan->places->len; i++) {
		const struct place *place = &g_array_index(scan->places, struct place, i);
		struct place *sum = &sums[table_add(
			&objects, (struct table_key){ .a = (uintptr_t)place->dso })];

		sum->dso = place->dso;
		sum->nr_samples += place->site ? 0 : place->nr_samples;
	}
	for (u32 i = 0; i < objects.count; i++) {
		double share = (double)sums[i].nr_samples / scan->ticks->len;

		if (share >= NOTEWORTHY_SHARE)
			notes_add(
				notes,
				"No accesses can be inferred from %.0f%% of the samples, in %s: %s.",
				100 * share, sums[i].dso ? sums[i].dso->long_name : "unknown code",
				why_unreadable(sums[i].dso));
	}
	table_clear(&objects);
}

/* The ticks are large, so only their times are sorted, and each is then moved once. */
static void sort_ticks(struct timer_scan *scan)
{
	g_autoptr(GArray) unsorted = scan->ticks;
	g_autofree struct keyed *order = g_new(struct keyed, unsorted->len);
	struct keyed *spare = g_new(struct keyed, unsorted->len);

	for (guint i = 0; i < unsorted->len; i++) {
		const struct tick *tick = &g_array_index(unsorted, struct tick, i);

		order[i] = (struct keyed){ tick->time, tick };
	}
	sort_keyed(order, spare, unsorted->len);
	g_free(spare);
	scan->ticks = g_array_sized_new(false, false, sizeof(struct tick), unsorted->len);
	g_array_set_size(scan->ticks, unsorted->len);
	for (guint i = 0; i < unsorted->len; i++)
		g_array_index(scan->ticks, struct tick, i) = *(const struct tick *)order[i].item;
}

static bool run_scans(struct scanner *scanner, GError **error)
{
	struct session *session = scanner->session;

	return session_load(session, error) &&
	       (!scanner->stacks || stacks_prepare(scanner->stacks, error)) &&
	       session_scan_serial(session, learn_hints, scanner, error) &&
	       session_scan_serial(session, collect_ticks, scanner, error);
}

struct timer_scan *timer_scan_new(struct session *session, const struct event *event,
				  struct stacks *stacks, GError **error)
{
	AUTO(timer_scan_free) struct timer_scan *scan = g_new0(struct timer_scan, 1);
	AUTO(hints_free) struct hints *hints = hints_new();
	struct scanner scanner = {
		.scan = scan,
		.session = session,
		.event = event,
		.stacks = stacks,
		.hints = hints,
	};
	bool done;

	scan->ticks = g_array_new(false, false, sizeof(struct tick));
	scan->touches = g_array_new(false, false, sizeof(struct touch));
	scan->lines = g_array_new(false, false, sizeof(struct touched_line));
	scan->places = g_array_new(false, false, sizeof(struct place));
	scan->functions = x86_functions_new();

	place_registers(&scanner);
	done = run_scans(&scanner, error);
	scan->nr_threads = scanner.threads.count;
	table_clear(&scanner.threads);
	table_clear(&scanner.places);
	table_clear(&scanner.lines);

	if (!done)
		return NULL;
	sort_ticks(scan);
	note_unreadable(scan, session->notes);
	return g_steal_pointer(&scan);
}

void timer_scan_free(struct timer_scan *scan)
{
	for (guint i = 0; i < scan->places->len; i++)
		g_clear_pointer(&g_array_index(scan->places, struct place, i).site, x86_site_free);
	g_array_unref(scan->places);
	g_array_unref(scan->ticks);
	g_array_unref(scan->touches);
	g_array_unref(scan->lines);
	x86_functions_free(scan->functions);
	g_free(scan);
}
