/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/callchain/cfi.h"

#include <dwarf.h>

#include "util/program/symbols/debug-info.h"

bool cfi_read(const struct cfi_frame *frame, u64 address, u64 *value)
{
	struct cursor stack = frame->stack;

	cursor_take(&stack, address - frame->stack_address);
	*value = cursor_u64(&stack);
	return !stack.overrun;
}

static GArray *copy_operations(const Dwarf_Op *operations, size_t count)
{
	return g_array_append_vals(g_array_new(false, false, sizeof(*operations)), operations,
				   count);
}

struct cfi_rule *cfi_rule_new(struct dso *dso, u64 address)
{
	g_autofree Dwarf_Frame *frame = dso_find_frame(dso, address);

	return cfi_rule_of_frame(frame);
}

struct cfi_rule *cfi_rule_of_frame(Dwarf_Frame *frame)
{
	Dwarf_Op room[3], *operations;
	struct cfi_rule *rule;
	bool is_signal_frame;
	int return_register;
	size_t count;

	if (!frame || dwarf_frame_cfa(frame, &operations, &count))
		return NULL;
	return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
	if (return_register < 0 || return_register >= MAX_REGISTERS)
		return NULL;

	rule = g_new0(struct cfi_rule, 1);
	rule->frame_address = copy_operations(operations, count);
	rule->return_register = return_register;
	rule->is_signal_frame = is_signal_frame;
	for (int i = 0; i < MAX_REGISTERS; i++) {
		if (dwarf_frame_register(frame, i, room, &operations, &count))
			continue;
		if (count)
			rule->registers[i] = copy_operations(operations, count);
		else if (operations && i == return_register) /* "undefined", not "same value" */
			rule->is_outermost = true;
	}
	return rule;
}

void cfi_rule_free(struct cfi_rule *rule)
{
	g_array_unref(rule->frame_address);
	for (size_t i = 0; i < MAX_REGISTERS; i++)
		g_clear_pointer(&rule->registers[i], g_array_unref);
	g_free(rule);
}

/* libdw parses DWARF expressions, and leaves running them to its caller. */
struct evaluation {
	const struct cfi_frame *frame;
	u64 frame_address;
	u64 stack[16];
	size_t depth;
	bool is_value; /* the result is not the address of the value */
	bool failed;
};

static void push(struct evaluation *run, u64 value)
{
	if (run->depth < G_N_ELEMENTS(run->stack))
		run->stack[run->depth++] = value;
	else
		run->failed = true;
}

static u64 pop(struct evaluation *run)
{
	run->failed |= !run->depth;
	return run->depth ? run->stack[--run->depth] : 0;
}

static void push_register(struct evaluation *run, u64 number, u64 offset)
{
	u64 value = 0;

	run->failed |= !cfi_get(run->frame, number, &value);
	push(run, value + offset);
}

static void dereference(struct evaluation *run)
{
	u64 value;

	run->failed |= !cfi_read(run->frame, pop(run), &value);
	push(run, value);
}

static void combine(struct evaluation *run, unsigned int atom)
{
	u64 right = pop(run), left = pop(run);

	switch (atom) {
	case DW_OP_plus:
		return push(run, left + right);
	case DW_OP_minus:
		return push(run, left - right);
	case DW_OP_mul:
		return push(run, left * right);
	case DW_OP_and:
		return push(run, left & right);
	case DW_OP_shl:
		return push(run, right < 64 ? left << right : 0);
	case DW_OP_ge:
		return push(run, (s64)left >= (s64)right);
	default:
		run->failed = true;
	}
}

/* What compilers, linkers (for the PLT) and C libraries (for signal frames) put into CFI. */
static void execute(struct evaluation *run, const Dwarf_Op *operation)
{
	switch (operation->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(run, operation->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(run, operation->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(run, operation->atom - DW_OP_breg0, operation->number);
	case DW_OP_bregx:
		return push_register(run, operation->number, operation->number2);
	case DW_OP_regx:
		run->is_value = true;
		return push_register(run, operation->number, 0);
	case DW_OP_call_frame_cfa:
		return push(run, run->frame_address);
	case DW_OP_plus_uconst:
		return push(run, pop(run) + operation->number);
	case DW_OP_deref:
		return dereference(run);
	case DW_OP_drop:
		pop(run);
		return;
	case DW_OP_stack_value:
		run->is_value = true;
		return;
	default:
		combine(run, operation->atom);
	}
}

static bool evaluate(struct evaluation run, const GArray *operations, u64 *result)
{
	for (guint i = 0; i < operations->len; i++)
		execute(&run, &g_array_index(operations, Dwarf_Op, i));
	if (!run.is_value)
		dereference(&run);
	*result = pop(&run);
	return !run.failed;
}

bool cfi_rule_apply(const struct cfi_rule *rule, unsigned int stack_pointer,
		    struct cfi_frame *frame)
{
	const struct cfi_frame callee = *frame;
	struct evaluation start = { .frame = &callee, .is_value = true };
	u64 frame_address;

	if (rule->is_outermost || !evaluate(start, rule->frame_address, &frame_address))
		return false;
	start.frame_address = frame_address;
	start.is_value = false;
	cfi_set(frame, stack_pointer, frame_address);
	for (unsigned int i = 0; i < MAX_REGISTERS; i++) {
		u64 value;

		if (!rule->registers[i])
			continue;
		if (evaluate(start, rule->registers[i], &value))
			cfi_set(frame, i, value);
		else
			frame->known &= ~BIT(i);
	}
	return cfi_get(frame, rule->return_register, &frame->pc);
}
