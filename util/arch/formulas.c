/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/arch/formulas.h"

/* In bytes: the most that SVE allows. */
#define LONGEST_VECTOR 256

static u16 append(struct formulas *values, struct formula value)
{
	values->all[values->count] = value;
	return values->count++;
}

static u16 unknown(struct formulas *values)
{
	return append(values, (struct formula){ .kind = FORMULA_UNKNOWN });
}

static bool same_terms(const struct formula *left, const struct formula *right)
{
	return left->kind == right->kind && left->a == right->a && left->b == right->b &&
	       left->factor == right->factor && left->size == right->size;
}

static u16 intern(struct formulas *values, struct formula value)
{
	for (u16 i = 0; i < values->count; i++) {
		if (same_terms(&values->all[i], &value) &&
		    values->all[i].constant == value.constant)
			return i;
	}
	return append(values, value);
}

static u16 sum(struct formulas *values, u16 a, u16 b, u64 factor, u64 constant)
{
	return intern(values, (struct formula){ .kind = FORMULA_SUM,
						.a = a,
						.b = b,
						.factor = b == VALUE_ZERO ? 0 : factor,
						.constant = constant });
}

static u16 low_part(struct formulas *values, u16 a, u8 size, bool is_signed)
{
	const struct formula *whole = &values->all[a];

	if (size >= sizeof(u64) || (!is_signed && formula_is_narrow(whole) && whole->size <= size))
		return a;
	return intern(values, (struct formula){ .kind = is_signed ? FORMULA_LOW_PART_SIGNED
								  : FORMULA_LOW_PART,
						.a = a,
						.size = size });
}

void formulas_init(struct formulas *values, unsigned int nr_registers)
{
	values->count = 0;
	values->nr_cells = 0;
	while (values->count <= VALUE_THREAD_POINTER)
		unknown(values);
	for (unsigned int reg = 0; reg < NR_TRACED_REGISTERS; reg++)
		values->registers[reg] = reg < nr_registers ? unknown(values) : VALUE_ZERO;
}

static u16 register_value(const struct formulas *values, u8 reg)
{
	return reg == NO_REGISTER ? VALUE_ZERO : values->registers[reg];
}

u16 formulas_address(struct formulas *values, const struct memory_operand *memory)
{
	u16 index = register_value(values, memory->index), address;

	if (memory->opaque && !memory->is_thread_local)
		return unknown(values);
	if (memory->index_kind != INDEX_WHOLE && index != VALUE_ZERO)
		index = low_part(values, index, sizeof(u32), memory->index_kind == INDEX_SIGNED_32);
	address =
		sum(values, memory->pc_relative ? VALUE_BIAS : register_value(values, memory->base),
		    index, memory->scale, memory->displacement);
	return memory->is_thread_local ? sum(values, address, VALUE_THREAD_POINTER, 1, 0) : address;
}

/* The bit below the tag tells the kernel's addresses, whose top byte is all ones. */
u16 formulas_untagged(struct formulas *values, u16 pointer)
{
	return low_part(values, pointer, sizeof(u64) - 1, true);
}

/* A later load of these bytes then gives the same value. */
static void remember(struct formulas *values, u16 address, u16 size, u16 value)
{
	values->cells[values->nr_cells++] = (struct memory_cell){ address, value, size };
}

/* Drops the cells that a store overlaps. One through another pointer is taken to miss them. */
static void forget(struct formulas *values, u16 address, u16 size)
{
	const struct formula *stored = &values->all[address];

	for (u16 i = values->nr_cells; i--;) {
		const struct formula *held = &values->all[values->cells[i].address];

		if (same_terms(held, stored) &&
		    (held->constant - stored->constant < size ||
		     stored->constant - held->constant < values->cells[i].size))
			values->cells[i] = values->cells[--values->nr_cells];
	}
}

static u16 load(struct formulas *values, const struct memory_operand *memory)
{
	u16 address = formulas_address(values, memory), value;

	for (u16 i = 0; i < values->nr_cells; i++) {
		if (values->cells[i].address == address && values->cells[i].size == memory->size)
			return low_part(values, values->cells[i].value, memory->size, false);
	}
	value = append(
		values,
		(struct formula){ .kind = FORMULA_LOADED, .a = address, .size = memory->size });
	remember(values, address, memory->size, value);
	return value;
}

/* A register's value is that of all 64 bits, whatever the operand's size. */
static u16 operand_value(struct formulas *values, const struct instruction *instruction,
			 const struct operand *operand)
{
	switch (operand->kind) {
	case OPERAND_REGISTER:
		return values->registers[operand->reg];
	case OPERAND_IMMEDIATE:
		return sum(values, VALUE_ZERO, VALUE_ZERO, 0, instruction->immediate);
	case OPERAND_MEMORY:
		return load(values, &instruction->memory[0]);
	default:
		return unknown(values);
	}
}

static u16 shift(struct formulas *values, const struct instruction *instruction, u16 old)
{
	u8 size = instruction->destination.size;
	u64 count = instruction->immediate & (size == sizeof(u64) ? 63 : 31);
	bool is_signed = instruction->operation == OP_SHIFT_RIGHT_SIGNED;

	if (instruction->source.kind != OPERAND_IMMEDIATE)
		return unknown(values);
	if (instruction->operation == OP_SHIFT_LEFT)
		return sum(values, VALUE_ZERO, old, BIT(count), 0);
	return intern(values, (struct formula){ .kind = is_signed ? FORMULA_SHIFTED_SIGNED
								  : FORMULA_SHIFTED,
						.a = low_part(values, old, size, is_signed),
						.constant = count });
}

static u16 combine(struct formulas *values, const struct instruction *instruction, u16 source)
{
	u16 old = operand_value(values, instruction, &instruction->left);
	struct formula both = { .a = old, .b = source };

	switch (instruction->operation) {
	case OP_ADD:
		return sum(values, old, source, 1, 0);
	case OP_SUBTRACT:
		return sum(values, old, source, UINT64_MAX, 0);
	case OP_NEGATE:
		return sum(values, VALUE_ZERO, old, UINT64_MAX, 0);
	case OP_NOT:
		return sum(values, VALUE_ZERO, old, UINT64_MAX, UINT64_MAX);
	case OP_PRODUCT:
		both.kind = FORMULA_PRODUCT;
		return intern(values, both);
	case OP_AND:
		both.kind = FORMULA_AND;
		return intern(values, both);
	case OP_OR:
		both.kind = FORMULA_OR;
		return intern(values, both);
	case OP_XOR:
		both.kind = FORMULA_XOR;
		return old == source ? VALUE_ZERO : intern(values, both);
	default:
		return shift(values, instruction, old);
	}
}

/* What the destination gets, before it is cut to its size. */
static u16 result_of(struct formulas *values, const struct instruction *instruction)
{
	u16 source;

	if (instruction->operation == OP_ADDRESS)
		return formulas_address(values, &instruction->memory[0]);

	source = operand_value(values, instruction, &instruction->source);
	switch (instruction->operation) {
	case OP_MOVE:
		if (instruction->source.kind == OPERAND_IMMEDIATE)
			return source;
		return low_part(values, source, instruction->source.size, false);
	case OP_MOVE_SIGNED:
		return low_part(values, source, instruction->source.size, true);
	case OP_MULTIPLY:
		return sum(values, VALUE_ZERO, source, instruction->immediate, 0);
	default:
		return combine(values, instruction, source);
	}
}

static bool has_result(const struct instruction *instruction)
{
	const struct operand *destination = &instruction->destination;

	if (instruction->operation < OP_MOVE || instruction->operation > OP_PRODUCT ||
	    instruction->locked)
		return false;
	return destination->kind == OPERAND_MEMORY ||
	       (destination->kind == OPERAND_REGISTER && destination->size >= sizeof(u32));
}

void formulas_run(struct formulas *values, const struct instruction *instruction)
{
	const struct operand *destination = &instruction->destination;
	bool is_known = has_result(instruction);
	u16 result = is_known ? result_of(values, instruction) : VALUE_ZERO;

	for (unsigned int i = 0; i < MAX(instruction->nr_accesses, 1); i++) {
		const struct memory_operand *memory = &instruction->memory[i];
		u16 address;

		if (!memory->writes)
			continue;
		address = formulas_address(values, memory);
		forget(values, address, memory->is_masked ? LONGEST_VECTOR : memory->size);
		if (is_known)
			remember(values, address, memory->size, result);
	}
	for (unsigned int reg = 0; reg < NR_TRACED_REGISTERS; reg++) {
		if (is_known && reg == destination->reg)
			values->registers[reg] = low_part(values, result, destination->size, false);
		else if (instruction->changes & BIT(reg))
			values->registers[reg] = unknown(values);
	}
}
