/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/contention/contention.h"

#include "util/base/memory.h"
#include "util/evidence/contention/folder.h"
#include "util/evidence/contention/kept.h"

struct contention *contention_recode(const struct contention *contention, code_placer *place,
				     void *context)
{
	struct contention *copy = g_memdup2(contention, sizeof(*copy));
	struct contended_line *lines =
		g_memdup2(contention->lines, contention->nr_lines * sizeof(*lines));
	struct access *next;
	size_t count = 0;

	for (size_t id = 0; id < contention->nr_lines; id++)
		count += lines[id].nr_accesses;
	copy->copied = next = allocate_large(count, sizeof(*next));
	copy->folder = NULL;
	copy->kept = NULL;
	copy->lines = lines;
	copy->coverage.doubt_text = g_strdup(contention->coverage.doubt_text);
	for (size_t id = 0; id < contention->nr_lines; id++) {
		lines[id].stored = next;
		lines[id].repeats = NULL;
		for (size_t i = 0; i < lines[id].nr_accesses; i++, next++) {
			*next = line_access(&contention->lines[id], i);
			next->ip = place ? place(context, next) : next->ip;
		}
	}
	return copy;
}

void contention_free(struct contention *contention)
{
	coverage_clear(&contention->coverage);
	g_clear_pointer(&contention->folder, folder_free);
	g_clear_pointer(&contention->kept, kept_free);
	free(contention->copied);
	g_free((void *)contention->lines);
	g_free(contention);
}
