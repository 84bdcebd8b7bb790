/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/evidence/timer/decoder.h"

#include "util/base/numbering.h"
#include "util/evidence/timer/sorter.h"
#include "util/program/callchain/stacks.h"
#include "util/program/symbols/kernel/objects.h"

static u32 register_offset(u64 mask, unsigned int number)
{
	return mask & BIT(number) ? sizeof(u64) * count_bits(mask & (BIT(number) - 1)) : NO_FIELD;
}

/* Once for the event: sample_user_register() would search for each register of each sample. */
static void place_registers(struct decoder *decoder)
{
	u64 mask = decoder->event->attr.sample_regs_user;

	for (unsigned int reg = 0; reg < decoder->arch->nr_registers; reg++)
		decoder->register_offsets[reg] =
			register_offset(mask, decoder->arch->sampled_as[reg]);
	decoder->flags_offset = register_offset(mask, decoder->arch->sampled_flags);
	decoder->registers_size = sizeof(u64) * count_bits(mask);
}

u32 place_cache_fill(const struct decoder *decoder, struct place_cache *cache,
		     struct recent_place *recent, const struct place_list *list,
		     const struct sample *sample)
{
	u64 owner = map_cache_owner(sample->mode, sample->pid);
	const struct map_extent *extent =
		&map_cache_slot_of(&cache->maps, decoder->session->machine, sample->mode,
				   sample->pid, sample->time, sample->ip)
			 ->extent;
	u32 place = table_find(&list->keys, place_key(extent->map, sample->ip));

	if (place != TABLE_NONE)
		*recent = (struct recent_place){ sample->ip, owner, extent->first_time,
						 extent->last_time, place };
	return place;
}

static u64 thread_pointer_of(const struct decoder *decoder, const struct sample *sample)
{
	const GArray *offsets = decoder->cpu_offsets;

	if (sample->mode != PERF_RECORD_MISC_KERNEL)
		return machine_thread_pointer(decoder->session->machine, sample->tid, sample->time);
	return sample->cpu < offsets->len ? g_array_index(offsets, u64, sample->cpu) : 0;
}

bool decoder_read_state(const struct decoder *decoder, const struct sample *sample,
			const struct timer_place *place, struct observation *observation)
{
	const struct cursor registers = registers_of(sample);

	observation->state.bias = place->bias;
	observation->state.thread_pointer = thread_pointer_of(decoder, sample);
	observation->state.flags = cursor_peek_u64(&registers, decoder->flags_offset);
	for (u32 left = place->site->solution.inputs | BIT(decoder->arch->stack_pointer); left;
	     left &= left - 1) {
		int reg = __builtin_ctz(left);

		observation->state.registers[reg] =
			cursor_peek_u64(&registers, decoder->register_offsets[reg]);
		if (observation->state.registers[reg] == WITHHELD_REGISTER)
			return false;
	}
	return true;
}

/* False if the stretch is out of order, as in a damaged file. */
static bool add_edges(GArray *edges, u64 start, u64 end)
{
	if (end <= start || (edges->len && start < g_array_index(edges, u64, edges->len - 1)))
		return false;
	g_array_append_val(edges, start);
	g_array_append_val(edges, end);
	return true;
}

static void read_bursts(struct decoder *decoder)
{
	const GArray *stored = machine_attachments(decoder->session->machine, ATTACHMENT_BURST);

	for (guint i = 0; i < stored->len; i++) {
		const struct attachment *attachment = &g_array_index(stored, struct attachment, i);
		struct attached_burst taken = take_burst(attachment);
		struct burst burst = { attachment->time, taken.end, taken.length, (u8)taken.words,
				       taken.is_partial };

		/* It did not see the rest of a longer line. */
		burst.is_partial |= BIT(decoder->samples->line_shift) > TIMER_LINE_SIZE;
		if (add_edges(decoder->burst_edges, burst.start, burst.end))
			g_array_append_val(decoder->samples->bursts, burst);
	}
}

static void read_times_alone(struct decoder *decoder)
{
	const GArray *stored = machine_attachments(decoder->session->machine, ATTACHMENT_ALONE);

	for (guint i = 0; i < stored->len; i++) {
		const struct attachment *attachment = &g_array_index(stored, struct attachment, i);

		add_edges(decoder->alone_edges, attachment->time,
			  cursor_peek_u64(&attachment->data, 0));
	}
}

struct timer_samples *timer_samples_decode(struct session *session, const struct event *event,
					   struct stacks *stacks, GError **error)
{
	AUTO(timer_samples_free)
	struct timer_samples *samples = timer_samples_new(session->nr_workers);
	AUTO(pointers_free) struct pointers *pointers = pointers_new();
	AUTO(paths_free) struct thread_paths *paths = paths_new();
	g_autoptr(GArray) burst_edges = cleared_array_new(u64);
	g_autoptr(GArray) alone_edges = cleared_array_new(u64);
	struct decoder decoder = { samples,
				   session,
				   event,
				   stacks,
				   .arch = arch_of_elf_machine(
					   recording_elf_machine(session->recording)),
				   .burst_edges = burst_edges,
				   .alone_edges = alone_edges,
				   .pointers = pointers,
				   .paths = paths };

	if (!session_load(session, error) || (stacks && !stacks_prepare(stacks, error)))
		return NULL;
	samples->places->sight = timer_sight_recorded(decoder.arch, session->machine);
	samples->line_shift = __builtin_ctz(MAX(session->topology->line_size, TIMER_LINE_SIZE));
	place_registers(&decoder);
	if (event->attr.sample_regs_intr == event->attr.sample_regs_user)
		decoder.cpu_offsets = dsos_cpu_offsets(session->dsos);
	read_bursts(&decoder);
	read_times_alone(&decoder);
	samples->sorter = sorter_new(session->nr_workers, session->nr_samples, session->early_time,
				     session->late_time, stacks);
	if (!decoder_learn(&decoder, error) ||
	    (decoder.has_rest && !decoder_find_rest(&decoder, error)))
		return NULL;
	if (!sorter_finish(samples->sorter, samples)) {
		fail(error,
		     "%s has over %d timer samples or accesses in them; record a shorter run",
		     session->recording->name, MAX_TIMER_ACCESSES);
		return NULL;
	}
	timer_places_note_unreadable(samples->places, samples->count, session->notes);
	timer_places_note_hidden(samples->places, samples->count, session);
	return g_steal_pointer(&samples);
}
