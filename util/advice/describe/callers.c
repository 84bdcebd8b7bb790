/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The call chains that lead to a finding's readers and writers. */
#include "util/advice/describe/parts.h"

#include "util/base/numbering.h"
#include "util/program/languages/language.h"

/* Calls above the sampled function that make a caller. With more, the shares scatter. */
#define CALLER_DEPTH 3
#define MAX_CHAIN_DEPTH 128

/* The samples of one spot that came by one chain. */
struct route {
	const struct spot *spot;
	const struct stack *stack; /* or NULL */
	u64 nr_counted, nr_contended, weight;
};

static void add_routes(GArray *routes, struct table *numbers, const struct study *study)
{
	for (size_t i = 0; i < study->line.nr_accesses; i++) {
		struct access access = line_access(&study->line, i);
		const struct spot *spot = study_spot(study, i);
		struct route *route;

		if (access.is_trap || !(is_contended(&access) || spot->writes || access.is_timed))
			continue;
		route = numbered_item(routes, struct route,
				      number_of(numbers, (uintptr_t)spot,
						(uintptr_t)stack_identity(access.stack)));
		route->spot = spot;
		route->stack = access.stack;
		route->nr_counted++;
		route->nr_contended += is_contended(&access);
		route->weight += access_cost(&access);
	}
}

/*
 * Adds the functions at @code, the innermost first. Without @all, only those that tell a user
 * something.
 */
static void add_frames(GArray *frames, struct findings *owner, const struct code *code,
		       bool is_call, bool all)
{
	/* A chain holds the address to return to, which may lie on the line after the call. */
	g_autoptr(GArray) inlined = code->dso && (all || is_call)
					    ? dso_inline_frames(code->dso, code->offset - is_call)
					    : NULL;
	guint count = inlined ? inlined->len : 0;

	for (guint i = 0; i < MAX(count, 1); i++) {
		struct inline_frame found = i < count
						    ? g_array_index(inlined, struct inline_frame, i)
						    : (struct inline_frame){ 0 };
		bool is_outermost = i + 1 >= count;
		struct finding_frame frame = { is_outermost ? describe_function(owner, code)
							    : findings_text(owner, found.name),
					       found.source.path, found.source.line };

		if (all || is_outermost || !is_library_source(found.source.path))
			g_array_append_val(frames, frame);
	}
}

static GArray *list_frames(const struct describer *describer, const struct route *route, bool all)
{
	GArray *frames = cleared_array_new(struct finding_frame);

	add_frames(frames, describer->owner, route->spot->code, false, all);
	for (size_t depth = 1; route->stack && depth <= (all ? MAX_CHAIN_DEPTH : CALLER_DEPTH);
	     depth++) {
		const struct code *caller =
			stack_code_at(describer->contention->stacks, route->stack, depth);

		/* Without frame pointers, a chain soon leaves the code. */
		if (!caller || !caller->dso)
			break;
		add_frames(frames, describer->owner, caller, true, all);
	}
	return frames;
}

static int compare_callers(const void *a, const void *b)
{
	const struct finding_caller *left = a, *right = b;
	int order = COMPARE(right->share, left->share) ?: COMPARE(left->nr_chain, right->nr_chain);

	for (size_t i = 0; !order && i < left->nr_chain; i++)
		order = strcmp(left->chain[i], right->chain[i]);
	return order;
}

/* @numbers is a tree of the chains so far, by parent and name. Its nodes index @callers. */
static struct finding_caller *find_caller(struct findings *owner, GArray *callers,
					  struct table *numbers, const GArray *frames)
{
	struct finding_caller *caller;
	u64 node = UINT64_MAX;

	for (guint i = 0; i < frames->len; i++)
		node = number_of(
			numbers, node,
			(uintptr_t)g_array_index(frames, struct finding_frame, i).function);
	g_array_set_size(callers, numbers->count);
	caller = &g_array_index(callers, struct finding_caller, node);
	if (caller->chain)
		return caller;
	caller->nr_chain = frames->len;
	caller->chain = findings_alloc(owner, frames->len, sizeof(*caller->chain));
	for (guint i = 0; i < frames->len; i++)
		caller->chain[i] = g_array_index(frames, struct finding_frame, i).function;
	return caller;
}

/* Equal for routes whose sampled function and nearest calls are the same. */
static u64 number_calls(const struct describer *describer, struct table *numbers,
			const struct route *route)
{
	u64 node = number_of(numbers, UINT64_MAX, (uintptr_t)route->spot->function);

	for (size_t depth = 1; depth <= CALLER_DEPTH; depth++)
		node = number_of(numbers, node,
				 (uintptr_t)stack_code_at(describer->contention->stacks,
							  route->stack, depth));
	return node;
}

static void keep_callers(const struct describer *describer, const GArray *routes,
			 struct finding *finding)
{
	g_autoptr(GArray) callers = cleared_array_new(struct finding_caller),
			  merged = cleared_array_new(struct route);
	size_t count = 0;
	u64 total = 0;
	SCOPED_TABLE(calls);
	SCOPED_TABLE(names);

	/* Naming is costly, so routes are added up first. */
	for (const struct route *route = (void *)routes->data;
	     route < (struct route *)routes->data + routes->len; route++) {
		u64 number = route->stack ? number_calls(describer, calls, route) : 0;
		struct route *sum = &g_array_index(g_array_set_size(merged, MAX(calls->count, 1)),
						   struct route, number);

		total += route->nr_counted;
		if (route->stack)
			*sum = (struct route){ route->spot, route->stack,
					       .nr_counted = sum->nr_counted + route->nr_counted };
	}
	for (guint i = 0; i < merged->len; i++) {
		const struct route *route = &g_array_index(merged, struct route, i);
		g_autoptr(GArray) frames =
			route->spot ? list_frames(describer, route, false) : NULL;

		if (frames && frames->len > 1)
			find_caller(describer->owner, callers, names, frames)->share +=
				(double)route->nr_counted;
	}
	g_array_sort(callers, compare_callers);
	for (; count < MIN(callers->len, MAX_FINDING_CALLERS) &&
	       g_array_index(callers, struct finding_caller, count).chain;
	     count++)
		g_array_index(callers, struct finding_caller, count).share /= (double)total;
	finding->nr_callers = count;
	finding->callers = findings_keep(describer->owner, callers, count);
}

static void keep_chains(const struct describer *describer, const GArray *routes,
			struct finding *finding)
{
	finding->chains = findings_alloc(describer->owner, routes->len, sizeof(*finding->chains));
	for (guint i = 0; i < routes->len; i++) {
		const struct route *route = &g_array_index(routes, struct route, i);
		g_autoptr(GArray) frames = route->nr_contended || route->weight
						   ? list_frames(describer, route, true)
						   : NULL;

		if (frames)
			finding->chains[finding->nr_chains++] = (struct finding_chain){
				findings_keep(describer->owner, frames, frames->len), frames->len,
				findings_text(describer->owner, route->spot->field->folded_name),
				route->nr_contended, route->weight
			};
	}
}

void describe_callers(const struct describer *describer, const struct line_set *set,
		      struct finding *finding)
{
	g_autoptr(GArray) routes = cleared_array_new(struct route);
	SCOPED_TABLE(numbers);

	for (guint i = 0;
	     (describer->contention->stacks || describer->keeps_chains) && i < set->studies->len;
	     i++)
		add_routes(routes, numbers, line_set_study(set, i));
	if (describer->contention->stacks && routes->len)
		keep_callers(describer, routes, finding);
	if (describer->keeps_chains)
		keep_chains(describer, routes, finding);
}
