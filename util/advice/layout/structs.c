/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/layout/structs.h"

#include "util/advice/layout/struct-code.h"
#include "util/program/symbols/die.h"

/* Padding comes in words, which every language can write. */
#define WORD_BITS UINT64_C(64)

struct struct_plan *struct_plan_new(const struct type *type, const char *name)
{
	struct struct_plan *plan = g_new0(struct struct_plan, 1);

	plan->type = type;
	plan->name = name;
	plan->used = g_new0(bool, type->nr_members);
	plan->padded_sizes = g_new0(u64, type->nr_members);
	plan->together = g_hash_table_new(NULL, NULL);
	plan->apart = g_hash_table_new(NULL, NULL);
	return plan;
}

void struct_plan_free(struct struct_plan *plan)
{
	g_hash_table_unref(plan->apart);
	g_hash_table_unref(plan->together);
	g_free(plan->padded_sizes);
	g_free(plan->used);
	g_free(plan);
}

static void *pair_key(size_t a, size_t b)
{
	return GSIZE_TO_POINTER(MAX(a, b) * (MAX(a, b) + 1) / 2 + MIN(a, b));
}

void struct_plan_relate(struct struct_plan *plan, size_t a, size_t b, bool must_part)
{
	plan->used[a] = plan->used[b] = true;
	g_hash_table_add(must_part ? plan->apart : plan->together, pair_key(a, b));
}

static bool conflict(const struct struct_plan *plan, const struct member *first,
		     const struct member *second)
{
	size_t a = first - plan->type->members, b = second - plan->type->members;

	return plan->used[a] && plan->used[b] &&
	       (g_hash_table_contains(plan->apart, pair_key(a, b)) ||
		!g_hash_table_contains(plan->together, pair_key(a, b)));
}

/*
 * The first bit that is sure to be on a later line than what ends at @end, wherever the struct
 * lies.
 */
static u64 next_line(const struct struct_layout *layout, u64 end)
{
	u64 line = layout->line_size * UINT64_C(8);
	u64 unit = layout->is_aligned ? line
				      : CLAMP(layout->type->alignment * UINT64_C(8), 8, WORD_BITS);

	return (MAX(end, 1) - 1) / unit * unit + line;
}

/* The last of the first @count members that may share a line with @next and must not; or NULL. */
static const struct placement *find_conflict(const struct struct_plan *plan,
					     const struct struct_layout *layout, size_t count,
					     const struct placement *next)
{
	while (count-- && next_line(layout, layout->placements[count].end_bit) > next->first_bit) {
		if (conflict(plan, layout->placements[count].member, next->member))
			return &layout->placements[count];
	}
	return NULL;
}

/* The bytes of padding that lead from @end to at least @bit. */
static u64 padding_up_to(u64 end, u64 bit)
{
	end = align_up(end, WORD_BITS);
	return align_up(MAX(bit, end) - end, WORD_BITS) / 8;
}

static void move_off_line(const struct struct_layout *layout, struct placement *next,
			  const struct placement *other, u64 end)
{
	next->avoids = other->member;
	next->padding =
		padding_up_to(end, next_line(layout, layout->is_aligned ? end : other->end_bit));
	/* An array of bytes starts where the last member ends, which may be amid a word. */
	if (!layout->is_aligned && end % WORD_BITS)
		next->padding += WORD_BITS / 8;
	next->first_bit = layout->is_aligned
				  ? next_line(layout, end)
				  : member_natural_place(layout->type, next->member,
							 align_up(end, 8) + 8 * next->padding);
}

/* Lays the members out in @order, and moves one to a new line wherever two would else conflict. */
static struct struct_layout arrange(const struct struct_plan *plan, const GPtrArray *order,
				    u32 line_size)
{
	struct struct_layout layout = {
		.type = plan->type,
		.name = plan->name,
		.placements = g_new0(struct placement, order->len),
		.is_aligned = can_align(plan->type, plan->on_heap, line_size),
		.line_size = line_size,
	};
	/* To keep padding between its members, such a struct must be told to keep their order. */
	bool has_moved = advice_for(language_of(&plan->type->definition))->orders_members &&
			 g_hash_table_size(plan->apart);
	u64 end = 0;

	for (guint i = 0; i < order->len; i++) {
		struct placement *next = &layout.placements[i];
		const struct placement *other;
		u64 padded_size;

		next->member = order->pdata[i];
		padded_size = plan->padded_sizes[next->member - plan->type->members];
		layout.is_reordered |= next->member != &plan->type->members[i];
		has_moved |= layout.is_reordered;
		next->first_bit = has_moved ? member_natural_place(plan->type, next->member, end)
					    : member_old_place(next->member);
		other = next->member->is_base || padded_size
				? NULL
				: find_conflict(plan, &layout, i, next);
		if (other)
			move_off_line(&layout, next, other, end);
		else if (padded_size)
			next->first_bit = align_up(end, line_size * UINT64_C(8));
		layout.parts_members |= !!other;
		has_moved |= other || padded_size;
		next->end_bit = next->first_bit + (padded_size * 8 ?: member_bits(next->member));
		end = MAX(end, next->end_bit);
	}
	if (plan->isolates && !layout.is_aligned)
		layout.end_padding = padding_up_to(end - end % WORD_BITS, next_line(&layout, end));
	layout.size = align_up(
		MAX(align_up(end, 8) / 8 + layout.end_padding, has_moved ? 0 : plan->type->size),
		MAX(layout.is_aligned ? line_size : 1, plan->type->alignment));
	return layout;
}

static GPtrArray *declared_order(const struct type *type)
{
	GPtrArray *order = g_ptr_array_new();

	for (size_t i = 0; i < type->nr_members; i++)
		g_ptr_array_add(order, (void *)&type->members[i]);
	return order;
}

/* Takes one group at a time off the declared order. An unused member follows the one before it. */
static GPtrArray *grouped_order(const struct struct_plan *plan)
{
	g_autoptr(GPtrArray) left = declared_order(plan->type);
	GPtrArray *order = g_ptr_array_new();

	while (left->len) {
		guint group = order->len;
		bool joins = true;

		for (guint i = 0; i < left->len;) {
			const struct member *member = left->pdata[i];

			joins |= plan->used[member - plan->type->members];
			for (guint j = group; j < order->len; j++)
				joins &= !conflict(plan, order->pdata[j], member);
			if (joins)
				g_ptr_array_add(order, g_ptr_array_steal_index(left, i));
			else
				i++;
		}
	}
	return order;
}

static void make_patch(struct layout_change *change, const struct struct_layout *layout,
		       const struct layout_context *context)
{
	const struct edit_operations *edits = edits_of(language_of(&layout->type->definition));
	GError *error = NULL;

	if (!change_begin_patch(change, context, edits->lay_out_struct))
		return;
	edits->lay_out_struct(change->patch, layout, &error);
	change_end_patch(change, error);
}

/* A new order breaks positional initializers, so it must save room, and must not cost the patch. */
static struct struct_layout best_layout(const struct struct_plan *plan,
					struct layout_change *change,
					const struct layout_context *context)
{
	g_autoptr(GPtrArray) declared = declared_order(plan->type), grouped = grouped_order(plan);
	struct struct_layout kept = arrange(plan, declared, context->line_size);
	struct struct_layout moved = arrange(plan, grouped, context->line_size);
	bool moves = moved.size < kept.size && struct_can_print_whole(plan) &&
		     type_open_end(plan->type) == UINT64_MAX;

	if (moves)
		make_patch(change, &moved, context);
	if (!change->patch) {
		make_patch(change, &kept, context);
		moves &= !change->patch;
	}
	g_free(moves ? kept.placements : moved.placements);
	return moves ? moved : kept;
}

static char *list_moved(const struct struct_layout *layout)
{
	GString *names = g_string_new(NULL);

	for (size_t i = 0; i < layout->type->nr_members; i++) {
		if (layout->placements[i].avoids)
			g_string_append_printf(names, "%s%s", names->len ? ", " : "",
					       layout->placements[i].member->name
						       ?: "the anonymous member");
	}
	return g_string_free(names, false);
}

static char *summarize(const struct struct_layout *layout)
{
	g_autofree char *moved = list_moved(layout);
	GString *text = g_string_new(NULL);

	if (layout->parts_members)
		g_string_printf(text, "%s %s%s %s %s%s", layout->is_reordered ? "Reorder" : "In",
				layout->name, layout->is_reordered ? ", and" : ",",
				layout->is_aligned ? "start a new cache line at"
						   : "put padding before",
				moved, layout->end_padding ? " and at the end" : "");
	else if (layout->is_aligned)
		g_string_printf(text, "Align %s to %u bytes, so that each has lines of its own",
				layout->name, layout->line_size);
	else
		g_string_printf(text,
				"End %s with %" PRIu64
				" bytes of padding, so that no two share a line",
				layout->name, layout->end_padding);
	if (layout->size == layout->type->size)
		g_string_append_printf(text, ": it stays at %" PRIu64 " bytes.", layout->size);
	else
		g_string_append_printf(text, ": it goes from %" PRIu64 " to %" PRIu64 " bytes.",
				       layout->type->size, layout->size);
	return g_string_free(text, false);
}

/* An array's element of just one line, with no room left, was most likely made to fit. */
static bool was_sized_to_a_line(const struct struct_plan *plan, u32 line_size)
{
	const struct member *last = &plan->type->members[plan->type->nr_members - 1];

	return plan->is_in_line_union || (plan->is_element && plan->type->size == line_size &&
					  last->offset + last->size > line_size * 3 / 4);
}

static char *remind(const struct struct_plan *plan, const struct struct_layout *layout,
		    const struct layout_change *change)
{
	const struct language *language = language_of(&plan->type->definition);
	GString *text = g_string_new(NULL);

	if (layout->size > layout->line_size && was_sized_to_a_line(plan, layout->line_size))
		g_string_append(
			text,
			" It fills one line now, perhaps on purpose: weigh that against the gain, or move the written members to an array of their own.");
	if (!change->patch && layout->is_reordered)
		g_string_append(text, " Reorder positional initializers too.");
	if (!change->patch && language == &language_cxx)
		g_string_append(text, " Keep any initializers.");
	if (!change->patch && !change->code)
		g_string_append_printf(text, " In %s, %s.", language->name,
				       layout->parts_members
					       ? advice_for(language)->remedies.pad_value
					       : advice_for(language)->remedies.pad_type);
	g_strchug(text->str);
	return g_string_free(text, !*text->str);
}

static bool has_padded_member(const struct struct_plan *plan)
{
	for (size_t i = 0; i < plan->type->nr_members; i++)
		if (plan->padded_sizes[i])
			return true;
	return false;
}

struct layout_change *struct_plan_advise(const struct struct_plan *plan,
					 const struct layout_context *context)
{
	struct layout_change *change = change_new(plan->name);
	struct struct_layout layout = best_layout(plan, change, context);

	if (!layout.parts_members &&
	    (has_padded_member(plan) || plan->type->alignment >= context->line_size)) {
		g_clear_pointer(&change, change_free);
	} else {
		if (plan->is_in_line_union && layout.size > context->line_size && change->patch)
			change_end_patch(
				change,
				g_error_new_literal(
					C2C_ERROR, 0,
					"it would outgrow the union that pads it to a line"));
		change->declared = die_declared(&plan->type->definition);
		change->old_size = plan->type->size;
		change->new_size = layout.size;
		change->code = struct_code(plan, &layout);
		change->summary = summarize(&layout);
		change->reminder = remind(plan, &layout, change);
	}
	g_free(layout.placements);
	return change;
}
