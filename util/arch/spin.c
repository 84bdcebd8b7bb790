/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A function that waits for the lock in its first argument spends its time anywhere but on that
 * lock: it watches a queue node of its own, or the lock's owner. So wherever a tick falls in it,
 * one of its accesses to the lock stands in, at the address that the registers still hold.
 */
#include "util/arch/kernel.h"

/* The kernel's locks are smaller, unless they are built for debugging. */
#define MAX_LOCK_SIZE 64
#define NOT_THE_LOCK INT8_MIN

/* Before one instruction: how far past the start of the lock each register points. */
struct lock_pointers {
	int8_t offsets[NO_REGISTER + 1]; /* the last is for NO_REGISTER */
	bool is_reached;
};

static int8_t offset_from(const struct lock_pointers *pointers, u8 reg, s64 more)
{
	s64 offset = pointers->offsets[reg] + CLAMP(more, -MAX_LOCK_SIZE, MAX_LOCK_SIZE);

	return pointers->offsets[reg] != NOT_THE_LOCK && offset >= 0 && offset < MAX_LOCK_SIZE
		       ? (int8_t)offset
		       : NOT_THE_LOCK;
}

static int8_t offset_of_operand(const struct lock_pointers *pointers,
				const struct memory_operand *memory)
{
	return memory->opaque || memory->index != NO_REGISTER
		       ? NOT_THE_LOCK
		       : offset_from(pointers, memory->base, memory->displacement);
}

static struct lock_pointers step(struct lock_pointers pointers, const struct instruction *run)
{
	int8_t result = NOT_THE_LOCK;

	if (run->operation == OP_MOVE && run->source.size == sizeof(u64))
		result = offset_from(&pointers, run->source.reg, 0);
	else if (run->operation == OP_ADDRESS)
		result = offset_of_operand(&pointers, &run->memory[0]);
	else if (run->operation == OP_ADD && run->source.kind == OPERAND_IMMEDIATE)
		result = offset_from(&pointers, run->left.reg, run->immediate);
	if (run->destination.size != sizeof(u64))
		result = NOT_THE_LOCK;
	for (u8 reg = 0; reg < NO_REGISTER; reg++) {
		if (run->changes & BIT(reg))
			pointers.offsets[reg] = reg == run->destination.reg ? result : NOT_THE_LOCK;
	}
	return pointers;
}

/* Keeps in @known what holds on the @other way there too. Returns whether that changed it. */
static bool merge(struct lock_pointers *known, const struct lock_pointers *other)
{
	bool changed = !known->is_reached;

	if (changed)
		*known = *other;
	for (u8 reg = 0; reg < NO_REGISTER; reg++) {
		if (known->offsets[reg] != other->offsets[reg] &&
		    known->offsets[reg] != NOT_THE_LOCK) {
			known->offsets[reg] = NOT_THE_LOCK;
			changed = true;
		}
	}
	return changed;
}

/* One for each instruction. Free them. */
static struct lock_pointers *follow_lock(const struct decoded_function *function)
{
	const struct instruction *all = function->instructions;
	struct lock_pointers *before = g_new0(struct lock_pointers, function->nr_instructions);

	memset(before->offsets, NOT_THE_LOCK, sizeof(before->offsets));
	before->offsets[function->arch->arguments[0]] = 0;
	before->is_reached = true;
	for (bool changed = true; changed;) {
		changed = false;
		for (size_t i = 0; i < function->nr_instructions; i++) {
			const struct instruction *target = instruction_target(function, &all[i]);
			struct lock_pointers after = step(before[i], &all[i]);

			if (after.is_reached && target)
				changed |= merge(&before[target - all], &after);
			if (after.is_reached && instruction_falls_through(&all[i]) &&
			    i + 1 < function->nr_instructions)
				changed |= merge(&before[i + 1], &after);
		}
	}
	return before;
}

/* The first atomic, which is what the thread waits to do; or else the first access of any kind. */
static const struct instruction *find_stand_in(const struct decoded_function *function,
					       const struct lock_pointers *before)
{
	const struct instruction *found = NULL;

	for (size_t i = 0; i < function->nr_instructions; i++) {
		const struct instruction *instruction = &function->instructions[i];

		if (before[i].is_reached && instruction->nr_accesses == 1 &&
		    offset_of_operand(&before[i], instruction->memory) != NOT_THE_LOCK &&
		    (!found || instruction->locked > found->locked))
			found = instruction;
	}
	return found;
}

static struct sample_site *site_of(const struct decoded_function *function,
				   const struct instruction *stand_in, u8 reg, s64 displacement)
{
	g_autofree struct formulas *values = g_new(struct formulas, 1);
	g_autofree struct knowledge *known = g_new0(struct knowledge, MAX_SITE_VALUES);
	bool wanted[MAX_SITE_VALUES] = { 0 }, pointers[MAX_SITE_VALUES] = { 0 };
	struct sample_site *site = g_new0(struct sample_site, 1);
	struct site_access access = { stand_in, stand_in->memory, .blamed = true };

	formulas_init(values, function->arch->nr_registers);
	memcpy(site->solution.registers, values->registers, sizeof(site->solution.registers));
	access.address = formulas_address(
		values, &(struct memory_operand){
				.displacement = displacement, .base = reg, .index = NO_REGISTER });
	wanted[access.address] = true;
	solution_find(values, wanted, pointers, &site->solution, known);
	site->solution.inputs = BIT(reg);
	site->function = function;
	site->here = stand_in;
	site->accesses = g_memdup2(&access, sizeof(access));
	site->nr_accesses = 1;
	site->follows_access = site->waits_for_lock = true;
	return site;
}

struct sample_site *spin_site_new(const struct decoded_function *function,
				  const struct instruction *here)
{
	g_autofree struct lock_pointers *before = follow_lock(function);
	const struct lock_pointers *now = &before[here - function->instructions];
	const struct instruction *stand_in = find_stand_in(function, before);

	for (u8 reg = 0; stand_in && now->is_reached && reg < function->arch->nr_registers; reg++) {
		if (now->offsets[reg] != NOT_THE_LOCK)
			return site_of(function, stand_in, reg,
				       offset_of_operand(&before[stand_in - function->instructions],
							 stand_in->memory) -
					       now->offsets[reg]);
	}
	return NULL;
}
