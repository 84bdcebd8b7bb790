/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/arch/solver.h"

#define WHOLE ((u8)sizeof(u64))

struct solver {
	const struct formulas *values;
	struct knowledge *known;
	GArray *steps;
};

static u16 target_of(const struct solution_step *step)
{
	if (step->rule == RULE_SOLVE_A)
		return step->value.a;
	return step->rule == RULE_SOLVE_B ? step->value.b : step->index;
}

static struct knowledge both(struct knowledge left, struct knowledge right)
{
	return (struct knowledge){ left.recalls | right.recalls, MIN(left.size, right.size) };
}

static struct knowledge if_at_least(struct knowledge input, u8 size)
{
	return (struct knowledge){ input.recalls, input.size >= size ? WHOLE : 0 };
}

static struct knowledge forward(const struct knowledge *known, const struct formula *value)
{
	switch (value->kind) {
	case FORMULA_SUM:
	case FORMULA_PRODUCT:
	case FORMULA_AND:
	case FORMULA_OR:
	case FORMULA_XOR:
		return both(known[value->a], known[value->b]);
	case FORMULA_SHIFTED:
	case FORMULA_SHIFTED_SIGNED:
		return if_at_least(known[value->a], WHOLE);
	case FORMULA_LOW_PART:
	case FORMULA_LOW_PART_SIGNED:
		return if_at_least(known[value->a], value->size);
	default:
		return (struct knowledge){ 0 };
	}
}

static struct knowledge backward(const struct knowledge *known, const struct solution_step *step)
{
	const struct formula *value = &step->value;
	struct knowledge result = known[step->index];
	bool for_a = step->rule == RULE_SOLVE_A;
	bool has_unit_factor = value->factor == 1 || value->factor == UINT64_MAX;

	if (value->kind == FORMULA_XOR ||
	    (value->kind == FORMULA_SUM && (for_a || has_unit_factor)))
		return both(result, known[for_a ? value->b : value->a]);
	if (for_a && (value->kind == FORMULA_LOW_PART || value->kind == FORMULA_LOW_PART_SIGNED))
		return (struct knowledge){ result.recalls, MIN(result.size, value->size) };
	return (struct knowledge){ 0 };
}

/* Takes @step if it tells more of its target than was known. */
static bool take(struct solver *solver, struct solution_step *step, struct knowledge gain)
{
	u16 index = target_of(step);
	const struct formula *target = &solver->values->all[index];

	step->size = gain.size;
	if (formula_is_narrow(target) && gain.size >= target->size) {
		step->size = target->size;
		gain.size = WHOLE;
	}
	if (gain.size <= solver->known[index].size)
		return false;
	solver->known[index] = gain;
	g_array_append_val(solver->steps, *step);
	return true;
}

static void deduce(struct solver *solver)
{
	for (bool progress = true; progress;) {
		progress = false;
		for (u16 i = 0; i < solver->values->count; i++) {
			struct solution_step step = { .value = solver->values->all[i], .index = i };

			progress |= take(solver, &step, forward(solver->known, &step.value));
			for (step.rule = RULE_SOLVE_A; step.rule <= RULE_SOLVE_B; step.rule++)
				progress |= take(solver, &step, backward(solver->known, &step));
		}
	}
}

/* Recalls the loads that wanted values, still unknown, are computed from. */
static void recall_loads(struct solver *solver, const bool *wanted)
{
	const struct formulas *values = solver->values;
	bool missed[MAX_SITE_VALUES];
	u8 nr_recalls = 0;

	memcpy(missed, wanted, values->count);
	for (u16 i = values->count; i--;) {
		if (missed[i] && solver->known[i].size < WHOLE)
			missed[values->all[i].a] = missed[values->all[i].b] = true;
	}
	for (u16 i = 0; i < values->count && nr_recalls < MAX_RECALLS; i++) {
		struct solution_step step = { .value = values->all[i],
					      .index = i,
					      .rule = RULE_RECALL,
					      .recall = nr_recalls };
		struct knowledge gain = if_at_least(solver->known[step.value.a], WHOLE);

		gain.recalls |= BIT(nr_recalls);
		if (missed[i] && step.value.kind == FORMULA_LOADED && take(solver, &step, gain)) {
			nr_recalls++;
			deduce(solver);
		}
	}
}

/* Leaves out the steps that lead neither to a wanted value nor to a pointer. */
static void keep_needed(struct solver *solver, const bool *wanted, const bool *pointers,
			struct solution *solution)
{
	struct solution_step *steps = (void *)solver->steps->data;
	size_t first = solver->steps->len;
	bool needed[MAX_SITE_VALUES];

	for (u16 i = 0; i < solver->values->count; i++)
		needed[i] = wanted[i] || (pointers[i] && !solver->known[i].recalls);
	for (size_t i = first; i--;) {
		u16 target = target_of(&steps[i]);

		if (!needed[target])
			continue;
		needed[steps[i].index] = needed[steps[i].value.a] = needed[steps[i].value.b] = true;
		steps[--first] = steps[i];
	}
	solution->nr_steps = solver->steps->len - first;
	solution->steps = first < solver->steps->len
				  ? g_memdup2(steps + first, solution->nr_steps * sizeof(*steps))
				  : NULL;
}

void solution_find(const struct formulas *values, const bool *wanted, const bool *pointers,
		   struct solution *solution, struct knowledge *known)
{
	g_autoptr(GArray) steps = g_array_new(false, false, sizeof(struct solution_step));
	struct solver solver = { values, known, steps };

	memset(known, 0, values->count * sizeof(*known));
	known[VALUE_ZERO].size = known[VALUE_BIAS].size = WHOLE;
	known[VALUE_THREAD_POINTER] = (struct knowledge){ NEEDS_THREAD_POINTER, WHOLE };
	for (unsigned int reg = 0; reg < MAX_REGISTERS; reg++)
		known[solution->registers[reg]].size = WHOLE;
	deduce(&solver);
	recall_loads(&solver, wanted);
	keep_needed(&solver, wanted, pointers, solution);
}

static u64 low_bytes(u64 value, unsigned int size)
{
	return size < WHOLE ? value & (BIT(8 * size) - 1) : value;
}

static u64 apply_forward(const struct formula *value, u64 a, u64 b)
{
	unsigned int spare_bits = 64 - 8 * value->size;

	switch (value->kind) {
	case FORMULA_SUM:
		return a + b * value->factor + value->constant;
	case FORMULA_PRODUCT:
		return a * b;
	case FORMULA_AND:
		return a & b;
	case FORMULA_OR:
		return a | b;
	case FORMULA_XOR:
		return a ^ b;
	case FORMULA_SHIFTED:
		return a >> value->constant;
	case FORMULA_SHIFTED_SIGNED:
		return (s64)a >> value->constant;
	case FORMULA_LOW_PART:
		return low_bytes(a, value->size);
	default:
		return (s64)(a << spare_bits) >> spare_bits;
	}
}

/* The missing operand, from the @result and the @other one. */
static u64 apply_backward(const struct solution_step *step, u64 result, u64 other)
{
	const struct formula *value = &step->value;

	if (value->kind == FORMULA_XOR)
		return result ^ other;
	if (value->kind != FORMULA_SUM)
		return result;
	if (step->rule == RULE_SOLVE_A)
		return result - other * value->factor - value->constant;
	return (result - other - value->constant) * value->factor;
}

u32 solution_apply(const struct solution *solution, const struct cpu_state *state,
		   const struct memory_reader *memory, u64 *results)
{
	u32 failed = state->thread_pointer ? 0 : NEEDS_THREAD_POINTER;

	for (u32 left = solution->inputs; left; left &= left - 1)
		results[solution->registers[__builtin_ctz(left)]] =
			state->registers[__builtin_ctz(left)];
	results[VALUE_ZERO] = 0;
	results[VALUE_BIAS] = state->bias;
	results[VALUE_THREAD_POINTER] = state->thread_pointer;

	for (size_t i = 0; i < solution->nr_steps; i++) {
		const struct solution_step *step = &solution->steps[i];
		const struct formula *value = &step->value;
		u64 result = 0;

		if (step->rule == RULE_FORWARD)
			result = apply_forward(value, results[value->a], results[value->b]);
		else if (step->rule == RULE_SOLVE_A)
			result = apply_backward(step, results[step->index], results[value->b]);
		else if (step->rule == RULE_SOLVE_B)
			result = apply_backward(step, results[step->index], results[value->a]);
		else if (!memory || !memory->recall(memory->context, results[value->a], &result))
			failed |= BIT(step->recall);
		results[target_of(step)] = low_bytes(result, step->size);
	}
	return failed;
}
