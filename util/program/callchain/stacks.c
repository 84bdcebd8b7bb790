/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/callchain/stacks.h"

#include "util/base/memory.h"
#include "util/base/numbering.h"
#include "util/base/parallel.h"
#include "util/perfdata/branch-kinds.h"
#include "util/program/callchain/path.h"
#include "util/program/callchain/walk.h"

/* A path mostly lies just before its stack, and a short one takes this much. */
#define CLOSE_PATH_SIZE 40
#define FIRST_PATH_SLOTS 64

struct known_hop {
	struct hop hop;
	/* Of its first sample, to look its address up by. */
	s32 pid;
	u64 time;
};

/* GLib's table would take one more miss in the cache for each sample. */
struct path_slot {
	guint hash;
	struct path *path; /* or NULL */
} __attribute__((packed, aligned(4)));

/* A sample's chain, before it is known whether that is new. It points into the capturer's piles. */
struct draft {
	size_t first_hop, first_note;
	guint hash;
	u16 nr_hops, first_branch, nr_branches;
	bool has_own_code;
};

struct capturer {
	struct walk *walk;
	struct table hop_numbers;
	struct pile hops;	 /* struct known_hop */
	struct pile names;	 /* const struct named_hop *, by hop: NULL until it is asked for */
	struct path_slot *paths; /* a set, at most half full */
	size_t nr_paths, path_mask;
	struct arena arena; /* of paths and stacks */
	u32 nr_stacks;

	/* Of the drafts at hand. */
	struct pile drafted_hops; /* struct hop */
	struct pile numbers;	  /* u32: those of the same */
	struct pile notes;	  /* struct branch_note */
} WORKER_LOCAL;

struct stacks {
	struct chain_sources sources;
	bool prepared;
	struct frames *frames;
	struct capturer *workers;
};

static const u32 *numbers_of(const struct capturer *capturer, const struct draft *draft)
{
	return (const u32 *)capturer->numbers.items + draft->first_hop;
}

static bool is_path_of(const struct capturer *capturer, const struct path *path,
		       const struct draft *draft)
{
	return path->nr_hops == draft->nr_hops &&
	       !memcmp(path->hops, numbers_of(capturer, draft), path->nr_hops * sizeof(u32));
}

static void grow_paths(struct capturer *capturer)
{
	size_t old_size = capturer->paths ? capturer->path_mask + 1 : 0;
	size_t size = MAX(2 * old_size, FIRST_PATH_SLOTS);
	struct path_slot *old = capturer->paths;

	capturer->paths = memset(allocate_large(size, sizeof(*old)), 0, size * sizeof(*old));
	capturer->path_mask = size - 1;
	for (size_t i = 0; i < old_size; i++) {
		size_t at = old[i].hash;

		while (old[i].path && capturer->paths[at & (size - 1)].path)
			at++;
		if (old[i].path)
			capturer->paths[at & (size - 1)] = old[i];
	}
	free(old);
}

/* The slot that has the path of @draft, or is for it. */
static struct path_slot *slot_for(struct capturer *capturer, const struct draft *draft)
{
	for (size_t at = draft->hash;; at++) {
		struct path_slot *slot = &capturer->paths[at & capturer->path_mask];

		if (!slot->path ||
		    (slot->hash == draft->hash && is_path_of(capturer, slot->path, draft)))
			return slot;
	}
}

static bool has_chains(const struct recording *recording, const struct callchain_options *options)
{
	u64 wanted =
		PERF_SAMPLE_CALLCHAIN | (options->branch_counts ? PERF_SAMPLE_BRANCH_STACK : 0);

	return recording->sample_types & wanted;
}

static struct unwinder *start_unwinder(struct session *session)
{
	const struct recording *recording = session->recording;
	struct unwinder *unwinder;

	if (!(recording->sample_types & PERF_SAMPLE_REGS_USER))
		return NULL;
	unwinder = unwinder_new(session);
	if (!unwinder && recording->sample_types & PERF_SAMPLE_STACK_USER)
		notes_add(
			session->notes,
			"the user stacks in %s are not unwound: that works on x86-64 and arm64 only; record with --call-graph fp",
			recording->name);
	return unwinder;
}

struct stacks *stacks_new(struct session *session, const struct callchain_options *options)
{
	const struct recording *recording = session->recording;
	bool stitch = options->stitch_lbr && stitches_possible(recording, session->notes);
	struct stacks *stacks;

	if (options->style == CALLCHAIN_NONE)
		return NULL;
	if (!has_chains(recording, options)) {
		if (options->asked_for)
			notes_add(session->notes, "%s has no call chains: record with -g",
				  recording->name);
		return NULL;
	}

	stacks = g_new0(struct stacks, 1);
	stacks->sources.session = session;
	stacks->sources.options = *options;
	stacks->sources.options.stitch_lbr = stitch;
	stacks->sources.unwinder = start_unwinder(session);
	stacks->frames = frames_new(session, &stacks->sources.options);
	stacks->workers = workers_new(struct capturer, session->nr_workers);
	for (unsigned int i = 0; i < session->nr_workers; i++)
		stacks->workers[i].walk = walk_new(&stacks->sources, i);
	return stacks;
}

void stacks_free(struct stacks *stacks)
{
	for (unsigned int i = 0; i < stacks->sources.session->nr_workers; i++) {
		walk_free(stacks->workers[i].walk);
		free(stacks->workers[i].paths);
		table_clear(&stacks->workers[i].hop_numbers);
		g_free(stacks->workers[i].hops.items);
		g_free(stacks->workers[i].names.items);
		g_free(stacks->workers[i].drafted_hops.items);
		g_free(stacks->workers[i].numbers.items);
		g_free(stacks->workers[i].notes.items);
		arena_clear(&stacks->workers[i].arena);
	}
	free(stacks->workers);
	frames_free(stacks->frames);
	g_clear_pointer(&stacks->sources.unwinder, unwinder_free);
	g_clear_pointer(&stacks->sources.stitches, stitches_free);
	g_clear_pointer(&stacks->sources.deferred, deferred_chains_free);
	g_free(stacks);
}

const struct callchain_options *stacks_options(const struct stacks *stacks)
{
	return &stacks->sources.options;
}

bool stacks_prepare(struct stacks *stacks, GError **error)
{
	struct chain_sources *sources = &stacks->sources;

	if (stacks->prepared)
		return true;
	stacks->prepared = true;
	if (sources->options.stitch_lbr) {
		sources->stitches = stitches_read(sources->session, error);
		if (!sources->stitches)
			return false;
	}
	if (!deferred_chains_present(sources->session->recording))
		return true;
	sources->deferred = deferred_chains_read(sources->session, error);
	return sources->deferred != NULL;
}

static struct branch_note note_branch(const struct history_branch *entry)
{
	return (struct branch_note){
		.kinds = branch_kinds(&entry->branch),
		.loop_cycles = entry->loop_cycles,
		.cycles = entry->branch.cycles,
		.is_empty = !entry->branch.from,
		.follows_loop = entry->follows_loop,
		.predicted = entry->branch.predicted,
		.aborted = entry->branch.aborted,
	};
}

static struct table_key hop_key(struct hop hop)
{
	return (struct table_key){ hop.ip, (uintptr_t)hop.map };
}

static bool is_own_code(const struct hop *hop, const struct sample *sample)
{
	return hop->ip == sample->ip && hop->map && hop_mode(hop) == sample->mode;
}

static struct draft draft_of(struct capturer *capturer, const struct sample *sample)
{
	struct walk *walk = capturer->walk;
	struct draft draft = { capturer->drafted_hops.count, .first_note = capturer->notes.count };

	walk_sample(walk, sample);
	draft.nr_hops = MIN(walk->hops.count, UINT16_MAX);
	draft.first_branch = walk->first_branch;
	draft.nr_branches = walk->sources->options.branch_counts ? walk->nr_branches : 0;
	draft.has_own_code =
		draft.nr_hops &&
		is_own_code((const struct hop *)walk->hops.items +
				    (walk->sources->options.callers_first ? draft.nr_hops - 1 : 0),
			    sample);
	for (size_t i = 0; i < draft.nr_hops; i++) {
		struct hop hop = ((const struct hop *)walk->hops.items)[i];

		*pile_add(&capturer->drafted_hops, struct hop) = hop;
		table_prefetch(&capturer->hop_numbers, hop_key(hop));
	}
	for (size_t i = 0; i < draft.nr_branches; i++)
		*pile_add(&capturer->notes, struct branch_note) = note_branch(&walk->branches[i]);
	return draft;
}

static void number_hops(struct capturer *capturer, struct draft *draft, const struct sample *sample)
{
	const struct hop *hops = capturer->drafted_hops.items;
	u32 *numbers = capturer->numbers.items;
	guint hash = 0;

	for (size_t i = draft->first_hop; i < draft->first_hop + draft->nr_hops; i++) {
		u32 number = numbers[i] = table_number(&capturer->hop_numbers, hop_key(hops[i]));

		hash = hash_bits((u64)hash << 32 | (number + 1), 32);
		if (number < capturer->hops.count)
			continue;
		*pile_add(&capturer->hops, struct known_hop) =
			(struct known_hop){ hops[i], sample->pid, sample->time };
		*pile_add(&capturer->names, const struct named_hop *) = NULL;
	}
	draft->hash = hash;
}

static struct path *intern_path(struct capturer *capturer, const struct draft *draft)
{
	struct path_slot *slot = slot_for(capturer, draft);
	size_t size = draft->nr_hops * sizeof(u32);
	struct path *path = slot->path;

	if (path)
		return path;
	path = arena_allocate(&capturer->arena, sizeof(*path) + size);
	*path = (struct path){ .worker = capturer->walk->worker, .nr_hops = draft->nr_hops };
	memcpy(path->hops, numbers_of(capturer, draft), size);
	*slot = (struct path_slot){ draft->hash, path };
	capturer->nr_paths++;
	return path;
}

static const struct stack *intern_stack(struct capturer *capturer, const struct draft *draft,
					u64 period)
{
	const struct branch_note *notes = capturer->notes.items;
	struct path *path = intern_path(capturer, draft);
	struct stack *stack = path->latest;

	if (stack && stack->period == period && stack->has_own_code == draft->has_own_code &&
	    !stack->nr_branches && !draft->nr_branches)
		return stack;
	stack = arena_allocate(&capturer->arena,
			       sizeof(*stack) + draft->nr_branches * sizeof(*notes));
	*stack = (struct stack){ path,
				 period,
				 capturer->nr_stacks++,
				 draft->has_own_code,
				 draft->first_branch,
				 draft->nr_branches };
	for (size_t i = 0; i < draft->nr_branches; i++)
		stack->branches[i] = notes[draft->first_note + i];
	return path->latest = stack;
}

/* Each step misses the cache, so it is taken for all samples before the next. */
void stacks_capture_all(struct stacks *stacks, unsigned int worker, const struct sample *samples,
			size_t count, const struct stack **captured)
{
	struct capturer *capturer = &stacks->workers[worker];
	struct draft drafts[MAX_CAPTURES];

	while (2 * (capturer->nr_paths + count) >= capturer->path_mask)
		grow_paths(capturer);
	capturer->drafted_hops.count = capturer->notes.count = 0;
	for (size_t i = 0; i < count; i++)
		drafts[i] = draft_of(capturer, &samples[i]);
	for (size_t i = 0; i < capturer->drafted_hops.count; i++)
		table_prefetch_key(&capturer->hop_numbers,
				   hop_key(((const struct hop *)capturer->drafted_hops.items)[i]));
	pile_reserve(&capturer->numbers, capturer->drafted_hops.count + 1, u32);
	for (size_t i = 0; i < count; i++) {
		number_hops(capturer, &drafts[i], &samples[i]);
		prefetch(&capturer->paths[drafts[i].hash & capturer->path_mask]);
	}
	for (size_t i = 0; i < count; i++) {
		const struct path_slot *slot =
			&capturer->paths[drafts[i].hash & capturer->path_mask];

		if (slot->hash == drafts[i].hash && slot->path) {
			prefetch(slot->path);
			prefetch((const u8 *)slot->path + CLOSE_PATH_SIZE + sizeof(struct stack) -
				 1);
		}
	}
	for (size_t i = 0; i < count; i++)
		captured[i] = intern_stack(capturer, &drafts[i], samples[i].period);
}

const struct stack *stacks_capture(struct stacks *stacks, unsigned int worker,
				   const struct sample *sample)
{
	const struct stack *stack;

	stacks_capture_all(stacks, worker, sample, 1, &stack);
	return stack;
}

void stacks_finish(struct stacks *stacks)
{
	for (unsigned int i = 0; i < stacks->sources.session->nr_workers; i++) {
		g_clear_pointer(&stacks->workers[i].paths, free);
		stacks->workers[i].nr_paths = stacks->workers[i].path_mask = 0;
	}
}

const void *stack_identity(const struct stack *stack)
{
	return stack ? stack->path : NULL;
}

u32 stack_number(const struct stack *stack)
{
	return stack->number;
}

u64 stack_period(const struct stack *stack)
{
	return stack->period;
}

static const struct named_hop **name_of(const struct stacks *stacks, const struct path *path,
					size_t index)
{
	return (const struct named_hop **)stacks->workers[path->worker].names.items +
	       path->hops[index];
}

const struct named_hop *stacks_name(struct stacks *stacks, const struct path *path, size_t index)
{
	const struct named_hop **name = name_of(stacks, path, index);
	const struct known_hop *known =
		(struct known_hop *)stacks->workers[path->worker].hops.items + path->hops[index];

	if (!*name)
		*name = frames_name(stacks->frames, &known->hop, known->pid, known->time);
	return *name;
}

size_t stack_hops(const struct stack *stack, const u32 **hops)
{
	*hops = stack->path->hops;
	return stack->path->nr_hops;
}

bool stack_has_own_code(const struct stack *stack)
{
	return stack->has_own_code;
}

const struct named_hop *stack_name_hop(struct stacks *stacks, const struct stack *stack,
				       size_t index)
{
	return stacks_name(stacks, stack->path, index);
}

void stack_prefetch(const struct stack *stack)
{
	prefetch((const u8 *)(stack + 1) - 1);
	prefetch((const u8 *)stack - CLOSE_PATH_SIZE);
}

void stacks_prefetch_name(const struct stacks *stacks, const struct path *path, size_t index)
{
	const struct named_hop *name = index < path->nr_hops ? *name_of(stacks, path, index) : NULL;

	if (!name)
		return;
	prefetch(name);
	prefetch(&name->frames->hash);
}

const struct code *stack_code_at(struct stacks *stacks, const struct stack *stack, size_t depth)
{
	const struct path *path = stack->path;

	if (depth >= path->nr_hops)
		return NULL;
	if (stacks->sources.options.callers_first)
		depth = path->nr_hops - 1 - depth;
	return stacks_name(stacks, path, depth)->frames->code;
}
