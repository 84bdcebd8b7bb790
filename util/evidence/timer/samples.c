/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/timer/samples.h"

#include "util/base/memory.h"
#include "util/base/numbering.h"
#include "util/base/parallel.h"
#include "util/evidence/timer/sorter.h"

/* A pack's ticks fit a core's own cache. */
#define SAMPLES_IN_PACK 4096
#define ACCESSES_IN_PACK (4 * SAMPLES_IN_PACK)

struct timer_samples *timer_samples_new(unsigned int nr_workers)
{
	struct timer_samples *samples = g_new0(struct timer_samples, 1);

	samples->nr_workers = nr_workers;
	samples->lines = g_array_set_size(cleared_array_new(struct sampled_line), PRIVATE_LINE + 1);
	samples->packs = cleared_array_new(struct pack);
	g_array_set_clear_func(samples->packs, (GDestroyNotify)pack_discard);
	samples->line_shift = __builtin_ctz(TIMER_LINE_SIZE);
	samples->places = timer_places_new();
	samples->traps = cleared_array_new(struct trap);
	samples->bursts = cleared_array_new(struct burst);
	samples->kernel_functions = g_hash_table_new(NULL, NULL);
	return samples;
}

void timer_samples_free(struct timer_samples *samples)
{
	g_clear_pointer(&samples->sorter, sorter_free);
	g_array_unref(samples->packs);
	g_free(samples->sample_marks);
	g_free(samples->access_marks);
	g_array_unref(samples->lines);
	timer_places_free(samples->places);
	table_clear(&samples->threads);
	g_array_unref(samples->traps);
	g_array_unref(samples->bursts);
	g_hash_table_unref(samples->kernel_functions);
	g_free(samples);
}

void pack_discard(struct pack *pack)
{
	g_clear_pointer(&pack->piece, packed_release);
}

void timer_samples_add_packs(struct timer_samples *samples, GArray *packs)
{
	g_array_append_vals(samples->packs, packs->data, packs->len);
	g_array_unref(packs);
}

void timer_samples_seal(struct timer_samples *samples)
{
	samples->count = samples->nr_accesses = 0;
	for (guint i = 0; i < samples->packs->len; i++) {
		struct pack *pack = timer_pack(samples, i);

		pack->first_sample = (u32)samples->count;
		pack->first_access = (u32)samples->nr_accesses;
		samples->count += pack->count;
		samples->nr_accesses += pack->nr_accesses;
	}
	samples->sample_marks = g_malloc0(samples->count + 1);
	samples->access_marks = g_malloc0(samples->nr_accesses + 1);
}

struct visit {
	const struct timer_samples *samples;
	ticks_visitor *visit;
	void *context;
	struct unpacked {
		struct ticks ticks;
	} WORKER_LOCAL *packs; /* by worker */
};

static void load_pack(void *context, unsigned int worker, size_t index)
{
	const struct visit *visit = context;

	ticks_load(&visit->packs[worker].ticks, visit->samples, index);
}

static void visit_loaded(void *context, unsigned int worker, size_t index)
{
	const struct visit *visit = context;
	struct ticks *ticks = &visit->packs[worker].ticks;

	visit->visit(visit->context, ticks);
	ticks_save_marks(ticks, visit->samples, timer_pack(visit->samples, index));
}

static void load_and_visit(void *context, unsigned int worker, size_t index)
{
	load_pack(context, worker, index);
	visit_loaded(context, worker, index);
}

static void visit_packs(struct visit visit, bool in_order)
{
	unsigned int nr_workers = visit.samples->nr_workers;
	size_t count = visit.samples->packs->len;

	visit.packs = workers_new(struct unpacked, nr_workers);
	if (in_order)
		parallel_for_in_order(nr_workers, count, load_pack, visit_loaded, &visit);
	else
		parallel_for(nr_workers, count, load_and_visit, &visit);
	for (unsigned int i = 0; i < nr_workers; i++)
		ticks_clear(&visit.packs[i].ticks);
	free(visit.packs);
}

void timer_samples_visit(const struct timer_samples *samples, ticks_visitor *visit, void *context)
{
	visit_packs((struct visit){ samples, visit, .context = context }, false);
}

void timer_samples_visit_in_order(const struct timer_samples *samples, ticks_visitor *visit,
				  void *context)
{
	visit_packs((struct visit){ samples, visit, .context = context }, true);
}

void ticks_clear(struct ticks *ticks)
{
	free(ticks->all);
	free(ticks->accesses);
	g_free(ticks->stacks);
	*ticks = (struct ticks){ 0 };
}

void ticks_make_room(struct ticks *ticks, size_t count, size_t nr_accesses, bool with_stacks)
{
	bool grows = ticks->count + count >= ticks->room;

	if (grows) {
		ticks->room = MAX(ticks->count + count + 1, 2 * ticks->room);
		ticks->all = g_renew(struct timer_sample, ticks->all, ticks->room);
	}
	if (ticks->stacks ? grows : with_stacks)
		ticks->stacks = g_renew(const struct stack *, ticks->stacks, ticks->room);
	if (ticks->nr_accesses + nr_accesses >= ticks->access_room) {
		ticks->access_room =
			MAX(ticks->nr_accesses + nr_accesses + 1, 2 * ticks->access_room);
		ticks->accesses = g_renew(struct timer_access, ticks->accesses, ticks->access_room);
	}
}

/* The samples of @pack start at @first, and their accesses at @first_access. */
static const u8 *pack_part(const struct ticks *ticks, size_t first, size_t first_access,
			   const struct pack *pack, struct packer *packer)
{
	const size_t stack_size = sizeof(const struct stack *);
	const u8 *piece =
		packer_begin(packer, pack->count * (sizeof(*ticks->all) + stack_size) +
					     pack->nr_accesses * sizeof(*ticks->accesses));

	for (size_t i = first; i < first + pack->count; i++)
		ticks->all[i].first_access = 0; /* it follows from the rest */
	packer_add(packer, ticks->accesses + first_access, pack->nr_accesses,
		   sizeof(*ticks->accesses));
	packer_add(packer, ticks->all + first, pack->count, sizeof(*ticks->all));
	packer_add(packer, ticks->stacks ? ticks->stacks + first : NULL,
		   ticks->stacks ? pack->count : 0, stack_size);
	return piece;
}

const u8 *ticks_pack(struct ticks *ticks, struct packer *packer)
{
	struct pack all = { .count = (u32)ticks->count, .nr_accesses = (u32)ticks->nr_accesses };

	ticks_empty(ticks);
	return pack_part(ticks, 0, 0, &all, packer);
}

GArray *ticks_make_packs(struct ticks *ticks, struct packer *packer)
{
	GArray *packs = cleared_array_new(struct pack);

	for (size_t first = 0, end = 0; first < ticks->count; first = end) {
		struct pack pack = { .first_time = ticks->all[first].time };

		while (end < MIN(ticks->count, first + SAMPLES_IN_PACK) &&
		       pack.nr_accesses < ACCESSES_IN_PACK)
			pack.nr_accesses += ticks->all[end++].nr_accesses;
		pack.count = (u32)(end - first);
		pack.last_time = ticks->all[end - 1].time;
		pack.piece = pack_part(ticks, first, ticks->all[first].first_access, &pack, packer);
		g_array_append_val(packs, pack);
	}
	ticks_empty(ticks);
	return packs;
}

void ticks_unpack(struct ticks *ticks, const u8 *piece)
{
	size_t count, next = ticks->nr_accesses;
	struct timer_sample *added;

	ticks_make_room(ticks, 0, packed_count(piece), false);
	piece = packed_take(piece, ticks->accesses + next, sizeof(*ticks->accesses));
	count = packed_count(piece);
	ticks_make_room(ticks, count, 0, false);
	added = ticks->all + ticks->count;
	piece = packed_take(piece, added, sizeof(*added));
	if (packed_count(piece)) {
		ticks_make_room(ticks, 0, 0, true);
		packed_take(piece, ticks->stacks + ticks->count, sizeof(const struct stack *));
	}
	for (size_t i = 0; i < count; i++) {
		added[i].first_access = (u32)next;
		next += added[i].nr_accesses;
	}
	ticks->count += count;
	ticks->nr_accesses = next;
}

void ticks_load_unmarked(struct ticks *ticks, const struct timer_samples *samples, size_t first,
			 size_t end)
{
	ticks_empty(ticks);
	ticks->first_sample = timer_pack(samples, first)->first_sample;
	ticks->first_access = timer_pack(samples, first)->first_access;
	for (size_t i = first; i < end; i++)
		ticks_unpack(ticks, timer_pack(samples, i)->piece);
}

void ticks_load(struct ticks *ticks, const struct timer_samples *samples, size_t index)
{
	const struct pack pack = *timer_pack(samples, index);
	const u8 *sample_marks = samples->sample_marks + pack.first_sample;
	const u8 *access_marks = samples->access_marks + pack.first_access;
	struct ticks loaded;

	ticks_load_unmarked(ticks, samples, index, index + 1);
	loaded = *ticks; /* or each byte that is stored might change it */
	for (size_t i = 0; i < pack.count; i++)
		loaded.all[i].marks = sample_marks[i];
	for (size_t i = 0; i < pack.nr_accesses; i++)
		loaded.accesses[i].marks = access_marks[i];
}

void ticks_save_marks(const struct ticks *ticks, const struct timer_samples *samples,
		      const struct pack *pack)
{
	const struct timer_sample *all = ticks->all + (pack->first_sample - ticks->first_sample);
	const struct timer_access *accesses = timer_access_at(ticks, all, 0);
	u8 *sample_marks = samples->sample_marks + pack->first_sample;
	u8 *access_marks = samples->access_marks + pack->first_access;

	for (size_t i = 0, count = pack->count; i < count; i++)
		sample_marks[i] = all[i].marks;
	for (size_t i = 0, count = pack->nr_accesses; i < count; i++)
		access_marks[i] = accesses[i].marks;
}
