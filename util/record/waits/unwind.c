/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/waits/unwind.h"

#include <sys/mman.h>

#include "util/arch/function.h"
#include "util/program/symbols/formats/elf-symbols.h"
#include "util/program/symbols/ranges.h"

/* In bytes. */
#define LONGEST_CALL 8
#define LONGEST_PROLOGUE 96
#define RECORD_SIZE 16
#define MOST_PUSHED 48 /* for the arguments of a call */
/* Each takes some hundred bytes. When there are this many, all are forgotten. */
#define MAX_PLACES 65536

/* What one file says of unwinding. */
struct tables {
	struct elf_file *file; /* NULL if it cannot be read */
	Dwarf_CFI *cfi;
	GArray *functions;  /* struct range; NULL until it is needed */
	GHashTable *places; /* file offset -> struct place */
};

/* One address in a file. */
struct place {
	struct tables *tables;
	u64 offset, address;
	struct cfi_rule *rule; /* or NULL */

	bool is_decoded, ends_call; /* it is the last byte of a call */
	u64 frame_size;		    /* see measure_frame(), plus one; 0 until it is needed */
	u64 callee;		    /* the link address of a direct call's target */
};

struct live_unwinder {
	GHashTable *tables; /* by struct binary */
	size_t nr_places;
};

static void free_place(void *item)
{
	struct place *place = item;

	g_clear_pointer(&place->rule, cfi_rule_free);
	g_free(place);
}

static void free_tables(void *item)
{
	struct tables *tables = item;

	g_hash_table_unref(tables->places);
	g_clear_pointer(&tables->functions, g_array_unref);
	g_clear_pointer(&tables->cfi, dwarf_cfi_end);
	g_clear_pointer(&tables->file, elf_file_close);
	g_free(tables);
}

struct live_unwinder *live_unwinder_new(void)
{
	struct live_unwinder *unwinder = g_new0(struct live_unwinder, 1);

	unwinder->tables = g_hash_table_new_full(NULL, NULL, NULL, free_tables);
	return unwinder;
}

void live_unwinder_free(struct live_unwinder *unwinder)
{
	g_hash_table_unref(unwinder->tables);
	g_free(unwinder);
}

static struct tables *read_tables(const struct binary *binary)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", binary->fd);
	struct tables *tables = g_new0(struct tables, 1);

	tables->places = g_hash_table_new_full(NULL, NULL, NULL, free_place);
	tables->file = binary->fd < 0 ? NULL : elf_file_open(path, false);
	if (tables->file && tables->file->header.e_machine == arch_host()->elf_machine)
		tables->cfi = dwarf_getcfi_elf(tables->file->elf);
	return tables;
}

static struct place *read_place(struct tables *tables, u64 offset)
{
	struct place *place = g_new0(struct place, 1);
	g_autofree Dwarf_Frame *frame = NULL;
	GElf_Phdr segment;

	*place = (struct place){ tables, offset, .is_decoded = !tables->cfi };
	for (int i = 0; tables->cfi && gelf_getphdr(tables->file->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
			place->address = offset - segment.p_offset + segment.p_vaddr;
	}
	if (place->address && !dwarf_cfi_addrframe(tables->cfi, place->address, &frame))
		place->rule = cfi_rule_of_frame(frame);
	return place;
}

/* NULL unless @address is in the code of a file. */
static struct place *find_place(struct live_unwinder *unwinder, const struct live_thread *thread,
				u64 address)
{
	const struct map *map = space_map_at(thread->process->space, address);
	struct binary *binary = map && map->protection & PROT_EXEC ? binary_of(map) : NULL;
	struct tables *tables = binary ? g_hash_table_lookup(unwinder->tables, binary) : NULL;
	struct place *place;
	u64 offset;

	if (!binary)
		return NULL;
	if (!tables) {
		binary_use(binary, thread->tid, map->start, map->end);
		tables = read_tables(binary);
		g_hash_table_insert(unwinder->tables, binary, tables);
	}
	offset = address - map->start + map->page_offset;
	place = g_hash_table_lookup(tables->places, GSIZE_TO_POINTER(offset));
	if (!place) {
		place = read_place(tables, offset);
		g_hash_table_insert(tables->places, GSIZE_TO_POINTER(offset), place);
		unwinder->nr_places++;
	}
	return place;
}

static void decode_call(struct place *place)
{
	size_t size = 0;
	const u8 *bytes = (const u8 *)elf_rawfile(place->tables->file->elf, &size);

	place->is_decoded = true;
	for (u64 length = 2; length <= MIN(LONGEST_CALL, place->offset) && place->offset < size &&
			     !place->callee && arch_decodes(arch_host());
	     length++) {
		AUTO(decoded_function_free)
		struct decoded_function *code =
			decoded_function_new(arch_host(), bytes + place->offset + 1 - length,
					     length, place->address + 1 - length);

		if (code->instructions->flow == FLOW_CALL && code->instructions->length == length) {
			place->ends_call = true;
			place->callee = code->instructions->target;
		}
	}
}

static const struct range *function_at(struct tables *tables, u64 address)
{
	if (!tables->functions)
		tables->functions = elf_unwind_ranges(tables->file);
	return ranges_find(tables->functions, address);
}

/* What the function at @place has pushed and set aside, below its frame record, before any call. */
static u64 measure_frame(const struct place *place, const struct range *function)
{
	const struct arch *arch = arch_host();
	const u8 *bytes = (const u8 *)elf_rawfile(place->tables->file->elf, NULL);
	AUTO(decoded_function_free) struct decoded_function *start = NULL;
	u64 length = function ? place->address - function->start : 0, size = 0;

	if (!length || length > place->offset || arch->link_register != NO_REGISTER)
		return 0;
	for (unsigned int reg = 0; reg < arch->nr_registers; reg++)
		size += place->rule->registers[reg] && reg != arch->frame_pointer &&
					reg != arch->stack_pointer
				? sizeof(u64)
				: 0;
	start = decoded_function_new(arch, bytes + place->offset - length,
				     MIN(length, LONGEST_PROLOGUE), function->start);
	for (size_t i = 0; i < start->nr_instructions; i++) {
		const struct instruction *at = &start->instructions[i];

		if (at->flow == FLOW_CALL || at->flow == FLOW_END)
			break;
		if (at->destination.reg == arch->stack_pointer &&
		    at->source.kind == OPERAND_IMMEDIATE &&
		    (at->operation == OP_SUBTRACT ? at->immediate > 0
						  : at->operation == OP_ADD && at->immediate < 0))
			size += ABS(at->immediate);
	}
	return size;
}

/*
 * Of a sleeping thread the kernel tells only the pc and the stack pointer. So a function's frame
 * record, which is its caller's frame pointer and its return address, may have to be searched for.
 * It is where the function's start says, or a few arguments above. If its frame grew later, stale
 * records lie in the way, and only a call that leads to this very function is believed. Returns
 * the record's address, or 0.
 */
static u64 find_frame_record(struct live_unwinder *unwinder, const struct live_thread *thread,
			     const struct cfi_frame *frame, struct place *place)
{
	const struct arch *arch = arch_host();
	const struct range *function = function_at(place->tables, place->address);
	u64 first, link, return_address;

	if (!place->frame_size)
		place->frame_size = 1 + measure_frame(place, function);
	first = frame->registers[arch->stack_pointer] + place->frame_size - 1;
	for (u64 at = first + -first % RECORD_SIZE;
	     cfi_read(frame, at, &link) && cfi_read(frame, at + sizeof(u64), &return_address);
	     at += RECORD_SIZE) {
		struct place *caller = find_place(unwinder, thread,
						  (return_address & arch->return_address_mask) - 1);

		if (caller && !caller->is_decoded)
			decode_call(caller);
		if (!caller || !caller->ends_call)
			continue;
		/* With a link register, all code keeps frame records, and they form a chain. */
		if (arch->link_register != NO_REGISTER
			    ? link - at - 1 < frame->stack.left
			    : at <= first + MOST_PUSHED ||
				      (function && caller->tables == place->tables &&
				       caller->callee == function->start))
			return at;
	}
	return 0;
}

/* The link register of a function that has not saved it is lost, and so is its caller. */
static bool follow_frame_record(struct cfi_frame *frame, u64 record)
{
	const struct arch *arch = arch_host();
	u64 link;

	if (!cfi_read(frame, record, &link) || !cfi_read(frame, record + sizeof(u64), &frame->pc))
		return false;
	cfi_set(frame, arch->frame_pointer, link);
	cfi_set(frame, arch->stack_pointer, link);
	return true;
}

/* Turns @frame, which is at @place, into its caller's. */
static bool step(struct live_unwinder *unwinder, const struct live_thread *thread,
		 struct cfi_frame *frame, struct place *place)
{
	const struct arch *arch = arch_host();
	struct cfi_frame caller = *frame;
	u64 record;

	if (!place->rule || place->rule->is_outermost)
		return false;
	if (cfi_rule_apply(place->rule, arch->stack_pointer, &caller)) {
		*frame = caller;
		return true;
	}
	if (cfi_get(frame, arch->frame_pointer, &record))
		return false;
	record = find_frame_record(unwinder, thread, frame, place);
	cfi_set(frame, arch->frame_pointer, record);
	return record && (arch->link_register == NO_REGISTER
				  ? cfi_rule_apply(place->rule, arch->stack_pointer, frame)
				  : follow_frame_record(frame, record));
}

void live_unwind(struct live_unwinder *unwinder, const struct live_thread *thread,
		 struct cfi_frame *frame, struct attached_stack *stack)
{
	bool interrupted = true; /* the pc is no return address */

	if (unwinder->nr_places >= MAX_PLACES) {
		g_hash_table_remove_all(unwinder->tables);
		unwinder->nr_places = 0;
	}
	for (stack->nr_frames = 0; frame->pc && stack->nr_frames < MAX_STACK_FRAMES;) {
		struct place *place = find_place(unwinder, thread, frame->pc - !interrupted);

		stack->frames[stack->nr_frames++] = (struct stack_frame){ .address = frame->pc };
		if (!place || !step(unwinder, thread, frame, place))
			return;
		frame->pc &= arch_host()->return_address_mask;
		interrupted = place->rule->is_signal_frame;
	}
}
