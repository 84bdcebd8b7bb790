/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/types/locals.h"

#include <stdlib.h>

#include "util/program/symbols/die.h"

/* What DW_OP_fbreg counts from, up to the address end. */
struct frame_base {
	u64 end;
	unsigned int reg;
	s64 displacement;
	bool is_known;
};

struct reader {
	struct catalog *catalog;
	Dwarf_Die function;
	u64 start, end;
	GArray *bases; /* struct frame_base, by address, once they are needed */
	GArray *locals;
};

static bool is_register(const Dwarf_Op *operation, unsigned int *reg)
{
	*reg = operation->atom - DW_OP_reg0;
	return operation->atom >= DW_OP_reg0 && operation->atom <= DW_OP_reg31;
}

static bool is_register_sum(const Dwarf_Op *operation, unsigned int *reg, s64 *displacement)
{
	bool extended = operation->atom == DW_OP_bregx;

	*reg = extended ? operation->number : operation->atom - (unsigned int)DW_OP_breg0;
	*displacement = (s64)(extended ? operation->number2 : operation->number);
	return extended || (operation->atom >= DW_OP_breg0 && operation->atom <= DW_OP_breg31);
}

static struct frame_base call_frame_at(struct catalog *catalog, u64 address)
{
	struct frame_base base = { .end = UINT64_MAX };
	Dwarf_Frame *frame = dso_find_frame(catalog->dso, address);
	Dwarf_Op *rule;
	size_t count;

	if (!frame)
		return base;
	dwarf_frame_info(frame, NULL, &base.end, NULL);
	base.is_known = dwarf_frame_cfa(frame, &rule, &count) == 0 && count == 1 &&
			is_register_sum(rule, &base.reg, &base.displacement);
	free(frame);
	return base;
}

static struct frame_base frame_base_at(const struct reader *reader, u64 address)
{
	struct frame_base base = { .end = UINT64_MAX };
	Dwarf_Die function = reader->function;
	Dwarf_Attribute attribute;
	Dwarf_Op *rule;
	size_t count;

	if (!die_location(&function, DW_AT_frame_base, &attribute) ||
	    dwarf_getlocation(&attribute, &rule, &count) || count != 1)
		return base;
	if (rule->atom == DW_OP_call_frame_cfa)
		return call_frame_at(reader->catalog, address);
	base.is_known = is_register(rule, &base.reg);
	return base;
}

static void add_local(struct reader *reader, struct local local)
{
	local.start = MAX(local.start, reader->start);
	local.end = MIN(local.end, reader->end);
	if (local.start < local.end && local.displacement == (s32)local.displacement)
		g_array_append_val(reader->locals, local);
}

/* The frame base moves from register to register, so one place in the frame may become several. */
static void add_in_frame(struct reader *reader, const struct local *local)
{
	u64 start = reader->start;

	for (guint i = 0; start < MIN(local->end, reader->end); i++) {
		struct local part = *local;
		struct frame_base base;

		if (i == reader->bases->len) {
			base = frame_base_at(reader, start);
			base.end = MAX(base.end, start + 1);
			g_array_append_val(reader->bases, base);
		}
		base = g_array_index(reader->bases, struct frame_base, i);
		part.start = MAX(local->start, start);
		part.end = MIN(local->end, base.end);
		part.reg = base.reg;
		part.displacement = (s64)((u64)part.displacement + base.displacement);
		if (base.is_known)
			add_local(reader, part);
		start = base.end;
	}
}

static bool is_entry_value(Dwarf_Attribute *location, const Dwarf_Op *operation, unsigned int *reg)
{
	Dwarf_Attribute inner;
	Dwarf_Op *operations;
	size_t count;

	return (operation->atom == DW_OP_entry_value || operation->atom == DW_OP_GNU_entry_value) &&
	       dwarf_getlocation_attr(location, operation, &inner) == 0 &&
	       dwarf_getlocation(&inner, &operations, &count) == 0 && count == 1 &&
	       is_register(operations, reg);
}

/* Takes the expressions that are a register plus a constant; the others are passed over. */
static void read_piece(struct reader *reader, struct local local, Dwarf_Attribute *location,
		       const Dwarf_Op *operations, size_t count)
{
	bool is_value = count > 1 && operations[count - 1].atom == DW_OP_stack_value;
	u64 added = 0;

	count -= is_value;
	if (count == 2 && operations[1].atom == DW_OP_plus_uconst)
		added = operations[--count].number;
	if (count != 1)
		return;

	local.place = is_value ? LOCAL_IN_REGISTER : LOCAL_IN_MEMORY;
	if (operations->atom == DW_OP_fbreg) {
		local.displacement = (s64)(operations->number + added);
		add_in_frame(reader, &local);
		return;
	}
	if (is_register(operations, &local.reg))
		local.place = LOCAL_IN_REGISTER;
	else if (is_value && is_entry_value(location, operations, &local.reg))
		local.place = LOCAL_AT_ENTRY;
	else if (!is_register_sum(operations, &local.reg, &local.displacement))
		return;
	local.displacement = (s64)((u64)local.displacement + added);
	add_local(reader, local);
}

static void read_pieces(struct reader *reader, struct local local, Dwarf_Attribute *location,
			const Dwarf_Op *operations, size_t count)
{
	size_t first = 0;

	for (size_t i = 0; i < count; i++) {
		if (operations[i].atom == DW_OP_bit_piece)
			return;
		if (operations[i].atom != DW_OP_piece)
			continue;
		local.size = (u32)operations[i].number;
		read_piece(reader, local, location, operations + first, i - first);
		local.offset += local.size;
		first = i + 1;
	}
	if (first == 0)
		read_piece(reader, local, location, operations, count);
}

static void read_variable(struct reader *reader, Dwarf_Die *die, Dwarf_Die *scope)
{
	struct local local = { .die = *die };
	Dwarf_Attribute location;
	Dwarf_Op *operations;
	ptrdiff_t next = 0;
	Dwarf_Addr base;
	size_t count;

	if (!die_location(die, DW_AT_location, &location))
		return;
	local.type = type_of(reader->catalog, die);
	local.size = local.type->size;
	if (local.type->kind == TYPE_SCALAR || local.type->kind == TYPE_OPAQUE)
		return;
	/* A single location holds throughout the variable's scope. */
	if (dwarf_getlocation(&location, &operations, &count) == 0) {
		while ((next = dwarf_ranges(scope, next, &base, &local.start, &local.end)) > 0)
			read_pieces(reader, local, &location, operations, count);
		return;
	}
	while ((next = dwarf_getlocations(&location, next, &base, &local.start, &local.end,
					  &operations, &count)) > 0)
		read_pieces(reader, local, &location, operations, count);
}

static void read_scope(struct reader *reader, const Dwarf_Die *parent, Dwarf_Die *scope, int depth)
{
	for_each_child(child, parent) {
		int tag = die_tag(&child);

		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			read_variable(reader, &child, scope);
		else if (depth >= DIE_MAX_DEPTH)
			continue;
		else if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)
			read_scope(reader, &child, &child, depth + 1);
		else if (tag == DW_TAG_GNU_formal_parameter_pack)
			read_scope(reader, &child, scope, depth + 1);
	}
}

GArray *locals_read(struct catalog *catalog, const Dwarf_Die *function, u64 start, u64 end)
{
	g_autoptr(GArray) bases = g_array_new(false, false, sizeof(struct frame_base));
	struct reader reader = {
		.catalog = catalog,
		.function = *function,
		.start = start,
		.end = end,
		.bases = bases,
		.locals = g_array_new(false, false, sizeof(struct local)),
	};
	Dwarf_Die scope = *function;

	read_scope(&reader, &scope, &scope, 0);
	return reader.locals;
}
