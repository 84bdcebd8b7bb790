/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A site is made from its run: the instructions that must have led to the sample, and those that
 * must follow. Tracing the run gives a formula for each address, and the solver finds which of
 * those follow from the registers at the sample.
 */
#include "util/arch/site.h"

#include <stdlib.h>

#define REACH (MAX_RUN_LENGTH / 2) /* instructions on each side */
#define MAX_ACCESSES (2 * MAX_RUN_LENGTH + 2)
#define MAX_LOOP_LENGTH 256

struct builder {
	const struct decoded_function *function;
	struct skids skids;
	const struct instruction *run[MAX_RUN_LENGTH];
	int length;
	int here; /* the position in run of the first instruction that has not run yet */

	struct formulas values;
	bool wanted[MAX_SITE_VALUES];	/* the addresses */
	bool pointers[MAX_SITE_VALUES]; /* what was loaded to make them: indexes too */
	struct knowledge known[MAX_SITE_VALUES];

	struct site_access accesses[MAX_ACCESSES]; /* in the order of the run */
	int positions[MAX_ACCESSES]; /* of their instructions in run; -1 is just before it */
	int nr_accesses;
};

static bool is_in_run(const struct builder *builder, const struct instruction *instruction)
{
	for (int i = 0; i < builder->length; i++) {
		if (builder->run[i] == instruction)
			return true;
	}
	return false;
}

/* Calls and string instructions end the run: there is no telling how long they take. */
static void find_run(struct builder *builder, const struct instruction *here)
{
	const struct decoded_function *function = builder->function;
	const struct instruction *before[REACH], *at = here;

	while (builder->here < REACH && !here->repeats &&
	       (at = instruction_previous(function, at)) && at != here && at->flow != FLOW_CALL &&
	       !at->repeats)
		before[builder->here++] = at;
	for (int i = builder->here; i--;)
		builder->run[builder->length++] = before[i];
	for (at = here; at && builder->length < builder->here + REACH && !is_in_run(builder, at);
	     at = at->repeats ? NULL : instruction_next(function, at))
		builder->run[builder->length++] = at;
}

static enum join join_after(const struct decoded_function *function,
			    const struct instruction *instruction)
{
	const struct instruction *at = instruction + instruction->nr_parts_after;
	const struct instruction *join = instruction_next(function, at);

	if (instruction->flow != FLOW_NEXT || !join || instruction_previous(function, join))
		return NO_JOIN;
	for (int i = 0; i < MAX_LOOP_LENGTH && at && at->target != join->address; i++) {
		if (at == join)
			return BEFORE_LOOP_ENTRY;
		at = instruction_previous(function, at);
	}
	return BEFORE_JOIN;
}

/* Adds an access with the registers as they stand. */
static struct site_access *add_access(struct builder *builder, int position,
				      const struct instruction *instruction, unsigned int operand)
{
	struct site_access *access = &builder->accesses[builder->nr_accesses];

	builder->positions[builder->nr_accesses++] = position;
	*access = (struct site_access){
		.instruction = instruction,
		.memory = &instruction->memory[operand],
		.address = formulas_address(&builder->values, &instruction->memory[operand]),
		.join = join_after(builder->function, instruction),
	};
	if (builder->function->arch->has_tagged_pointers)
		access->address = formulas_untagged(&builder->values, access->address);
	builder->wanted[access->address] = true;
	return access;
}

static bool changes_own_address(const struct instruction *instruction)
{
	const struct memory_operand *memory = &instruction->memory[0];
	u64 changes = 0;

	for (unsigned int i = 0; i <= instruction->nr_parts_after; i++)
		changes |= instruction[i].changes;
	return changes & (BIT(memory->base) | BIT(memory->index));
}

/* Whether the run is a loop without other branches, which it enters at its head. */
static bool is_whole_loop(const struct builder *builder)
{
	const struct instruction *last = builder->run[builder->length - 1];

	return last->flow != FLOW_CALL && last->target == builder->run[0]->address;
}

static bool keeps_flags_of_join(const struct builder *builder)
{
	for (int position = 0; position < builder->here; position++) {
		if (builder->run[position]->changes_flags)
			return false;
	}
	return true;
}

/* The condition of the branches to @join, if all have the same and nothing else leads there. */
static u8 condition_of_branches(const struct decoded_function *function,
				const struct instruction *join)
{
	u8 condition = NO_CONDITION;

	for (size_t i = 0; i < function->nr_instructions; i++) {
		const struct instruction *branch = &function->instructions[i];

		if (branch->target != join->address)
			continue;
		if (!branch->condition || (condition && condition != branch->condition))
			return NO_CONDITION;
		condition = branch->condition;
	}
	return condition;
}

/* If only a branch leads to @above, the flags may still show which way that went. */
static u8 condition_for(const struct builder *builder, const struct instruction *above)
{
	const struct instruction *at = above, *branch;

	for (int i = 0; i < REACH && at && !at->changes_flags && at->flow == FLOW_NEXT;
	     i++, at = branch) {
		branch = instruction_previous(builder->function, at);
		if (branch && branch->condition)
			return branch->condition ^ (branch->target != at->address);
	}
	return NO_CONDITION;
}

/* A run starts at a join, since it is not known what came before. It may be the access above. */
static void guess_before_join(struct builder *builder)
{
	const struct instruction *above;
	struct site_access *access;

	if (builder->run[0] == builder->function->instructions || builder->run[0]->repeats ||
	    is_whole_loop(builder))
		return;
	above = instruction_start(builder->run[0] - 1);
	if (above->nr_accesses != 1 || !join_after(builder->function, above))
		return;
	access = add_access(builder, -1, above, 0);
	access->guessed = true;
	if (keeps_flags_of_join(builder)) {
		access->condition = condition_for(builder, above);
		access->other_condition = condition_of_branches(builder->function, builder->run[0]);
	}
	if (changes_own_address(above))
		access->address = formulas_address(&builder->values,
						   &(struct memory_operand){ .opaque = true });
}

static void trace_between(struct builder *builder, int first, int end)
{
	for (int position = first; position < end; position++) {
		for (unsigned int i = 0; i < builder->run[position]->nr_accesses; i++)
			add_access(builder, position, builder->run[position], i);
		formulas_run(&builder->values, builder->run[position]);
	}
}

/* How many instructions lie from the position @first up to @end. */
static int count_instructions(const struct builder *builder, int first, int end)
{
	int count = 0;

	for (int position = first; position < end; position++)
		count += position < 0 || !builder->run[position]->nr_parts_before;
	return count;
}

#define NO_FIT INT_MAX

/*
 * How badly the sample fits a wait for the access @index; 0 is best. Samples come later than usual
 * more often than earlier.
 *
 * Near a loop's head the wait was in the last round. That round may not exist, and its address may
 * be a neighbour's, so the same instruction in this round stands in for it.
 */
static int misfit(const struct builder *builder, int index)
{
	const struct instruction *instruction = builder->accesses[index].instruction;
	struct skid skid = builder->skids.of[instruction->locked ? STALL_ATOMIC : STALL_PLAIN];
	int lap = is_whole_loop(builder) ? count_instructions(builder, 0, builder->length) : 0;
	int position = builder->positions[index], best = NO_FIT;
	int distance = position <= builder->here
			       ? count_instructions(builder, position, builder->here)
			       : -count_instructions(builder, builder->here, position);

	/* The end of a helper ran too, in place of its call. */
	if (instruction->is_outlined) {
		skid.least = MIN(skid.least, 1);
		skid.usual -= skid.usual > 1;
	}
	for (; distance <= skid.most; distance += lap) {
		if (distance >= skid.least)
			best = MIN(best, distance >= skid.usual ? distance - skid.usual
								: MAX_RUN_LENGTH - distance);
		if (!lap)
			break;
	}
	return best;
}

/* The index of the access that the thread most likely waited for; or -1. */
static int find_stalled(const struct builder *builder)
{
	int stalled = -1, best = NO_FIT;

	/* A string instruction is interrupted halfway, and is all of its run. */
	if (builder->run[builder->here]->repeats)
		return builder->nr_accesses - 1;
	for (int i = builder->nr_accesses; i--;) {
		int value = builder->positions[i] < builder->length ? misfit(builder, i) : NO_FIT;

		if (value < best) {
			best = value;
			stalled = i;
		}
	}
	return stalled;
}

/* Whether a late sample may have waited for an access before a call, a return or a join. */
static bool is_stall_out_of_sight(const struct builder *builder)
{
	int usual =
		MAX(builder->skids.of[STALL_PLAIN].usual, builder->skids.of[STALL_ATOMIC].usual);

	return !is_whole_loop(builder) && usual > count_instructions(builder, -1, builder->here);
}

/*
 * A load such as `p = p->next` or `i = table[i]` loses its address. In a short loop the registers
 * show that of the next round, which stands in for it.
 */
static void follow_chain(struct builder *builder)
{
	int stalled = find_stalled(builder);
	int position = stalled < 0 ? -1 : builder->positions[stalled];

	if (position < 0 || position >= builder->here || !is_whole_loop(builder) ||
	    builder->length + position > MAX_RUN_LENGTH ||
	    builder->run[position]->nr_accesses != 1 ||
	    !changes_own_address(builder->run[position]))
		return;
	for (int i = 0; i < position; i++)
		formulas_run(&builder->values, builder->run[i]);
	add_access(builder, builder->length, builder->run[position], 0);
}

static void trace_run(struct builder *builder, struct solution *solution)
{
	formulas_init(&builder->values, builder->function->arch->nr_registers);
	guess_before_join(builder);
	trace_between(builder, 0, builder->here);
	memcpy(solution->registers, builder->values.registers, sizeof(solution->registers));
	/* The sample may have been moved here from inside the helper, which uses these. */
	for (unsigned int reg = 0; builder->run[builder->here]->is_outlined && reg < MAX_REGISTERS;
	     reg++) {
		if (builder->run[builder->here]->changes & BIT(reg))
			solution->registers[reg] = VALUE_ZERO;
	}
	trace_between(builder, builder->here, builder->length);
	follow_chain(builder);
}

/* Other loads fetch the program's data, which is of no use here and must not be kept. */
static void find_pointers(struct builder *builder)
{
	bool feeds[MAX_SITE_VALUES];

	memcpy(feeds, builder->wanted, builder->values.count);
	for (u16 i = builder->values.count; i--;) {
		const struct formula *value = &builder->values.all[i];

		if (feeds[i])
			feeds[value->a] = feeds[value->b] = true;
		builder->pointers[i] =
			feeds[i] && value->kind == FORMULA_LOADED && value->size >= sizeof(u32);
	}
}

/* An update made of a load and a store is blamed on the load, wherever in it the thread waited. */
static int find_blamed(const struct builder *builder)
{
	int stalled = find_stalled(builder);

	if (stalled < 0 || builder->accesses[stalled].memory->reads)
		return stalled;
	for (int i = stalled; i--;) {
		if (builder->accesses[i].address == builder->accesses[stalled].address &&
		    !builder->accesses[i].guessed)
			return builder->accesses[i].memory->writes &&
					       !builder->accesses[i].instruction->is_exclusive
				       ? stalled
				       : i;
	}
	return stalled;
}

/* A loop that only rewrites the same words publishes progress, and is seldom left. */
static bool fills_memory(const struct builder *builder)
{
	u64 changes = 0, in_addresses = 0;

	for (int i = 0; i < builder->nr_accesses; i++) {
		const struct site_access *access = &builder->accesses[i];

		if (access->memory->reads || access->instruction->locked ||
		    access->instruction->repeats)
			return false;
		in_addresses |= BIT(access->memory->base) | BIT(access->memory->index);
	}
	for (int position = 0; position < builder->length; position++)
		changes |= builder->run[position]->changes;
	return builder->nr_accesses && (!is_whole_loop(builder) || changes & in_addresses);
}

static bool is_known(const struct builder *builder, u16 value)
{
	return builder->known[value].size == sizeof(u64);
}

static bool is_in_registers(const struct builder *builder, u16 value)
{
	return is_known(builder, value) && !builder->known[value].recalls;
}

/* Keeps those with a known address: the blamed one, and then the others by their distance. */
static void keep_accesses(const struct builder *builder, struct sample_site *site)
{
	struct site_access kept[MAX_ACCESSES];
	int blamed = find_blamed(builder), end = builder->nr_accesses;

	site->fills_memory = fills_memory(builder);
	site->follows_access = blamed >= 0 || is_stall_out_of_sight(builder);
	/* What follow_chain() added takes the blame, unless the address was known anyway. */
	if (blamed >= 0 && builder->positions[end - 1] == builder->length) {
		if (is_in_registers(builder, builder->accesses[blamed].address))
			end--;
		else
			blamed = end - 1;
	}
	for (int rank = -1; rank <= REACH; rank++) {
		for (int i = 0; i < end; i++) {
			struct site_access access = builder->accesses[i];

			access.blamed = i == blamed;
			access.recalls = builder->known[access.address].recalls;
			if (rank != (access.blamed ? -1
						   : abs(builder->positions[i] - builder->here)) ||
			    !is_known(builder, access.address) ||
			    (access.guessed && !access.blamed))
				continue;

			kept[site->nr_accesses++] = access;
		}
	}
	site->accesses = g_memdup2(kept, site->nr_accesses * sizeof(*kept));
}

static bool is_constant(const struct formula *value)
{
	return value->kind == FORMULA_SUM && value->a == VALUE_ZERO && value->b == VALUE_ZERO;
}

/* Takes the constants that were added to @value off it, and adds them to @offset. */
static u16 without_constants(const struct formula *all, u16 value, u64 *offset)
{
	while (all[value].kind == FORMULA_SUM &&
	       (all[value].b == VALUE_ZERO || is_constant(&all[all[value].b]))) {
		*offset += all[value].constant + all[all[value].b].constant * all[value].factor;
		value = all[value].a;
	}
	return value;
}

/* Goes back through the pointers that lead to the address of @sighting, until one is at hand. */
static bool find_hops(const struct builder *builder, struct sighting *sighting)
{
	const struct formula *all = builder->values.all;

	while (!is_in_registers(builder, sighting->address)) {
		u64 offset = 0;
		const struct formula *pointer =
			&all[without_constants(all, sighting->address, &offset)];

		if (pointer->kind != FORMULA_LOADED || pointer->size != sizeof(u64) ||
		    (s64)offset != (s32)offset || sighting->nr_hops == MAX_HOPS)
			return false;
		memmove(sighting->hops + 1, sighting->hops, sighting->nr_hops++ * sizeof(s32));
		sighting->hops[0] = (s32)offset;
		sighting->address = pointer->a;
	}
	return true;
}

static void keep_sightings(const struct builder *builder, struct sample_site *site)
{
	struct sighting kept[MAX_ACCESSES];

	for (u16 i = 0; i < builder->values.count; i++) {
		struct sighting sighting = { .address = builder->values.all[i].a, .content = i };

		if (builder->pointers[i] && is_in_registers(builder, i) &&
		    find_hops(builder, &sighting))
			kept[site->nr_sightings++] = sighting;
	}
	site->sightings = g_memdup2(kept, site->nr_sightings * sizeof(*kept));
}

static void find_inputs(struct sample_site *site)
{
	struct solution *solution = &site->solution;
	bool is_read[MAX_SITE_VALUES] = { 0 };

	for (size_t i = 0; i < solution->nr_steps; i++) {
		const struct solution_step *step = &solution->steps[i];

		is_read[step->index] = is_read[step->value.a] = is_read[step->value.b] = true;
	}
	for (unsigned int i = 0; i < site->nr_accesses; i++)
		is_read[site->accesses[i].address] = true;
	for (unsigned int i = 0; i < site->nr_sightings; i++)
		is_read[site->sightings[i].address] = is_read[site->sightings[i].content] = true;
	/* A register that was cleared has VALUE_ZERO, which needs no sample. */
	is_read[VALUE_ZERO] = false;
	for (unsigned int reg = 0; reg < site->function->arch->nr_registers; reg++)
		solution->inputs |= (u32)is_read[solution->registers[reg]] << reg;
}

/* After a jump, or amid a string, a trap that comes late does not follow the instruction above. */
static const struct instruction *find_trapped(const struct sample_site *site,
					      const struct instruction *here)
{
	const struct instruction *trapped = here;

	if (site->function->arch->traps_late)
		trapped = site->above && site->above->flow == FLOW_NEXT ? site->above : NULL;
	return trapped && trapped->nr_accesses == 1 && !here->repeats ? trapped : NULL;
}

struct skids skids_assumed(const struct arch *arch)
{
	struct skid skid = { .least = 1, .usual = 1, .most = arch->max_skid };

	return (struct skids){ { [STALL_PLAIN] = skid, [STALL_ATOMIC] = skid } };
}

struct sample_site *sample_site_new(const struct decoded_function *function, u64 address,
				    const struct skids *skids)
{
	const struct instruction *here = instruction_at(function, address);
	g_autofree struct builder *builder = NULL;
	struct sample_site *site;

	if (!here || here->nr_parts_before)
		return NULL;
	builder = g_new0(struct builder, 1);
	site = g_new0(struct sample_site, 1);
	site->function = builder->function = function;
	builder->skids = skids ? *skids : skids_assumed(function->arch);
	site->here = here;
	site->above = here > function->instructions ? instruction_start(here - 1) : NULL;
	site->trapped = find_trapped(site, here);

	find_run(builder, here);
	trace_run(builder, &site->solution);
	find_pointers(builder);
	solution_find(&builder->values, builder->wanted, builder->pointers, &site->solution,
		      builder->known);
	keep_accesses(builder, site);
	keep_sightings(builder, site);
	find_inputs(site);
	return site;
}

void sample_site_free(struct sample_site *site)
{
	g_free(site->solution.steps);
	g_free(site->accesses);
	g_free(site->sightings);
	g_free(site);
}

u64 sample_site_caller(const struct sample_site *site, u64 link, bool is_trap)
{
	const struct arch *arch = site->function->arch;
	bool is_done = site->here->in_helper == HELPER_DONE && !is_trap;

	return (link & arch->return_address_mask) - (is_done ? 0 : arch->call_length);
}

u64 sample_site_registers(const struct arch *arch, const struct sample_site *site)
{
	u64 used = BIT(arch_sampled_pc(arch)) | BIT(arch->sampled_flags);
	u64 general = BIT(arch->stack_pointer) | (site ? site->solution.inputs : 0);

	if (sample_site_is_in_helper(site))
		general |= BIT(arch->link_register);
	for (; general; general &= general - 1)
		used |= BIT(arch->sampled_as[__builtin_ctzll(general)]);
	return used;
}
