/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/recorder/arrivals.h"

#include "util/perfdata/sample.h"

struct arrival {
	u64 time;
	size_t offset, size;
};

static int compare_arrivals(const void *a, const void *b)
{
	const struct arrival *left = a, *right = b;

	return COMPARE(left->time, right->time) ?: COMPARE(left->offset, right->offset);
}

static struct block block_of(const struct arrivals *arrivals, const struct arrival *arrival)
{
	return block_of_records(arrivals->decoder, arrivals->records.data + arrival->offset,
				arrival->size);
}

static void sort(struct arrivals *arrivals)
{
	arrivals->order = arrivals->order ?: g_array_new(false, false, sizeof(struct arrival));
	g_array_set_size(arrivals->order, 0);
	for (size_t offset = 0; offset < arrivals->records.size;) {
		struct arrival arrival = { 0, offset, record_size_at(&arrivals->records, offset) };
		struct block block = block_of(arrivals, &arrival);
		struct record record;
		struct sample sample;

		if (block.nr_samples && block_next_sample(&block, &sample))
			arrival.time = sample.time;
		else if (block_next_record(&block, &record))
			arrival.time = record_take_origin(arrivals->decoder, &record).time;
		g_array_append_val(arrivals->order, arrival);
		offset += arrival.size;
	}
	g_array_sort(arrivals->order, compare_arrivals);
}

void arrivals_take(struct arrivals *arrivals, u64 end, arrival_visitor *visit, void *context)
{
	sort(arrivals);
	arrivals->later.size = 0;
	for (guint i = 0; i < arrivals->order->len; i++) {
		const struct arrival *arrival = &g_array_index(arrivals->order, struct arrival, i);

		if (arrival->time < end)
			visit(context, block_of(arrivals, arrival), arrival->time);
		else
			put_data(&arrivals->later, arrivals->records.data + arrival->offset,
				 arrival->size);
	}
	arrivals->records.size = 0;
	put_data(&arrivals->records, arrivals->later.data, arrivals->later.size);
}

void arrivals_clear(struct arrivals *arrivals)
{
	g_clear_pointer(&arrivals->order, g_array_unref);
	bytes_clear(&arrivals->records);
	bytes_clear(&arrivals->later);
}
