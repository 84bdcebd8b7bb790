/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the file of code that a loader has copied to anonymous memory, as it does for huge pages.
 * The rest of the file stays mapped beside the copy, and so tells where each segment belongs.
 */

#include <gelf.h>

#include "util/record/recorder/live-code.h"

/* How many stretches on each side are tried. Huge pages cut a segment into three. */
#define MAX_DISTANCE 4

struct search {
	s32 tid;
	u64 address;
	struct map copy; /* as far as nothing has been mapped over it */
	struct live_code in_memory;
};

static GArray *load_segments(const struct binary *binary)
{
	GArray *segments = g_array_new(false, false, sizeof(GElf_Phdr));
	Elf *elf = elf_begin(binary->fd, ELF_C_READ, NULL);
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			g_array_append_val(segments, segment);
	}
	elf_end(elf);
	return segments;
}

/* Whether the copy holds @code of @binary, which was loaded at @bias. Then @map is that part. */
static bool is_copy_of(const struct search *search, struct dso *binary, const GElf_Phdr *code,
		       u64 bias, struct map *map)
{
	u64 start = code->p_vaddr + bias, end = start + code->p_filesz;
	struct live_code in_file;

	if (!(code->p_flags & PF_X) || search->address < start || search->address >= end)
		return false;
	*map = (struct map){
		.start = MAX(start - start % SMALLEST_PAGE, search->copy.start),
		.end = MIN(end + -end % SMALLEST_PAGE, search->copy.end),
		.dso = binary,
	};
	map->page_offset = code->p_offset + (map->start - start);
	return live_code_read(search->tid, map, search->address, &in_file) &&
	       !memcmp(in_file.bytes,
		       search->in_memory.bytes + (in_file.start - search->in_memory.start),
		       MIN(in_file.size, end - in_file.start));
}

static bool find_beside(const struct search *search, const struct map *neighbour, struct map *map)
{
	g_autoptr(GArray) segments = NULL;

	if (!neighbour || !binary_of(neighbour))
		return false;
	binary_use(binary_of(neighbour), search->tid, neighbour->start, neighbour->end);
	if (binary_of(neighbour)->fd < 0)
		return false;
	segments = load_segments(binary_of(neighbour));
	/* The neighbour may be any of the segments: a wrong guess fails the comparison. */
	for (guint i = 0; i < segments->len * segments->len; i++) {
		const GElf_Phdr *own = &g_array_index(segments, GElf_Phdr, i / segments->len);

		if (is_copy_of(search, neighbour->dso,
			       &g_array_index(segments, GElf_Phdr, i % segments->len),
			       neighbour->start - neighbour->page_offset + own->p_offset -
				       own->p_vaddr,
			       map))
			return true;
	}
	return false;
}

static bool find_near(const struct search *search, const struct space *space, struct map *map)
{
	u64 below = search->copy.start - 1, above = search->copy.end;

	for (int distance = 0; distance < MAX_DISTANCE; distance++) {
		struct map_extent lower = space_extent_at(space, below);
		struct map_extent upper = space_extent_at(space, above);

		if (find_beside(search, lower.map, map) || find_beside(search, upper.map, map))
			return true;
		below = lower.first_address - 1;
		above = upper.last_address + 1;
	}
	return false;
}

bool moved_code_restore(struct tasks *tasks, struct live_thread *thread,
			const struct sample *sample)
{
	struct map_extent extent = space_extent_at(thread->process->space, sample->ip);
	struct search search = { thread->tid, sample->ip, .copy = *extent.map };
	struct binary *binary;
	struct map map;

	search.copy.start = extent.first_address;
	search.copy.end = extent.last_address + 1;
	if (!live_code_read(thread->tid, &search.copy, sample->ip, &search.in_memory) ||
	    !find_near(&search, thread->process->space, &map))
		return false;
	binary = binary_of(&map);
	tasks_add_copy(tasks, thread,
		       &(struct map_record){ .start = map.start,
					     .size = map.end - map.start,
					     .offset = map.page_offset,
					     .inode = binary->inode,
					     .name = binary->path,
					     .prot = search.copy.protection,
					     .build_id = binary->build_id },
		       binary, MAX(sample->time, search.copy.time + 1));
	return true;
}
