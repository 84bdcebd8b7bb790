/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/source.h"

#include "util/evidence/reader.h"

/* Each reader numbers its runs from 0; this keeps them apart. */
#define RUNS_OF_A_READER (UINT32_C(1) << 28)

/* The best evidence first. */
static const struct access_reader *const all_readers[] = { &hardware_reader, &timer_reader };

struct open_reader {
	const struct access_reader *reader;
	void *state; /* NULL until it is opened */
};

static struct open_reader *reader_at(const struct access_source *source, guint index)
{
	return &g_array_index(source->readers, struct open_reader, index);
}

static void close_reader(void *data)
{
	struct open_reader *open = data;

	if (open->state)
		open->reader->close(open->state);
}

struct access_source *access_source_new(struct session *session, struct stacks *stacks,
					GError **error)
{
	AUTO(access_source_free) struct access_source *source = g_new(struct access_source, 1);
	struct open_reader *leader;

	*source = (struct access_source){
		session, stacks, .readers = g_array_new(false, false, sizeof(struct open_reader))
	};
	g_array_set_clear_func(source->readers, close_reader);
	for (size_t i = 0; i < G_N_ELEMENTS(all_readers); i++) {
		if (all_readers[i]->is_present(session->recording))
			g_array_append_vals(source->readers,
					    &(struct open_reader){ .reader = all_readers[i] }, 1);
	}
	/* perf takes any sample for a memory sample, and so its tables count it. */
	if (!source->readers->len)
		g_array_append_vals(source->readers,
				    &(struct open_reader){ .reader = &hardware_reader }, 1);

	leader = reader_at(source, 0);
	source->evidence = leader->reader->evidence;
	leader->state = leader->reader->open(session, stacks, error);
	return leader->state ? g_steal_pointer(&source) : NULL;
}

void access_source_free(struct access_source *source)
{
	g_array_unref(source->readers);
	g_free(source);
}

bool access_source_scan(struct access_source *source, enum access_filter filter,
			access_visitor *visit, void *context, GError **error)
{
	const struct open_reader *leader = reader_at(source, 0);

	return leader->reader->scan(leader->state, filter, visit, context, error);
}

struct support {
	access_visitor *visit;
	void *context;
	u32 first_run;
};

static void visit_support(void *context, struct access_batch *batch)
{
	const struct support *support = context;

	for (size_t i = 0; i < batch->count; i++)
		batch->accesses[i].counters &= ~ANY_CONTENTION;
	batch->run += support->first_run;
	support->visit(support->context, batch);
	batch->run -= support->first_run;
}

void access_source_scan_support(struct access_source *source, access_visitor *visit, void *context)
{
	for (guint i = 1; i < source->readers->len; i++) {
		struct support support = { visit, context, i * RUNS_OF_A_READER };
		struct open_reader *open = reader_at(source, i);
		const struct access_reader *reader = open->reader;
		g_autoptr(GError) error = NULL;

		open->state = open->state ?: reader->open(source->session, source->stacks, &error);
		if (!open->state ||
		    !reader->scan(open->state, EVERY_ACCESS, visit_support, &support, &error))
			notes_add(source->session->notes, "the %s are left out: %s",
				  evidence_kind(reader->evidence)->samples, error->message);
	}
}

void access_source_assess(const struct access_source *source, const struct access_totals *totals,
			  struct coverage *coverage)
{
	const struct open_reader *leader = reader_at(source, 0);

	coverage_init(coverage);
	leader->reader->assess(leader->state, totals, coverage);
}
