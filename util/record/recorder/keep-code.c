/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Saves the blocks of code that samples hit, where no file will have them later. */
#include <errno.h>
#include <sys/mman.h>

#include "util/base/numbering.h"
#include "util/record/recorder/live-code.h"
#include "util/record/recorder/observer.h"

/* A runtime that patches its code all the time could otherwise fill the disk. */
#define MAX_SAVED_SIZE (256 << 20)
/* How often the files are looked for: this much is lost if the recorder is killed. */
#define FILE_CHECK_INTERVAL (1000 * MILLISECOND)

/* Generated code, as it was last read. */
struct generated {
	u64 read_time;
	guint digest;
};

struct code_keeper {
	struct recorder *recorder;
	struct table blocks; /* (program, address) -> index in generated */
	GArray *generated;
	struct table examined; /* the anonymous maps that were found to be no copy of a file */
	struct table offsets;  /* (binary or else inode, offset) of the sampled blocks of files */
	GHashTable *unsaved;   /* struct binary * -> GArray of u64 offsets */
	size_t saved_size;
};

static void *create(struct recorder *recorder)
{
	struct code_keeper *keeper = g_new0(struct code_keeper, 1);

	keeper->recorder = recorder;
	keeper->generated = cleared_array_new(struct generated);
	keeper->unsaved = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	return keeper;
}

static bool has_room(struct code_keeper *keeper)
{
	if (keeper->saved_size < MAX_SAVED_SIZE)
		return true;
	recorder_note(
		keeper->recorder,
		"no more than 256 MB of code are saved, so later samples may be misread; record for a shorter time");
	return false;
}

static bool read_code(struct code_keeper *keeper, s32 tid, const struct map *map, u64 address,
		      struct live_code *code)
{
	if (live_code_read(tid, map, address, code))
		return has_room(keeper);
	if (errno == EPERM)
		recorder_note(
			keeper->recorder,
			"code without a file could not be saved, as the memory of its process may not be read; " HOW_TO_READ_MEMORY);
	return false;
}

static guint digest_of(const struct live_code *code)
{
	g_autoptr(GBytes) bytes = g_bytes_new_static(code->bytes, code->size);

	return g_bytes_hash(bytes);
}

/* A block is read again for the first sample that is younger than the last reading. */
static void keep_generated(struct code_keeper *keeper, const struct sample *sample,
			   const struct live_process *process, const struct map *map)
{
	u64 block = code_block_of(sample->ip);
	struct generated *known =
		numbered_item(keeper->generated, struct generated,
			      number_of(&keeper->blocks, process->program, block));
	bool is_new = !known->read_time;
	struct live_code code;
	NATIVE_BYTES(data);

	if (sample->time < known->read_time)
		return;
	if (!read_code(keeper, sample->tid, map, block, &code))
		return;
	known->read_time = recorder_now();
	if (!is_new && digest_of(&code) == known->digest)
		return;
	known->digest = digest_of(&code);
	put_code(&data,
		 &(struct attached_code){ ++keeper->recorder->last_id, CODE_BLOCK, block, "", "",
					  code.start, cursor_over(code.bytes, code.size, false) });
	recorder_attach(keeper->recorder, ATTACHMENT_CODE, process->pid, -1, sample->time, &data);
	keeper->saved_size += data.size;
}

static void save_file_block(struct code_keeper *keeper, s32 tid, const struct map *map, u64 address)
{
	struct build_id id =
		binary_of(map) ? binary_of(map)->build_id : (struct build_id){ .size = 0 };
	u64 inode = binary_of(map) ? binary_of(map)->inode : map->dso->origin.inode;
	u64 to_offset = map->page_offset - map->start;
	struct live_code code;
	NATIVE_BYTES(data);

	if (!read_code(keeper, tid, map, address, &code))
		return;
	put_file_code(&data,
		      &(struct attached_file_code){ id, inode, address + to_offset,
						    code.start + to_offset,
						    cursor_over(code.bytes, code.size, false) },
		      map->dso->origin.path);
	recorder_attach(keeper->recorder, ATTACHMENT_FILE_CODE, -1, -1, 0, &data);
	keeper->saved_size += data.size;
}

/* A file that is held can wait until it is found missing. */
static void keep_of_file(struct code_keeper *keeper, const struct sample *sample,
			 const struct map *map, u64 address)
{
	u64 block = code_block_of(address), offset = block - map->start + map->page_offset;
	u32 count = keeper->offsets.count;
	GArray *offsets;

	if (number_of(&keeper->offsets, binary_of(map) ? (uintptr_t)binary_of(map) : map->object,
		      offset) < count)
		return;
	if (!binary_of(map) || binary_of(map)->fd < 0) {
		save_file_block(keeper, sample->tid, map, block);
		return;
	}
	offsets = g_hash_table_lookup(keeper->unsaved, binary_of(map));
	if (!offsets) {
		offsets = g_array_new(false, false, sizeof(u64));
		g_hash_table_insert(keeper->unsaved, binary_of(map), offsets);
	}
	g_array_append_val(offsets, offset);
}

/* A sample in a helper is read at its call, to which the link register leads. */
static void keep_with_caller(struct code_keeper *keeper, const struct sample *sample,
			     const struct map *map)
{
	const struct arch *arch = arch_host();
	u64 link;

	keep_of_file(keeper, sample, map, sample->ip);
	if (arch->link_register != NO_REGISTER &&
	    sample_user_register(sample, arch->sampled_as[arch->link_register], &link) &&
	    link > map->start && link < map->end) {
		keep_of_file(keeper, sample, map, link - 1);
		keep_of_file(keeper, sample, map, link);
	}
}

static bool was_moved(struct code_keeper *keeper, struct live_thread *thread,
		      const struct sample *sample, const struct map *map)
{
	struct table_key key = { map->start, thread->process->program ^ map->time };

	if (map->shared || table_find(&keeper->examined, key) != TABLE_NONE)
		return false;
	if (moved_code_restore(keeper->recorder->tasks, thread, sample))
		return true;
	table_add(&keeper->examined, key);
	return false;
}

static void on_sample(void *state, const struct sample *sample, struct live_thread *thread)
{
	struct code_keeper *keeper = state;
	const struct map *map = thread && sample->mode == PERF_RECORD_MISC_USER
					? space_map_at(thread->process->space, sample->ip)
					: NULL;

	/* The vdso is the kernel's file, and a map that is not executable is no longer there. */
	if (!map || !(map->protection & PROT_EXEC) || map->dso->origin.kind == DSO_VDSO)
		return;
	if (is_generated_code(map) && was_moved(keeper, thread, sample, map))
		map = space_map_at(thread->process->space, sample->ip);
	if (!is_generated_code(map))
		keep_with_caller(keeper, sample, map);
	else if (!thread->process->has_runtime_reader)
		keep_generated(keeper, sample, thread->process, map);
}

static gboolean save_if_missing(void *file, void *blocks, void *keeper)
{
	struct binary *binary = file;
	struct dso dso = { .origin.path = binary->path, .held = binary };
	const struct map whole = { .end = UINT64_MAX, .dso = &dso };
	const GArray *offsets = blocks;

	if (binary_is_in_place(binary) || !binary_is_intact(binary))
		return false;
	for (guint i = 0; i < offsets->len; i++)
		save_file_block(keeper, 0, &whole, g_array_index(offsets, u64, i));
	return true;
}

static void finish(void *state)
{
	g_hash_table_foreach_remove(((struct code_keeper *)state)->unsaved, save_if_missing, state);
}

static u64 tick(void *state, u64 now)
{
	finish(state);
	return now + FILE_CHECK_INTERVAL;
}

static void destroy(void *state)
{
	struct code_keeper *keeper = state;

	table_clear(&keeper->blocks);
	table_clear(&keeper->examined);
	table_clear(&keeper->offsets);
	g_array_unref(keeper->generated);
	g_hash_table_unref(keeper->unsaved);
	g_free(keeper);
}

const struct observer code_observer = {
	.create = create,
	.sample = on_sample,
	.tick = tick,
	.finish = finish,
	.destroy = destroy,
};
