/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows a value from the instruction that reads it through the next few dozen, on all paths, to
 * see what it is turned into and where that goes.
 */
#include "util/advice/sharing/sharing.h"

#include "util/naming/flow/cache.h"
#include "util/naming/flow/calls.h"
#include "util/program/symbols/die.h"

/* Instructions that are followed from one read, and looked at for a constant before a use. */
#define MAX_FOLLOWED 96
#define MAX_LOOK_BACK 48

/* Nobody counts in steps this large: SplitMix and its kin add such a number to their seed. */
#define MIN_SEED_STEP BIT(56)

/* How a register's value comes from the one that was read. 0 if it does not. */
enum mark {
	MARK_READ = 1 << 0,
	MARK_ADDED = 1 << 1,
	MARK_SUBTRACTED = 1 << 2,
	MARK_MIXED = 1 << 3,   /* by a multiplication or an xor */
	MARK_ALTERED = 1 << 4, /* by any other operation */
	MARK_FOREIGN = 1 << 5, /* something other than a constant went in */
	MARK_THROUGH = 1 << 6, /* it was loaded from where that value points */
	MARK_SWAPPED = 1 << 7, /* it is what an exchange found */
};

/* The state on one path. */
struct marks {
	u8 registers[NO_REGISTER + 1]; /* NO_REGISTER has none */
	bool flags, is_tested;
};

struct tracer {
	struct dso *dso;
	const struct decoded_function *function;
	const struct instruction *read;
	GHashTable *sampled;   /* the instructions on this data */
	GHashTable *explained; /* those stores among them whose value comes from it */
	GHashTable *visited;
	u32 handlings;
};

/* Compilers load a constant shortly before its use, or before the loop around that. */
static bool find_constant(const struct tracer *tracer, const struct instruction *user,
			  const struct operand *operand, s64 *constant)
{
	*constant = user->immediate;
	if (operand->kind != OPERAND_REGISTER)
		return operand->kind == OPERAND_IMMEDIATE;
	for (const struct instruction *at = user;
	     at > tracer->function->instructions && user - at < MAX_LOOK_BACK;) {
		if (!((--at)->changes & BIT(operand->reg)))
			continue;
		if (at->operation == OP_MOVE || at->operation == OP_MOVE_SIGNED)
			return find_constant(tracer, at, &at->source, constant);
		/* A large one may be built from pieces. */
		if ((at->operation != OP_AND && at->operation != OP_OR) ||
		    at->source.kind != OPERAND_IMMEDIATE ||
		    !find_constant(tracer, at, &at->left, constant))
			return false;
		*constant = at->operation == OP_AND ? *constant & at->immediate
						    : *constant | at->immediate;
		return true;
	}
	return false;
}

/* The mark for adding or subtracting @amount. */
static u8 mark_of_sum(const struct tracer *tracer, const struct instruction *instruction,
		      const struct operand *amount)
{
	bool subtracts = instruction->operation == OP_SUBTRACT;
	s64 constant;

	if (!find_constant(tracer, instruction, amount, &constant))
		return MARK_FOREIGN | (subtracts ? MARK_SUBTRACTED : MARK_ADDED);
	if ((constant & 1) && (u64)constant + MIN_SEED_STEP > 2 * MIN_SEED_STEP)
		return MARK_MIXED;
	/* A negative number may have been loaded as 32 bits without a sign. */
	if (instruction->destination.size == sizeof(s32))
		constant = (s32)constant;
	return subtracts != (constant < 0) ? MARK_SUBTRACTED : MARK_ADDED;
}

static enum handling handling_of_mark(u8 mark)
{
	if (mark & MARK_THROUGH)
		return HANDLING_UNLINKS;
	if (mark & MARK_MIXED)
		return mark & MARK_FOREIGN ? HANDLING_SETS : HANDLING_SCRAMBLES;
	if ((mark & MARK_ALTERED) || !(mark & (MARK_ADDED | MARK_SUBTRACTED)))
		return HANDLING_SETS;
	return mark & MARK_ADDED ? HANDLING_ADDS : HANDLING_SUBTRACTS;
}

static u8 mark_of_address(const struct marks *marks, const struct instruction *instruction)
{
	return marks->registers[instruction->memory[0].base] |
	       marks->registers[instruction->memory[0].index];
}

static u8 mark_of_operand(const struct tracer *tracer, const struct marks *marks,
			  const struct instruction *instruction, const struct operand *operand)
{
	if (operand->kind != OPERAND_MEMORY)
		return marks->registers[operand->reg];
	if (instruction_start(instruction) == tracer->read)
		return MARK_READ;
	return marks->registers[instruction->memory[0].base] ? MARK_THROUGH : 0;
}

static u8 mark_of_result(const struct tracer *tracer, const struct marks *marks,
			 const struct instruction *instruction)
{
	const struct memory_operand *memory = &instruction->memory[0];
	u8 left = mark_of_operand(tracer, marks, instruction, &instruction->left);
	u8 source = mark_of_operand(tracer, marks, instruction, &instruction->source);
	const struct operand *other = left ? &instruction->source : &instruction->left;
	u8 mark = left | source;
	s64 constant;

	switch (instruction->operation) {
	case OP_MOVE:
	case OP_MOVE_SIGNED:
		return source;
	case OP_MULTIPLY:
		return source ? source | MARK_MIXED : 0;
	case OP_ADDRESS:
		mark = mark_of_address(marks, instruction);
		if (mark && memory->base != NO_REGISTER && memory->index != NO_REGISTER &&
		    !(marks->registers[memory->base] && marks->registers[memory->index]))
			mark |= MARK_FOREIGN;
		return mark ? mark | (memory->displacement < 0 ? MARK_SUBTRACTED : MARK_ADDED) : 0;
	default:
		break;
	}
	if (!mark ||
	    (instruction->operation == OP_XOR && instruction->left.reg == instruction->source.reg))
		return 0;
	if (instruction->operation == OP_ADD || instruction->operation == OP_SUBTRACT ||
	    instruction->operation == OP_FETCH_ADD)
		return mark |
		       (left && source ? MARK_ALTERED : mark_of_sum(tracer, instruction, other));
	if (!(left && source) && other->kind != OPERAND_NONE &&
	    !find_constant(tracer, instruction, other, &constant))
		mark |= MARK_FOREIGN;
	/* An xor with a constant only flips bits. */
	return mark | (instruction->operation == OP_PRODUCT ||
				       (instruction->operation == OP_XOR && left && source)
			       ? MARK_MIXED
			       : MARK_ALTERED);
}

static bool is_on_data(const struct tracer *tracer, const struct instruction *instruction)
{
	const struct memory_operand *a = instruction->memory, *b = tracer->read->memory;

	return g_hash_table_contains(tracer->sampled, instruction_start(instruction)) ||
	       (a->base == b->base && a->index == b->index && a->displacement == b->displacement);
}

static void take_store(struct tracer *tracer, const struct marks *marks,
		       const struct instruction *store)
{
	const struct arch *arch = tracer->function->arch;
	u8 mark = marks->registers[store->source.reg], base = store->memory[0].base;

	if (!mark)
		return;
	if (is_on_data(tracer, store)) {
		tracer->handlings |= BIT(handling_of_mark(mark));
		g_hash_table_add(tracer->explained, (void *)instruction_start(store));
	} else {
		tracer->handlings |= BIT(base == arch->stack_pointer || base == arch->frame_pointer
						 ? HANDLING_MAY_USE
						 : HANDLING_USES);
	}
}

/*
 * The function that holds @address, if its DWARF says what the ABI's registers pass. Without types,
 * every function would seem to take and return nothing.
 */
static bool find_prototype(const struct tracer *tracer, u64 address, Dwarf_Die *function)
{
	g_autoptr(GArray) scopes = address ? dso_find_scopes(tracer->dso, address) : NULL;
	Dwarf_Die origin;

	if (!scopes || !scopes->len || dso_is_folded(tracer->dso, address))
		return false;
	*function = g_array_index(scopes, Dwarf_Die, 0);
	if (!die_reference(function, DW_AT_abstract_origin, &origin))
		origin = *function;
	return !language_of(function)->own_convention && die_unit_has_types(&origin);
}

/* Compilers also compute in the registers that pass values, and leave there what nobody takes. */
static bool may_return_value(const struct tracer *tracer, const struct instruction *exit)
{
	Dwarf_Die function;

	return !find_prototype(tracer, exit->address, &function) ||
	       dwarf_hasattr_integrate(&function, DW_AT_type);
}

/* Whether the type of @die may take more than one register. */
static bool is_wide(const Dwarf_Die *die)
{
	Dwarf_Word size;
	Dwarf_Die type;

	return die_reference(die, DW_AT_type, &type) &&
	       (dwarf_aggregate_size(&type, &size) || size > sizeof(u64));
}

/*
 * The most registers that the callee takes. A compiler's copy, such as f.isra.0, need not keep to
 * its prototype, and a prototype from the kernel's BTF may lack parameters.
 */
static int count_arguments(const struct tracer *tracer, const struct instruction *call)
{
	const char *name = function_name_at(tracer->dso, call->target);
	int all = tracer->function->arch->nr_arguments, count;
	Dwarf_Die callee, origin;

	if (lock_of_function(NULL, name) && strstr(name, "unlock"))
		return 1;
	if (!*name || strchr(name, '.') || dso_is_kernel(tracer->dso) ||
	    !find_prototype(tracer, call->target, &callee) ||
	    die_number(&callee, DW_AT_calling_convention, DW_CC_normal) != DW_CC_normal)
		return all;
	if (die_reference(&callee, DW_AT_abstract_origin, &origin))
		callee = origin;
	count = is_wide(&callee); /* a pointer to the result may come first */
	for_each_child(child, &callee) {
		if (die_tag(&child) == DW_TAG_formal_parameter)
			count += 1 + is_wide(&child);
		else if (die_tag(&child) == DW_TAG_unspecified_parameters ||
			 die_tag(&child) == DW_TAG_GNU_formal_parameter_pack)
			return all;
	}
	return MIN(count, all);
}

/* A call, or the end of the function. */
static void take_exit(struct tracer *tracer, const struct marks *marks,
		      const struct instruction *exit)
{
	const struct arch *arch = tracer->function->arch;
	bool is_passed = exit->flow == FLOW_END && marks->registers[arch->result] &&
			 may_return_value(tracer, exit);

	for (int i = exit->flow == FLOW_END ? 0 : count_arguments(tracer, exit); i--;)
		is_passed |= marks->registers[arch->arguments[i]];
	if (is_passed)
		tracer->handlings |= BIT(HANDLING_MAY_USE);
	if (marks->is_tested && call_has_role(tracer->dso, exit, FUNCTION_FREES))
		tracer->handlings |= BIT(HANDLING_FREES);
}

/* The load of a loop of exclusives counts as its update, but a later instruction stores. */
static const struct instruction *store_of(const struct instruction *update)
{
	bool is_loop = update->is_exclusive && update->memory[0].reads && update->memory[0].writes;

	while (is_loop && !(++update)->is_exclusive)
		;
	return update;
}

/* Where a compare-and-swap sets no flags, a comparison follows. That is no test of the value. */
static bool checks_exchange(const struct marks *marks, const struct instruction *instruction)
{
	return instruction->operation == OP_COMPARE && instruction->left.kind == OPERAND_REGISTER &&
	       instruction->source.kind == OPERAND_REGISTER &&
	       instruction->left.reg != instruction->source.reg &&
	       ((marks->registers[instruction->left.reg] |
		 marks->registers[instruction->source.reg]) &
		MARK_SWAPPED);
}

static void step(struct tracer *tracer, struct marks *marks, const struct instruction *instruction)
{
	bool writes = instruction->memory[0].writes && store_of(instruction) == instruction;
	bool is_read = instruction == tracer->read;
	u8 result = mark_of_result(tracer, marks, instruction);

	if (instruction->nr_accesses && !is_read && mark_of_address(marks, instruction))
		tracer->handlings |= BIT(HANDLING_USES);
	if (writes && !is_read)
		take_store(tracer, marks, instruction);
	if (writes && is_read && !instruction->exchanges)
		tracer->handlings |= BIT(handling_of_mark(result));
	if (instruction->flow == FLOW_BRANCH &&
	    (instruction->left.kind == OPERAND_REGISTER ? marks->registers[instruction->left.reg]
							: marks->flags)) {
		tracer->handlings |= BIT(HANDLING_TESTS);
		marks->is_tested = true;
	}
	if (!result && marks->flags && instruction->operation == OP_FROM_FLAGS)
		result = MARK_ALTERED;
	if (instruction->changes_flags || instruction->flow == FLOW_CALL)
		marks->flags = result && !instruction->exchanges &&
			       instruction->flow != FLOW_CALL &&
			       !checks_exchange(marks, instruction);
	/* What an exchange leaves in a register is the old value. */
	if (instruction->exchanges && (is_read || is_on_data(tracer, instruction)))
		result = MARK_READ | MARK_SWAPPED;
	else if (writes)
		result = is_read ? MARK_READ : 0;
	for (unsigned int reg = 0; reg < NR_TRACED_REGISTERS; reg++)
		if (instruction->changes & BIT(reg))
			marks->registers[reg] =
				instruction->flow == FLOW_CALL ||
						reg == tracer->function->arch->stack_pointer
					? 0
					: result;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_FOLLOWED */
static void follow(struct tracer *tracer, struct marks marks, const struct instruction *at)
{
	const struct decoded_function *function = tracer->function;

	for (; at && at < function->instructions + function->nr_instructions; at++) {
		const struct instruction *target = instruction_target(function, at);

		/* A failed compare-and-swap tries again, with the value that it has read. */
		if (at == tracer->read && at->exchanges && g_hash_table_size(tracer->visited))
			take_store(tracer, &marks, store_of(at));
		if (g_hash_table_size(tracer->visited) == MAX_FOLLOWED ||
		    !g_hash_table_add(tracer->visited, (void *)at))
			return;
		if (at->flow == FLOW_CALL || at->flow == FLOW_END ||
		    (at->flow != FLOW_NEXT && !target))
			take_exit(tracer, &marks, at);
		step(tracer, &marks, at);
		if (!instruction_falls_through(at)) {
			follow(tracer, marks, target);
			return;
		}
		if (target) {
			follow(tracer, marks, at + 1);
			at = target - 1;
		}
	}
}

static const struct instruction *find_instruction(struct tracer *tracer, const struct spot *spot)
{
	const struct instruction *instruction;
	u64 address = 0;

	tracer->dso = spot->code->dso;
	tracer->function = code_decode(spot->code, &address);
	instruction = tracer->function ? instruction_at(tracer->function, address) : NULL;
	return instruction && instruction->nr_accesses == 1 ? instruction : NULL;
}

void handlers_trace(struct handler *handlers, size_t count)
{
	g_autoptr(GHashTable) sampled = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) explained = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
	struct tracer tracer = { .sampled = sampled, .explained = explained, .visited = visited };

	for (size_t i = 0; i < count; i++)
		g_hash_table_add(sampled, (void *)find_instruction(&tracer, handlers[i].spot));
	for (size_t i = 0; i < count; i++) {
		tracer.read = find_instruction(&tracer, handlers[i].spot);
		tracer.handlings = 0;
		g_hash_table_remove_all(visited);
		if (tracer.read && tracer.read->memory[0].reads)
			follow(&tracer, (struct marks){ 0 }, tracer.read);
		handlers[i].handlings = tracer.handlings;
	}
	/* A store that no read accounts for has only itself to show. */
	for (size_t i = 0; i < count; i++) {
		const struct instruction *store = find_instruction(&tracer, handlers[i].spot);

		if (!store || !store->memory[0].writes || g_hash_table_contains(explained, store) ||
		    (handlers[i].handlings & HANDLING_UPDATES))
			continue;
		store = store_of(store);
		handlers[i].handlings |=
			BIT(find_constant(&tracer, store, &store->source, &handlers[i].constant)
				    ? HANDLING_MARKS
				    : HANDLING_SETS);
	}
}
