/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `record --alloc`: preloads a library into the command, and stores the blocks that samples hit. */
#include <sys/mman.h>

#include "util/base/numbering.h"
#include "util/record/alloc/library.h"
#include "util/record/alloc/loadable.h"
#include "util/record/alloc/shadow.h"
#include "util/record/recorder/live-sites.h"
#include "util/record/recorder/observer.h"
#include "util/record/recorder/proc.h"

/* A line is looked up again this often. Until then, a new block there has the old one's name. */
#define LOOK_INTERVAL (100 * MILLISECOND)
/* One look takes five reads, so lines that one thread has to itself get none. */
#define LINE_SIZE 64
#define MAX_LINES 65536
#define REACH ((1 << SHADOW_STEP) + 1) /* entries, from a block's start to its end */

struct line {
	s32 first_tid;
	u64 first_time, last_look;
};

struct noted_block {
	u64 address, size, caller;
};

struct tracker {
	struct recorder *recorder;
	struct alloc_library library;
	GError *failure;			  /* to preload it */
	struct table line_numbers, block_numbers; /* by address and program */
	GArray *lines, *blocks;
	bool saw_heap, saw_block;
};

static void *create(struct recorder *recorder)
{
	struct tracker *tracker;

	if (!recorder->request->alloc)
		return NULL;
	tracker = g_new(struct tracker, 1);
	*tracker = (struct tracker){ recorder, .lines = cleared_array_new(struct line),
				     .blocks = cleared_array_new(struct noted_block) };
	if (is_foreign_program(recorder->options->command[0], true))
		fail(&tracker->failure,
		     "--alloc cannot reach into %s, which is 32-bit or for another CPU; leave it out",
		     recorder->options->command[0]);
	else
		alloc_library_preload(&tracker->library, &recorder->environment, &tracker->failure);
	return tracker;
}

static bool start(void *state, GError **error)
{
	struct tracker *tracker = state;

	if (!tracker->failure)
		return true;
	g_propagate_error(error, g_steal_pointer(&tracker->failure));
	return false;
}

/* 0 if the process has not loaded the library. */
static u64 find_shadow(const struct tracker *tracker, const struct live_process *process)
{
	for_each_extent(extent, process->space, 0) {
		const struct map *map = extent.map;

		/* Code has the same offset in the file as in memory. */
		if (map && map->protection & PROT_EXEC &&
		    strstr(map->dso->origin.path, tracker->library.name))
			return map->start - map->page_offset + tracker->library.shadow_address;
	}
	return 0;
}

static void store(struct tracker *tracker, const struct live_process *process,
		  struct noted_block block, u64 since)
{
	struct noted_block *known =
		numbered_item(tracker->blocks, struct noted_block,
			      number_of(&tracker->block_numbers, block.address, process->program));
	NATIVE_BYTES(data);

	tracker->saw_block = true;
	if (!memcmp(known, &block, sizeof(block)))
		return;
	*known = block;
	put_u64(&data, block.address);
	put_u64(&data, block.size);
	put_u64(&data, block.caller);
	recorder_attach(tracker->recorder, ATTACHMENT_ALLOCATION, process->pid, -1, since, &data);
}

/* Stores the blocks of @level that reach into @line. */
static void look_in_level(struct tracker *tracker, const struct live_thread *thread, u64 shadow,
			  u64 line, unsigned int level, u64 since)
{
	struct shadow_entry entries[REACH + LINE_SIZE / 16];
	u64 end = shadow_offset(line + LINE_SIZE - 1, level) + sizeof(*entries);

	if (!proc_read_memory(thread->tid, shadow + end - MIN(end, sizeof(entries)), entries,
			      sizeof(entries)))
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) {
		struct noted_block block = { entries[i].block & SHADOW_ADDRESS_MASK,
					     entries[i].block >> SHADOW_ADDRESS_BITS << 16 |
						     entries[i].caller >> SHADOW_ADDRESS_BITS,
					     entries[i].caller & SHADOW_ADDRESS_MASK };
		const struct map *code = space_map_at(thread->process->space, block.caller);

		if (!block.address || block.address >= line + LINE_SIZE ||
		    block.address + block.size <= line)
			continue;
		if (code && binary_of(code))
			binary_use(binary_of(code), thread->tid, code->start, code->end);
		store(tracker, thread->process, block, since);
	}
}

static void visit(struct tracker *tracker, const struct live_thread *thread, u64 address, u64 time)
{
	const struct map *map = space_map_at(thread->process->space, address);
	struct line *line;
	u64 shadow;

	if (!map || map->object || !(map->protection & PROT_WRITE))
		return;
	if (tracker->lines->len == MAX_LINES) {
		table_clear(&tracker->line_numbers);
		g_array_set_size(tracker->lines, 0);
	}
	address -= address % LINE_SIZE;
	line = numbered_item(tracker->lines, struct line,
			     number_of(&tracker->line_numbers, address, thread->process->program));
	if (!line->first_tid)
		*line = (struct line){ thread->tid, time, 0 };
	if (line->first_tid == thread->tid ||
	    (line->last_look && time < line->last_look + LOOK_INTERVAL))
		return;
	shadow = find_shadow(tracker, thread->process);
	tracker->saw_heap = true;
	for (unsigned int level = 0; shadow && level < SHADOW_LEVELS; level++)
		look_in_level(tracker, thread, shadow, address, level,
			      line->last_look ? time : line->first_time);
	line->last_look = time;
}

static void on_sample(void *state, const struct sample *sample, struct live_thread *thread)
{
	struct tracker *tracker = state;
	const struct sample_site *site;
	u64 values[MAX_SITE_VALUES];
	u32 failed;

	if (!thread || sample->mode != PERF_RECORD_MISC_USER)
		return;
	if (!is_timer_sample(sample)) {
		visit(tracker, thread, sample->addr, sample->time);
		return;
	}
	site = live_sites_find(tracker->recorder->sites, thread, sample);
	failed = site ? live_site_evaluate(site, thread, sample, values) : 0;
	for (u8 i = 0; site && i < site->nr_accesses; i++) {
		if (!(site->accesses[i].recalls & failed))
			visit(tracker, thread, values[site->accesses[i].address], sample->time);
	}
}

static void finish(void *state)
{
	struct tracker *tracker = state;

	if (tracker->saw_heap && !tracker->saw_block)
		recorder_note(
			tracker->recorder,
			"--alloc found no shared block from malloc() or new; it cannot see an allocator that is linked into the program");
}

static void destroy(void *state)
{
	struct tracker *tracker = state;

	g_clear_error(&tracker->failure);
	table_clear(&tracker->line_numbers);
	table_clear(&tracker->block_numbers);
	g_array_unref(tracker->lines);
	g_array_unref(tracker->blocks);
	g_free(tracker);
}

const struct observer alloc_observer = {
	.create = create,
	.start = start,
	.sample = on_sample,
	.finish = finish,
	.destroy = destroy,
};
