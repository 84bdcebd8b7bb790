/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A parameter's name says little, and nothing can be padded there. So a pointer is followed back
 * through the callers to the variable or member that owns the data:
 *
 *	tally(&scratch_[i]);		// float *acc is Solver.scratch_[]
 *	count(hits_);			// v[i], of a vector<long> &v, is Server.hits_[]
 *	Tallies t = { ran_[i] }; run(t);	// t.ran, a reference, is Pool.ran_[]
 */
#include "util/naming/flow/callers.h"

#include "util/naming/flow/calls.h"
#include "util/naming/flow/origin.h"
#include "util/naming/flow/state.h"

/* Steps back, through a call or a load. */
#define MAX_STEPS 8

/* One function on the way back. */
struct step {
	struct inquiry *inquiry;
	struct dso *dso;
	const struct decoded_function *function;
	size_t depth, number; /* in the chain, and of the step */
};

struct inquiry {
	struct flow_cache *flows;
	const struct code *code;
	struct stacks *stacks;
	const struct stack *stack; /* NULL to ask all callers */
	int budget;		   /* of calls that may yet be looked at */
};

/* What the callers are asked for: an argument, or the pointer at @delta in what that points to. */
struct question {
	int reg;
	bool is_stored, is_reference;
	u64 delta;
	bool is_only_called; /* the function is known never to be called through a pointer */
};

static const struct flow *flow_of(const struct step *step)
{
	return flow_cache_find(step->inquiry->flows, step->dso, step->function);
}

static struct value with_global(const struct step *step, struct value address)
{
	struct flow_cache *flows = step->inquiry->flows;
	const struct flow_input input = { step->function, flow_cache_catalog(flows, step->dso),
					  flows->origins, value_unknown(0) };

	value_find_global(&input, step->function->start, &address);
	return address;
}

/* Tail calls and functions without a frame leave gaps in a chain. */
static bool calls(const struct code *caller, const struct instruction *call,
		  const struct code *callee)
{
	u64 address;
	const struct decoded_function *function = code_decode(callee, &address);
	const struct type *lock;

	if (!call || call->flow != FLOW_CALL)
		return false;
	if (caller->dso == callee->dso && call->target == function->start)
		return true;
	lock = lock_of_function(NULL, function_name_at(caller->dso, call->target));
	return lock && callee->symbol && lock == lock_of_function(NULL, callee->symbol->name);
}

static bool find_call_in_chain(const struct step *step, struct reference *call)
{
	const struct inquiry *inquiry = step->inquiry;
	const struct code *caller = stack_code_at(inquiry->stacks, inquiry->stack, step->depth + 1);
	u64 address = 0;

	if (!caller)
		return false;
	call->dso = caller->dso;
	call->function = code_decode(caller, &address);
	call->instruction = instruction_before(call->function, address);
	return calls(caller, call->instruction,
		     step->depth ? stack_code_at(inquiry->stacks, inquiry->stack, step->depth)
				 : inquiry->code);
}

/* NOLINTBEGIN(misc-no-recursion): no deeper than MAX_STEPS */

static void follow(struct step step, struct value *pointer);
static struct value ask_for_stored(const struct step *step, const struct value *address,
				   bool is_reference);

static struct value ask_one(const struct step *callee, const struct reference *call,
			    struct question question)
{
	struct step step = { callee->inquiry, call->dso, call->function, callee->depth + 1,
			     callee->number + 1 };
	struct value passed;

	if (!flow_is_call(call->function, call->instruction) || step.number > MAX_STEPS)
		return value_unknown(0);
	passed = flow_passed(flow_of(&step), call->instruction, question.reg);
	if (question.is_stored) {
		passed = value_add(passed, value_constant(question.delta), 0);
		if (!passed.on_stack)
			return ask_for_stored(&step, &passed, question.is_reference);
		passed = flow_passed_on_stack(flow_of(&step), call->instruction, &passed);
	}
	passed = with_global(&step, passed);
	follow(step, &passed);
	return passed;
}

/* The answer has no type if it is not certain. */
static struct value ask(const struct step *step, struct question question)
{
	struct inquiry *inquiry = step->inquiry;
	struct value agreed = value_constant(0);
	const struct callers *callers;
	struct reference call;

	if (inquiry->stack)
		return find_call_in_chain(step, &call) ? ask_one(step, &call, question) : agreed;
	callers = callers_find(inquiry->flows, step->dso, step->function);
	inquiry->budget -= (int)callers->references->len;
	if (inquiry->budget < 0 || (callers->has_others && !question.is_only_called))
		return agreed;
	for (guint i = 0; i < callers->references->len; i++) {
		struct value passed = ask_one(
			step, &g_array_index(callers->references, struct reference, i), question);

		agreed = value_merge(agreed, passed, false, 1);
		if (!passed.type || !agreed.type)
			return value_unknown(0);
	}
	return agreed;
}

/* The pointer at @address, if that lies in a struct which a caller has filled and passed. */
static struct value ask_for_stored(const struct step *step, const struct value *address,
				   bool is_reference)
{
	const struct flow *flow = flow_of(step);
	int reg = flow_argument_register(flow, address->root);

	if (reg < 0 || address->factor != 1 || (!is_reference && flow_may_change(flow, address)))
		return value_unknown(0);
	return ask(step, (struct question){ reg, true, is_reference, .delta = address->delta });
}

static bool is_named_by_type(const struct value *pointer)
{
	return pointer->type && type_is_record(pointer->type);
}

/* What the callers know of the pointer that @pointer comes from. */
static struct value find_base(struct step step, const struct value *pointer)
{
	int reg = flow_argument_register(flow_of(&step), pointer->base);
	const struct value *address = flow_loaded_from(flow_of(&step), pointer->base);
	const struct origin *member = pointer->origin;
	/* Without optimization, an atomic is used in methods of its own, which may be exported. */
	bool is_in_atomic = pointer->type && pointer->type->role == ROLE_ATOMIC && !member;
	struct value container;

	if (reg >= 0)
		return ask(&step, (struct question){ reg, .is_only_called = is_in_atomic });
	if (!address || !address->type || ++step.number > MAX_STEPS)
		return value_unknown(0);
	if (is_named_by_type(address))
		return member && member->type->kind == TYPE_POINTER
			       ? ask_for_stored(&step, address, type_is_reference(member->type))
			       : value_unknown(0);
	container = *address;
	follow(step, &container);
	return value_equal(&container, address)
		       ? value_unknown(0)
		       : pointee_load(step.inquiry->flows->origins, &container);
}

/* Moves @base as far as @pointer has moved from it: by a constant, or by whole elements. */
static struct value move_like(struct value base, const struct value *pointer)
{
	u64 size = pointer->type ? pointer->type->size : 0;

	if (pointer->root == pointer->base && pointer->factor == 1)
		return value_add(base, value_constant(pointer->delta), 0);
	if (!size || pointer->stride % size)
		return value_unknown(0);
	base = value_add(base, value_constant(pointer->offset % size), 0);
	return value_add(base, value_multiply(value_unknown(1), size), 1);
}

static bool says_more(const struct value *owner, const struct value *pointer)
{
	struct pointee known, learnt;

	if (!pointer->type)
		return owner->type;
	if (!pointee_find(NULL, owner, &learnt))
		return false;
	if (!is_named_by_type(owner) &&
	    (!owner->origin ||
	     (pointer->origin && die_tag(&owner->origin->die) == DW_TAG_formal_parameter)))
		return false;
	if (!pointee_find(NULL, pointer, &known))
		return true;
	known.origin = NULL;
	return pointee_compare(&learnt, &known) == FIRST_SAYS_MORE;
}

static void follow(struct step step, struct value *pointer)
{
	struct value owner;

	if (is_named_by_type(pointer) || !pointer->base)
		return;
	owner = move_like(find_base(step, pointer), pointer);
	if (owner.type && says_more(&owner, pointer))
		value_point_like(pointer, &owner);
}

/* NOLINTEND(misc-no-recursion) */

void callers_find_owner(struct flow_cache *flows, const struct code *code, struct stacks *stacks,
			const struct stack *stack, struct value *pointer)
{
	struct inquiry inquiry = { flows, code, stacks, stack, .budget = MAX_CALLS };
	u64 address;

	follow((struct step){ &inquiry, code->dso, .function = code_decode(code, &address) },
	       pointer);
}
