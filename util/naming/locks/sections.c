/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/naming/locks/sections.h"

#include "util/naming/flow/calls.h"
#include "util/naming/flow/pointee.h"
#include "util/naming/flow/state.h"
#include "util/program/symbols/debug-info.h"

/* Unoptimized C++ has four wrappers above a mutex. One that checks or counts is this long. */
#define MAX_WRAPPERS 5
#define MAX_WRAPPER_INSTRUCTIONS 160
/* Pointers that lead to a lock, as in self->pool->gate. */
#define MAX_LOADS 3

enum action {
	ACTION_NONE,
	ACTION_TAKES,
	ACTION_RELEASES,
};

/* What a call does, in the end. */
struct effect {
	enum action action;
	enum wait_kind kind; /* of the lock, if known */
	/*
	 * The call in the callee that does it; its instruction is NULL if the callee is no wrapper.
	 */
	struct code_point inner;
};

struct sections {
	struct flow_cache *flows;
	GHashTable *of_callees;	  /* struct decoded_function -> struct effect */
	GHashTable *by_start;	  /* struct instruction -> struct section, or NULL */
	GHashTable *by_function;  /* struct decoded_function -> GPtrArray of all its sections */
	GHashTable *known_takers; /* the name of a callee -> the kind of lock that it takes */
};

static void free_section(void *section)
{
	if (section)
		g_free(((struct section *)section)->holds);
	g_free(section);
}

struct sections *sections_new(struct flow_cache *flows)
{
	struct sections *sections = g_new(struct sections, 1);

	*sections = (struct sections){
		flows,
		g_hash_table_new_full(NULL, NULL, NULL, g_free),
		g_hash_table_new_full(NULL, NULL, NULL, free_section),
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
		g_hash_table_new(g_str_hash, g_str_equal),
	};
	return sections;
}

void sections_free(struct sections *sections)
{
	g_hash_table_unref(sections->of_callees);
	g_hash_table_unref(sections->by_start);
	g_hash_table_unref(sections->by_function);
	g_hash_table_unref(sections->known_takers);
	g_free(sections);
}

const char *sections_callee(const struct code_point *call)
{
	const struct instruction *instruction = call->instruction;
	u64 slot = instruction->memory[0].displacement, target = instruction->target;

	if (instruction->nr_accesses && instruction->memory[0].pc_relative &&
	    !dso_own_address_at(call->dso, slot, &target))
		return dso_imported_function(call->dso, slot) ?: "";
	return function_name_at(call->dso, target);
}

bool sections_may_wrap(const struct decoded_function *function)
{
	return function->nr_instructions <= MAX_WRAPPER_INSTRUCTIONS;
}

/* Also a jump through the GOT, which -fno-plt makes of a last call. */
static bool is_call(const struct code_point *point)
{
	return flow_is_call(point->function, point->instruction) ||
	       (point->instruction->flow == FLOW_JUMP && *sections_callee(point));
}

static GArray *inline_frames_at(const struct code_point *point)
{
	u64 offset = 0;

	if (is_runtime_library(point->dso->name) ||
	    !dso_offset(point->dso, point->instruction->address, &offset))
		return g_array_new(false, false, sizeof(struct inline_frame));
	return dso_inline_frames(point->dso, offset);
}

static struct effect effect_by_name(const struct sections *sections, const char *name)
{
	enum wait_kind kind = wait_rule_of(name)->kind;

	if (function_has_role(name, FUNCTION_POSTS))
		return (struct effect){ ACTION_RELEASES, .kind = WAIT_SEMAPHORE };
	if (function_unlocks(name))
		return (struct effect){ .action = ACTION_RELEASES };
	if (!wait_is_for_lock(kind))
		kind = GPOINTER_TO_UINT(g_hash_table_lookup(sections->known_takers, name));
	return (struct effect){ kind ? ACTION_TAKES : ACTION_NONE, .kind = kind };
}

/* Rust inlines a lock, and calls its slow part through a pointer. */
static struct effect effect_of_indirect_call(const struct sections *sections,
					     const struct code_point *call)
{
	g_autoptr(GArray) frames = inline_frames_at(call);

	return effect_by_name(sections,
			      frames->len > 1 ? ((struct inline_frame *)frames->data)->name : "");
}

/* NOLINTBEGIN(misc-no-recursion): no deeper than MAX_WRAPPERS and MAX_LOADS */

static struct effect effect_of(struct sections *sections, const struct code_point *call, int depth);

/* A wrapper is short, and either takes a lock or releases one. */
static struct effect effect_of_body(struct sections *sections, struct code_point point, int depth)
{
	struct effect sum = { 0 };

	for (size_t i = 0; i < point.function->nr_instructions; i++) {
		struct effect effect;

		point.instruction = &point.function->instructions[i];
		effect = effect_of(sections, &point, depth);
		if (effect.action && sum.action && effect.action != sum.action)
			return (struct effect){ 0 };
		if (effect.action && !sum.action)
			sum = (struct effect){ effect.action, effect.kind, point };
	}
	return sum;
}

static struct effect effect_of(struct sections *sections, const struct code_point *call, int depth)
{
	const struct decoded_function *callee = NULL;
	struct effect named, *known;
	const char *name;

	if (!is_call(call))
		return (struct effect){ 0 };
	name = sections_callee(call);
	if (!*name && !call->instruction->target)
		return effect_of_indirect_call(sections, call);
	named = effect_by_name(sections, name);
	if (call->instruction->target && depth < MAX_WRAPPERS && !strchr(name, '@') &&
	    !wait_rule_of(name)->kind)
		callee = dso_decode(call->dso, call->instruction->target);
	if (!callee || callee->start != call->instruction->target || !sections_may_wrap(callee))
		return named;
	known = g_hash_table_lookup(sections->of_callees, callee);
	if (!known) {
		known = g_new0(struct effect, 1);
		g_hash_table_insert(sections->of_callees, (void *)callee, known);
		*known = effect_of_body(sections, (struct code_point){ call->dso, callee, NULL },
					depth + 1);
	}
	return known->action && (!named.action || named.action == known->action) ? *known : named;
}

static const struct flow *flow_of(struct sections *sections, const struct code_point *point)
{
	return flow_cache_find(sections->flows, point->dso, point->function);
}

static struct value value_passed(struct sections *sections, const struct code_point *call,
				 unsigned int reg)
{
	return flow_is_call(call->function, call->instruction)
		       ? flow_passed(flow_of(sections, call), call->instruction, reg)
		       : value_unknown(flow_root(call->instruction->address, reg));
}

static struct value lock_of(struct sections *sections, const struct code_point *call, int depth)
{
	struct code_point inner = effect_of(sections, call, depth).inner;
	struct value within, lock;
	int reg;

	if (!inner.instruction)
		return value_passed(sections, call, call->function->arch->arguments[0]);
	within = lock_of(sections, &inner, depth + 1);
	if (value_is_constant(&within))
		return within;
	reg = flow_argument_register(flow_of(sections, &inner), within.root);
	lock = value_unknown(flow_root(call->instruction->address, LOADED_ROOT + 1));
	if (reg >= 0 && within.factor == 1)
		lock = value_add(value_passed(sections, call, reg), value_constant(within.delta),
				 0);
	if (!lock.type && !lock.is_address)
		value_point_like(&lock, &within);
	return lock;
}

/* Two pointers in one function. After a call, the code loads a pointer anew. */
static enum sameness compare_pointers(const struct flow *flow, const struct value *a,
				      const struct value *b, int depth)
{
	const struct value *from_a, *from_b;

	if (a->root != b->root) {
		from_a = flow_loaded_from(flow, a->root);
		from_b = flow_loaded_from(flow, b->root);
		if (!from_a || !from_b || depth == MAX_LOADS ||
		    compare_pointers(flow, from_a, from_b, depth + 1) != SAME)
			return MAYBE_SAME;
	}
	if (a->factor != b->factor)
		return MAYBE_SAME;
	return a->delta == b->delta ? SAME : NOT_SAME;
}

/* NOLINTEND(misc-no-recursion) */

enum wait_kind sections_takes_lock(struct sections *sections, const struct code_point *call)
{
	struct effect effect = effect_of(sections, call, 0);

	return effect.action == ACTION_TAKES ? effect.kind : WAIT_UNKNOWN;
}

struct value sections_lock_of(struct sections *sections, const struct code_point *call)
{
	return lock_of(sections, call, 0);
}

struct value sections_argument(struct sections *sections, const struct code_point *call,
			       unsigned int number)
{
	return value_passed(sections, call, call->function->arch->arguments[number]);
}

/* A lock that is inlined is released by an atomic instruction. Without names, take any for that. */
static bool releases_inline(const struct section *section, const struct code_point *point)
{
	g_autoptr(GArray) frames = inline_frames_at(point);
	const char *taker = sections_callee(&section->start);

	for (guint i = 0; i + 1 < frames->len; i++) {
		if (function_unlocks(g_array_index(frames, struct inline_frame, i).name))
			return true;
	}
	return !frames->len &&
	       (!*taker || function_has_role(taker, FUNCTION_WAITS_FOR_INLINED_LOCK));
}

/* Whether the instruction at @point ends @section. */
static enum sameness ends_section(struct sections *sections, const struct section *section,
				  const struct code_point *point)
{
	struct effect effect = effect_of(sections, point, 0);
	struct value released;

	if (point->instruction->locked)
		return releases_inline(section, point) ? MAYBE_SAME : NOT_SAME;
	if (effect.action != ACTION_RELEASES ||
	    (effect.kind == WAIT_SEMAPHORE) != (section->kind == WAIT_SEMAPHORE))
		return NOT_SAME;
	released = sections_lock_of(sections, point);
	/* A guard is on the stack, and stands for a lock elsewhere. */
	if (released.on_stack != section->lock.on_stack)
		return MAYBE_SAME;
	return compare_pointers(flow_of(sections, point), &section->lock, &released, 0);
}

/* One instruction on a way from the start of a section. */
struct stop {
	const struct instruction *at;
	bool has_worked; /* there was a call on the way; looking at errno is none */
};

static void add_next_stops(GArray *queue, const struct code_point *point, struct stop stop)
{
	const struct decoded_function *function = point->function;
	const struct instruction *at = stop.at;
	bool calls = at->flow == FLOW_CALL;

	stop.at = calls ? NULL : instruction_target(function, at);
	if (stop.at)
		g_array_append_val(queue, stop);
	if (!instruction_falls_through(at) ||
	    at + 1 == function->instructions + function->nr_instructions ||
	    (calls && call_has_role(point->dso, at, FUNCTION_NEVER_RETURNS)))
		return;
	stop.at = at + 1;
	stop.has_worked |= calls && queue->len > 1 && !strstr(sections_callee(point), "errno");
	g_array_append_val(queue, stop);
}

/* Goes through all that can follow the section's start, the nearest first. */
static void spread(struct sections *sections, struct section *section)
{
	struct code_point point = section->start;
	g_autofree u8 *seen = g_new0(u8, point.function->nr_instructions); /* BIT(has_worked) */
	g_autoptr(GArray) queue = g_array_new(false, false, sizeof(struct stop));
	bool comes_round = false;

	g_array_append_val(queue, ((struct stop){ point.instruction, false }));
	for (guint i = 0; i < queue->len; i++) {
		struct stop stop = g_array_index(queue, struct stop, i);
		size_t index = stop.at - point.function->instructions;
		enum sameness ending;

		point.instruction = stop.at;
		if (i && stop.at == section->start.instruction) {
			comes_round |= stop.has_worked;
			continue;
		}
		if (seen[index] & BIT(stop.has_worked))
			continue;
		seen[index] |= BIT(stop.has_worked);
		ending = i ? ends_section(sections, section, &point) : NOT_SAME;
		if (ending == NOT_SAME) {
			section->holds[index] = i;
			add_next_stops(queue, &point, stop);
		} else {
			section->release = section->release ?: stop.at;
			section->is_paired |= ending == SAME;
		}
	}
	section->is_paired &= !comes_round;
}

static const struct section *find_section(struct sections *sections, const struct code_point *call,
					  enum wait_kind kind)
{
	struct section *section;

	if (g_hash_table_contains(sections->by_start, call->instruction))
		return g_hash_table_lookup(sections->by_start, call->instruction);
	section = g_new(struct section, 1);
	*section = (struct section){ *call, .kind = kind, .lock = sections_lock_of(sections, call),
				     .holds = g_new0(bool, call->function->nr_instructions) };
	spread(sections, section);
	if (!section->release)
		g_clear_pointer(&section, free_section);
	g_hash_table_insert(sections->by_start, (void *)call->instruction, section);
	return section;
}

const struct section *sections_learn(struct sections *sections, const struct code_point *call,
				     enum wait_kind kind)
{
	const struct section *section = find_section(sections, call, kind);
	const char *callee = sections_callee(call);

	if (section && *callee && !wait_rule_of(callee)->kind)
		g_hash_table_insert(sections->known_takers, (char *)callee, GUINT_TO_POINTER(kind));
	return section;
}

static GPtrArray *list_sections(struct sections *sections, struct code_point point)
{
	GPtrArray *all = g_ptr_array_new();

	for (size_t i = point.function->nr_instructions; i--;) {
		const struct section *section;
		struct effect effect;

		point.instruction = &point.function->instructions[i];
		effect = effect_of(sections, &point, 0);
		section = effect.action == ACTION_TAKES
				  ? find_section(sections, &point, effect.kind)
				  : g_hash_table_lookup(sections->by_start, point.instruction);
		if (section)
			g_ptr_array_add(all, (void *)section);
	}
	return all;
}

void sections_around(struct sections *sections, const struct code_point *point, GPtrArray *found)
{
	GPtrArray *all = g_hash_table_lookup(sections->by_function, point->function);

	if (!all) {
		all = list_sections(sections, *point);
		g_hash_table_insert(sections->by_function, (void *)point->function, all);
	}
	for (guint i = 0; i < all->len; i++) {
		const struct section *section = all->pdata[i];

		if (section->holds[point->instruction - point->function->instructions])
			g_ptr_array_add(found, (void *)section);
	}
}

enum sameness sections_compare(const struct section *a, const struct section *b)
{
	struct pointee first, second;

	if (a->kind != b->kind)
		return NOT_SAME;
	if (a == b)
		return SAME;
	if (value_is_constant(&a->lock) && value_is_constant(&b->lock))
		return a->start.dso == b->start.dso && a->lock.delta == b->lock.delta ? SAME
										      : NOT_SAME;
	if (!pointee_find(NULL, &a->lock, &first) || !pointee_find(NULL, &b->lock, &second) ||
	    !type_is_record(first.type) || !type_equal(first.type, second.type))
		return MAYBE_SAME;
	return first.offset == second.offset ? SAME : NOT_SAME;
}
