/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/arch/x86/values.h"

static u16 append(struct x86_values *values, struct x86_value value)
{
	values->all[values->count] = value;
	return values->count++;
}

static u16 unknown(struct x86_values *values)
{
	return append(values, (struct x86_value){ .formula = X86_IS_UNKNOWN });
}

static bool same_terms(const struct x86_value *left, const struct x86_value *right)
{
	return left->formula == right->formula && left->a == right->a && left->b == right->b &&
	       left->factor == right->factor && left->size == right->size;
}

static u16 intern(struct x86_values *values, struct x86_value value)
{
	for (u16 i = 0; i < values->count; i++) {
		if (same_terms(&values->all[i], &value) &&
		    values->all[i].constant == value.constant)
			return i;
	}
	return append(values, value);
}

static u16 sum(struct x86_values *values, u16 a, u16 b, u64 factor, u64 constant)
{
	return intern(values, (struct x86_value){ .formula = X86_IS_SUM,
						  .a = a,
						  .b = b,
						  .factor = b == X86_VALUE_ZERO ? 0 : factor,
						  .constant = constant });
}

static u16 low_part(struct x86_values *values, u16 a, u8 size, bool is_signed)
{
	const struct x86_value *whole = &values->all[a];

	if (size >= sizeof(u64) ||
	    (!is_signed && x86_value_is_narrow(whole) && whole->size <= size))
		return a;
	return intern(values, (struct x86_value){ .formula = is_signed ? X86_IS_LOW_PART_SIGNED
								       : X86_IS_LOW_PART,
						  .a = a,
						  .size = size });
}

void x86_values_init(struct x86_values *values)
{
	values->count = 0;
	values->nr_cells = 0;
	while (values->count <= X86_VALUE_THREAD_POINTER)
		unknown(values);
	for (unsigned int reg = 0; reg < X86_NR_REGISTERS; reg++)
		values->registers[reg] = unknown(values);
}

static u16 register_value(const struct x86_values *values, u8 reg)
{
	return reg == X86_NO_REGISTER ? X86_VALUE_ZERO : values->registers[reg];
}

u16 x86_values_address(struct x86_values *values, const struct x86_memory *memory)
{
	u16 address;

	if (memory->opaque && !memory->is_thread_local)
		return unknown(values);
	address = sum(values,
		      memory->rip_relative ? X86_VALUE_BIAS : register_value(values, memory->base),
		      register_value(values, memory->index), memory->scale, memory->displacement);
	return memory->is_thread_local ? sum(values, address, X86_VALUE_THREAD_POINTER, 1, 0)
				       : address;
}

static void remember(struct x86_values *values, u16 address, u16 size, u16 value)
{
	values->cells[values->nr_cells++] = (struct x86_cell){ address, value, size };
}

/* Stores through other pointers are taken to miss a cell, as they nearly always do. */
static void forget(struct x86_values *values, u16 address, u16 size)
{
	const struct x86_value *stored = &values->all[address];

	for (u16 i = values->nr_cells; i--;) {
		const struct x86_value *held = &values->all[values->cells[i].address];

		if (same_terms(held, stored) &&
		    (held->constant - stored->constant < size ||
		     stored->constant - held->constant < values->cells[i].size))
			values->cells[i] = values->cells[--values->nr_cells];
	}
}

static u16 load(struct x86_values *values, const struct x86_memory *memory)
{
	u16 address = x86_values_address(values, memory), value;

	for (u16 i = 0; i < values->nr_cells; i++) {
		if (values->cells[i].address == address && values->cells[i].size == memory->size)
			return low_part(values, values->cells[i].value, memory->size, false);
	}
	value = append(
		values,
		(struct x86_value){ .formula = X86_IS_LOADED, .a = address, .size = memory->size });
	remember(values, address, memory->size, value);
	return value;
}

/* A register's value is that of all 64 bits, whatever the operand's size. */
static u16 operand_value(struct x86_values *values, const struct x86_instruction *instruction,
			 const struct x86_operand *operand)
{
	switch (operand->kind) {
	case X86_OPERAND_REGISTER:
		return values->registers[operand->reg];
	case X86_OPERAND_IMMEDIATE:
		return sum(values, X86_VALUE_ZERO, X86_VALUE_ZERO, 0, instruction->immediate);
	case X86_OPERAND_MEMORY:
		return load(values, &instruction->memory[0]);
	default:
		return unknown(values);
	}
}

static u16 shift(struct x86_values *values, const struct x86_instruction *instruction, u16 old)
{
	u8 size = instruction->destination.size;
	u64 count = instruction->immediate & (size == sizeof(u64) ? 63 : 31);
	bool is_signed = instruction->operation == X86_SHIFT_RIGHT_SIGNED;

	if (instruction->source.kind != X86_OPERAND_IMMEDIATE)
		return unknown(values);
	if (instruction->operation == X86_SHIFT_LEFT)
		return sum(values, X86_VALUE_ZERO, old, BIT(count), 0);
	return intern(values, (struct x86_value){ .formula = is_signed ? X86_IS_SHIFTED_SIGNED
								       : X86_IS_SHIFTED,
						  .a = low_part(values, old, size, is_signed),
						  .constant = count });
}

static u16 combine(struct x86_values *values, const struct x86_instruction *instruction, u16 source)
{
	u16 old = operand_value(values, instruction, &instruction->destination);
	struct x86_value bitwise = { .a = old, .b = source };

	switch (instruction->operation) {
	case X86_ADD:
		return sum(values, old, source, 1, 0);
	case X86_SUBTRACT:
		return sum(values, old, source, UINT64_MAX, 0);
	case X86_NEGATE:
		return sum(values, X86_VALUE_ZERO, old, UINT64_MAX, 0);
	case X86_NOT:
		return sum(values, X86_VALUE_ZERO, old, UINT64_MAX, UINT64_MAX);
	case X86_AND:
		bitwise.formula = X86_IS_AND;
		return intern(values, bitwise);
	case X86_OR:
		bitwise.formula = X86_IS_OR;
		return intern(values, bitwise);
	case X86_XOR:
		bitwise.formula = X86_IS_XOR;
		return old == source ? X86_VALUE_ZERO : intern(values, bitwise);
	default:
		return shift(values, instruction, old);
	}
}

/* What the destination gets, before it is cut to its size. */
static u16 result_of(struct x86_values *values, const struct x86_instruction *instruction)
{
	u16 source;

	if (instruction->operation == X86_LEA)
		return x86_values_address(values, &instruction->memory[0]);

	source = operand_value(values, instruction, &instruction->source);
	switch (instruction->operation) {
	case X86_MOVE:
		if (instruction->source.kind == X86_OPERAND_IMMEDIATE)
			return source;
		return low_part(values, source, instruction->source.size, false);
	case X86_MOVE_SIGNED:
		return low_part(values, source, instruction->source.size, true);
	case X86_MULTIPLY:
		return sum(values, X86_VALUE_ZERO, source, instruction->immediate, 0);
	default:
		return combine(values, instruction, source);
	}
}

static bool has_result(const struct x86_instruction *instruction)
{
	const struct x86_operand *destination = &instruction->destination;

	if (instruction->operation < X86_MOVE || instruction->operation > X86_MULTIPLY ||
	    instruction->locked)
		return false;
	/* A write to 8 or 16 bits of a register keeps the others; one to 32 bits clears them. */
	return destination->kind == X86_OPERAND_MEMORY ||
	       (destination->kind == X86_OPERAND_REGISTER && destination->size >= sizeof(u32));
}

void x86_values_run(struct x86_values *values, const struct x86_instruction *instruction)
{
	const struct x86_operand *destination = &instruction->destination;
	bool is_known = has_result(instruction);
	u16 result = is_known ? result_of(values, instruction) : X86_VALUE_ZERO;

	for (unsigned int i = 0; i < instruction->nr_accesses; i++) {
		const struct x86_memory *memory = &instruction->memory[i];
		u16 address;

		if (!memory->writes)
			continue;
		address = x86_values_address(values, memory);
		forget(values, address, memory->size);
		if (is_known)
			remember(values, address, memory->size, result);
	}
	for (unsigned int reg = 0; reg < X86_NR_REGISTERS; reg++) {
		if (is_known && reg == destination->reg)
			values->registers[reg] = low_part(values, result, destination->size, false);
		else if (instruction->changes & BIT(reg))
			values->registers[reg] = unknown(values);
	}
}
