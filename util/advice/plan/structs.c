/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A new layout for one struct. */
#include "util/advice/plan/parts.h"

/* Padding comes in words, which every language can write. */
#define WORD_BITS UINT64_C(64)
/* A sentence cannot list the members of a longer struct. */
#define MAX_REORDERED_MEMBERS 8

struct demands *demands_new(const struct type *type, const char *name)
{
	struct demands *demands = g_new0(struct demands, 1);

	demands->type = type;
	demands->name = name;
	demands->used = g_new0(bool, type->nr_members);
	demands->padded_sizes = g_new0(u64, type->nr_members);
	demands->together = g_hash_table_new(NULL, NULL);
	demands->apart = g_hash_table_new(NULL, NULL);
	return demands;
}

void demands_free(struct demands *demands)
{
	g_hash_table_unref(demands->apart);
	g_hash_table_unref(demands->together);
	g_free(demands->padded_sizes);
	g_free(demands->used);
	g_free(demands);
}

bool can_align(const struct type *type, bool on_heap, u32 line_size)
{
	const struct language_advice *language = advice_for(language_of(&type->definition));

	return language->aligns_types &&
	       (type->alignment >= line_size || !language->gets_alignment ||
		language->gets_alignment(type, on_heap));
}

static void *pair_key(size_t a, size_t b)
{
	return GSIZE_TO_POINTER(MAX(a, b) * (MAX(a, b) + 1) / 2 + MIN(a, b));
}

void demands_relate(struct demands *demands, size_t a, size_t b, bool must_part)
{
	demands->used[a] = demands->used[b] = true;
	g_hash_table_add(must_part ? demands->apart : demands->together, pair_key(a, b));
}

static bool conflict(const struct demands *demands, const struct member *first,
		     const struct member *second)
{
	size_t a = first - demands->type->members, b = second - demands->type->members;

	return demands->used[a] && demands->used[b] &&
	       (g_hash_table_contains(demands->apart, pair_key(a, b)) ||
		!g_hash_table_contains(demands->together, pair_key(a, b)));
}

/* In bits: where the compiler puts @member, when what comes before it ends at @bit. */
static u64 natural_place(const struct type *type, const struct member *member, u64 bit)
{
	u64 unit = type->is_packed ? 8 : member->type->alignment * UINT64_C(8);

	if (member->bits && (type->is_packed || bit / unit == (bit + member->bits - 1) / unit))
		return bit;
	return align_up(bit, MAX(unit, member->alignment * UINT64_C(8)));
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
static const struct member_place *find_conflict(const struct demands *demands,
						const struct struct_layout *layout, size_t count,
						const struct member_place *next)
{
	while (count-- && next_line(layout, layout->placements[count].end_bit) > next->first_bit) {
		if (conflict(demands, layout->placements[count].member, next->member))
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

/* Its other instances share the declaration but not the offsets, so it is padded by whole lines. */
static bool is_generic(const struct type *type)
{
	return type->name && strpbrk(type->name, "<[");
}

static void move_off_line(const struct struct_layout *layout, struct member_place *next,
			  const struct member_place *other, u64 end)
{
	next->avoids = other->member;
	next->padding =
		padding_up_to(end, next_line(layout, layout->is_aligned ? end : other->end_bit));
	/* An array of bytes starts where the last member ends, which may be amid a word. */
	if (!layout->is_aligned && end % WORD_BITS)
		next->padding += WORD_BITS / 8;
	if (!layout->is_aligned && is_generic(layout->type))
		next->padding = MAX(next->padding, layout->line_size);
	next->first_bit = layout->is_aligned ? next_line(layout, end)
					     : natural_place(layout->type, next->member,
							     align_up(end, 8) + 8 * next->padding);
}

/* Lays the members out in @order, and moves one to a new line wherever two would else conflict. */
static struct struct_layout arrange(const struct demands *demands, const GPtrArray *order,
				    u32 line_size)
{
	struct struct_layout layout = {
		.type = demands->type,
		.placements = g_new0(struct member_place, order->len),
		.is_aligned = demands->is_aligned && !demands->twin,
		.twin = demands->twin,
		.line_size = line_size,
	};
	/* To keep padding between its members, such a struct must be told to keep their order. */
	bool has_moved = advice_for(language_of(&demands->type->definition))->orders_members &&
			 g_hash_table_size(demands->apart);
	u64 end = 0;

	for (guint i = 0; i < order->len; i++) {
		struct member_place *next = &layout.placements[i];
		const struct member_place *other;
		u64 padded_size;

		next->member = order->pdata[i];
		padded_size = demands->padded_sizes[next->member - demands->type->members];
		has_moved |= next->member != &demands->type->members[i];
		next->first_bit = has_moved ? natural_place(demands->type, next->member, end)
					    : next->member->offset * 8 + next->member->first_bit;
		other = next->member->is_base || (padded_size && layout.is_aligned)
				? NULL
				: find_conflict(demands, &layout, i, next);
		if (other)
			move_off_line(&layout, next, other, end);
		else if (padded_size && layout.is_aligned)
			next->first_bit = align_up(end, line_size * UINT64_C(8));
		layout.parts_members |= !!other;
		has_moved |= other || padded_size;
		next->end_bit = next->first_bit + (padded_size * 8 ?: next->member->bits ?: next->member->size * 8);
		end = MAX(end, next->end_bit);
	}
	if (demands->isolates && !layout.is_aligned)
		layout.end_padding =
			is_generic(layout.type)
				? line_size
				: padding_up_to(end - end % WORD_BITS, next_line(&layout, end));
	layout.size = align_up(
		MAX(align_up(end, 8) / 8 + layout.end_padding, has_moved ? 0 : demands->type->size),
		MAX(layout.is_aligned ? line_size : 1, demands->type->alignment));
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
static GPtrArray *grouped_order(const struct demands *demands)
{
	g_autoptr(GPtrArray) left = declared_order(demands->type);
	GPtrArray *order = g_ptr_array_new();

	while (left->len) {
		guint group = order->len;
		bool joins = true;

		for (guint i = 0; i < left->len;) {
			const struct member *member = left->pdata[i];

			joins |= demands->used[member - demands->type->members];
			for (guint j = group; j < order->len; j++)
				joins &= !conflict(demands, order->pdata[j], member);
			if (joins)
				g_ptr_array_add(order, g_ptr_array_steal_index(left, i));
			else
				i++;
		}
	}
	return order;
}

/* An array's element of just one line, with no room left, was most likely made to fit. */
static bool was_sized_to_a_line(const struct demands *demands, u32 line_size)
{
	const struct member *last = &demands->type->members[demands->type->nr_members - 1];

	return demands->is_in_line_union ||
	       (demands->is_element && demands->type->size == line_size &&
		last->offset + last->size > line_size * 3 / 4);
}

static bool has_padded_member(const struct demands *demands)
{
	for (size_t i = 0; i < demands->type->nr_members; i++)
		if (demands->padded_sizes[i])
			return true;
	return false;
}

/* A new order would break positional initializers, so it is only suggested. */
static void suggest_order(struct struct_layout *layout, const struct demands *demands)
{
	g_autoptr(GPtrArray) order = NULL;
	g_autoptr(GString) names = g_string_new(NULL);
	struct struct_layout moved;

	if (layout->type->nr_members > MAX_REORDERED_MEMBERS ||
	    type_open_end(layout->type) != UINT64_MAX)
		return;
	order = grouped_order(demands);
	for (guint i = 0; i < order->len; i++) {
		const struct member *member = order->pdata[i];

		if (!member->name || die_flag(&member->die, DW_AT_artificial))
			return;
		g_string_append_printf(names, "%s%s", i ? ", " : "", member->name);
	}
	moved = arrange(demands, order, layout->line_size);
	if (moved.size < layout->size) {
		layout->new_order = intern_string(names->str);
		layout->reordered_size = moved.size;
	}
	g_free(moved.placements);
}

struct plan_change *plan_struct(const struct demands *demands, u32 line_size)
{
	const struct type *type = demands->type;
	g_autoptr(GPtrArray) order = declared_order(type);
	struct struct_layout layout = arrange(demands, order, line_size);
	struct plan_change *change;

	if (!layout.parts_members && (has_padded_member(demands) || type->alignment >= line_size)) {
		g_free(layout.placements);
		return NULL;
	}
	layout.fills_a_line = layout.size > line_size && was_sized_to_a_line(demands, line_size);
	layout.outgrows_union = layout.size > line_size && demands->is_in_line_union;
	suggest_order(&layout, demands);
	change = change_new(CHANGE_STRUCT, demands->name, &type->definition, line_size);
	change->layout = layout;
	change->old_size = type->size;
	change->new_size = layout.size;
	return change;
}
