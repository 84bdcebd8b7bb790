/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/layout/elements.h"

#include "util/advice/layout/change.h"
#include "util/base/numbering.h"

/* malloc() starts a block at a multiple of the first, after a header of the second. */
#define BLOCK_ALIGNMENT 16
#define HEADER_SIZE 8
/* A thread's stretch shares a line at each of its two ends, and no more. */
#define MAX_LINES_OF_STRETCH 2

struct survey {
	bool has_runs;		  /* a group has neighbouring elements */
	bool has_gaps, has_seams; /* between groups: room for a block's header, or none */
	bool is_interleaved;
};

static bool are_other_blocks(const struct data_field *first, const struct data_field *second)
{
	if (first->object->allocation && second->object->allocation)
		return first->object->allocation != second->object->allocation;
	return may_be_on_heap(second->object) && second->address % BLOCK_ALIGNMENT == 0 &&
	       second->address >= first->address + first->size + HEADER_SIZE;
}

static void survey_neighbours(struct survey *survey, const struct layout_use *earlier,
			      const struct layout_use *before, const struct layout_use *use)
{
	if (before->group == use->group) {
		survey->has_runs |=
			before->field->address + before->field->size == use->field->address;
		return;
	}
	*(are_other_blocks(before->field, use->field) ? &survey->has_gaps : &survey->has_seams) =
		true;
	survey->is_interleaved |= earlier && earlier->group == use->group;
}

enum division find_division(const struct layout_use *uses, size_t count,
			    const struct data_field *field, u32 line_size)
{
	g_autoptr(GArray) nr_lines = cleared_array_new(u32);
	const struct layout_use *earlier = NULL, *before = NULL;
	struct survey survey = { 0 };
	u32 most_lines = 0;
	SCOPED_TABLE(visits);
	SCOPED_TABLE(threads);

	for (const struct layout_use *use = uses; use < uses + count; use++) {
		u64 line = use->field->address / line_size;
		u32 *own = numbered_item(nr_lines, u32, number_of(threads, 0, (u32)use->tid));
		u32 known = visits->count;

		if (use->field->folded_name != field->folded_name ||
		    (before && before->field->address == use->field->address))
			continue;
		*own += number_of(visits, line, (u32)use->tid) == known;
		most_lines = MAX(most_lines, *own);
		if (before && before->field->address / line_size != line)
			earlier = before = NULL;
		if (before)
			survey_neighbours(&survey, earlier, before, use);
		earlier = before;
		before = use;
	}
	if (survey.has_gaps && !survey.has_seams)
		return DIVIDED_BY_BLOCK;
	if (!survey.has_runs && (survey.is_interleaved || most_lines > MAX_LINES_OF_STRETCH))
		return strstr(field->folded_name, "[][]") ? DIVIDED_BY_LAST_INDEX
							  : DIVIDED_INTERLEAVED;
	return survey.has_runs ? DIVIDED_BY_STRETCH : DIVIDED_BY_ELEMENT;
}
