/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Notes for each tick in the kernel how user code got there. The timer copies the top of the user's
 * stack for this. Only what unwinding needs is stored, and once for all ticks that have it alike.
 *
 * Without the privilege for such ticks, there are still those that were due while a system call
 * returned with interrupts off. They land just after it, and show which calls are frequent.
 */
#include "util/perfdata/kernel-facts.h"
#include "util/record/recorder/live-sites.h"
#include "util/record/recorder/observer.h"

#include <sys/mman.h>

/* So much is lost if the recorder is killed. */
#define STORE_INTERVAL (1000 * MILLISECOND)
#define MAX_PENDING_TICKS 2048
/* A word that points at most so far up the stack may be a saved frame pointer. */
#define FRAME_REACH (64 << 10)

struct pending {
	/* The key. */
	struct attached_entry entry;
	s32 pid, tid;

	u64 time; /* of the first tick */
	struct bytes ticks;
};

struct entries {
	struct recorder *recorder;
	GHashTable *pending;
};

static guint hash_pending(const void *key)
{
	g_autoptr(GBytes) bytes = g_bytes_new_static(key, offsetof(struct pending, time));

	return g_bytes_hash(bytes);
}

static gboolean same_pending(const void *a, const void *b)
{
	return !memcmp(a, b, offsetof(struct pending, time));
}

static void free_pending(void *pending)
{
	bytes_clear(&((struct pending *)pending)->ticks);
	g_free(pending);
}

static void *create(struct recorder *recorder)
{
	struct entries *entries = g_new(struct entries, 1);

	*entries = (struct entries){ recorder, g_hash_table_new_full(hash_pending, same_pending,
								     free_pending, NULL) };
	return entries;
}

static gboolean store(void *key, void *value G_GNUC_UNUSED, void *recorder)
{
	const struct pending *pending = key;
	NATIVE_BYTES(data);

	put_entry(&data, &pending->entry);
	put_data(&data, pending->ticks.data, pending->ticks.size);
	recorder_attach(recorder, ATTACHMENT_KERNEL_ENTRY, pending->pid, pending->tid,
			pending->time, &data);
	return true;
}

/* Anything else may be the program's data. */
static u64 keep_if_link(const struct live_thread *thread, u64 stack_pointer, u64 word)
{
	const struct map *map =
		space_map_at(thread->process->space, word & arch_host()->return_address_mask);

	return (map && (map->protection & PROT_EXEC)) || word - stack_pointer < FRAME_REACH ? word
											    : 0;
}

static u64 register_of(const struct sample *sample, u8 reg)
{
	u64 value = 0;

	if (reg != NO_REGISTER)
		sample_user_register(sample, arch_host()->sampled_as[reg], &value);
	return value;
}

static void read_entry(const struct sample *sample, const struct live_thread *thread,
		       struct attached_entry *entry)
{
	const struct arch *arch = arch_host();
	u64 bottom = entry->stack_pointer = register_of(sample, arch->stack_pointer);
	struct cursor stack = sample->user_stack;

	sample_user_register(sample, arch_sampled_pc(arch), &entry->pc);
	entry->frame_pointer =
		keep_if_link(thread, bottom, register_of(sample, arch->frame_pointer));
	entry->link_register =
		keep_if_link(thread, bottom, register_of(sample, arch->link_register));
	for (size_t i = 0; i < G_N_ELEMENTS(entry->stack) && stack.left >= sizeof(u64); i++) {
		u64 word = cursor_u64(&stack);

		entry->stack[i] = word < SMALLEST_PAGE ? 0 : keep_if_link(thread, bottom, word);
	}
}

static bool follows_system_call(struct recorder *recorder, const struct sample *sample,
				const struct live_thread *thread)
{
	const struct sample_site *site = live_sites_find(recorder->sites, thread, sample);

	return site && site->above && site->above->operation == OP_SYSTEM_CALL;
}

static void on_sample(void *state, const struct sample *sample, struct live_thread *thread)
{
	struct entries *entries = state;
	struct recorder *recorder = entries->recorder;
	bool in_kernel = sample->mode == PERF_RECORD_MISC_KERNEL;
	struct pending wanted = { .pid = sample->pid, .tid = sample->tid, .time = sample->time };
	struct pending *pending;

	if (!thread || !is_timer_sample(sample) || sample->user_regs_abi != PERF_SAMPLE_REGS_ABI_64)
		return;
	if (!in_kernel && !(recorder->timer->attr.exclude_kernel &&
			    follows_system_call(recorder, sample, thread)))
		return;
	read_entry(sample, thread, &wanted.entry);
	pending = g_hash_table_lookup(entries->pending, &wanted);
	if (!pending) {
		wanted.ticks.big_endian = G_BYTE_ORDER == G_BIG_ENDIAN;
		pending = g_memdup2(&wanted, sizeof(wanted));
		g_hash_table_add(entries->pending, pending);
	}
	put_u64(&pending->ticks, sample->time);
	put_u64(&pending->ticks, in_kernel ? sample->ip : 0);
	if (pending->ticks.size == MAX_PENDING_TICKS * sizeof(struct attached_tick)) {
		store(pending, NULL, recorder);
		g_hash_table_remove(entries->pending, pending);
	}
}

static void finish(void *state)
{
	struct entries *entries = state;

	g_hash_table_foreach_remove(entries->pending, store, entries->recorder);
}

static u64 tick(void *state, u64 now)
{
	finish(state);
	return now + STORE_INTERVAL;
}

static void destroy(void *state)
{
	g_hash_table_unref(((struct entries *)state)->pending);
	g_free(state);
}

const struct observer kernel_entry_observer = {
	.create = create,
	.sample = on_sample,
	.tick = tick,
	.finish = finish,
	.destroy = destroy,
};
