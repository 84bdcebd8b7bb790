/* SPDX-License-Identifier: GPL-2.0-or-later */

/* The program blocks of `--total-cycles`. */
#include "util/program/symbols/debug-info.h"
#include "util/views/profile/rows.h"

#define NO_START UINT64_MAX

/* perf takes blocks for equally costly if their shares agree in this many parts. */
#define SHARE_RESOLUTION 100000

void profile_block_clear(void *data)
{
	struct profile_block *block = data;

	g_free(block->start_source);
	g_free(block->end_source);
}

/* @ends numbers the @blocks. A start counts only if it is before the end, in the same function. */
static void add_runs(struct session *session, struct table *ends, GArray *blocks,
		     const struct tally *tally)
{
	const struct code *end = tally_code(session, tally);
	const struct code *start = tally_source_code(session, tally);
	struct profile_block *block;
	u32 index;

	if (!end->symbol)
		return;
	index = table_add(ends, (struct table_key){ end->offset, (uintptr_t)end->symbol });
	if (index == blocks->len)
		g_array_append_vals(blocks, &(struct profile_block){ end, .start = NO_START }, 1);
	block = &g_array_index(blocks, struct profile_block, index);
	block->cycles += tally->period;
	block->count += tally->count;
	if (start->symbol == end->symbol && start->offset < end->offset)
		block->start = MIN(block->start, start->offset);
}

static GArray *gather_blocks(struct profile_table *table, const GPtrArray *tallies)
{
	GArray *blocks = g_array_new(false, false, sizeof(struct profile_block));
	struct table ends = { 0 };

	for (guint i = 0; i < tallies->len; i++) {
		const struct tally *tally = tallies->pdata[i];

		if (!tally->is_block || profile_table_member(table, tally->event) < 0)
			continue;
		table->cycles += tally->period;
		add_runs(table->profile->session, &ends, blocks, tally);
	}
	table_clear(&ends);
	return blocks;
}

static u64 rounded_share(const struct profile_block *block, const struct profile_table *table)
{
	return (u64)((double)block->cycles / (double)table->cycles * SHARE_RESOLUTION);
}

static int by_falling_cycles(const void *block_a, const void *block_b, void *table)
{
	const struct profile_block *a = block_a, *b = block_b;
	int result = COMPARE(rounded_share(b, table), rounded_share(a, table));

	result = result ?: strcmp(b->end->symbol->name, a->end->symbol->name);
	result = result ?: COMPARE(a->start, b->start);
	return result ?: COMPARE(a->end->offset, b->end->offset);
}

static void show_block(struct profile_table *table, struct profile_block block)
{
	if (block.start == NO_START)
		block.start = block.end->symbol->start;
	block.start_source = dso_source_label(block.end->dso, block.start);
	block.end_source = dso_source_label(block.end->dso, block.end->offset);
	g_array_append_val(table->blocks, block);
}

void profile_table_fill_blocks(struct profile_table *table, const GPtrArray *tallies)
{
	g_autoptr(GArray) blocks = gather_blocks(table, tallies);

	for (guint i = 0; i < blocks->len; i++) {
		const struct profile_block *block = &g_array_index(blocks, struct profile_block, i);

		table->average_cycles += profile_block_average(block);
		if (percent_of(block->cycles, table->cycles) >= table->profile->percent_limit)
			show_block(table, *block);
	}
	g_array_sort_with_data(table->blocks, by_falling_cycles, table);
}
