/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/layout/struct-code.h"

#include "util/program/symbols/die.h"
#include "util/program/types/declare.h"

/* A longer struct is not printed whole, and so not reordered. */
#define MAX_PRINTED_MEMBERS 20

u64 member_natural_place(const struct type *type, const struct member *member, u64 bit)
{
	u64 unit = type->is_packed ? 8 : member->type->alignment * UINT64_C(8);

	if (member->bits && (type->is_packed || bit / unit == (bit + member->bits - 1) / unit))
		return bit;
	return align_up(bit, MAX(unit, member->alignment * UINT64_C(8)));
}

bool struct_can_print_whole(const struct struct_plan *plan)
{
	const struct type *type = plan->type;
	u64 end = 0;

	if (type->kind != TYPE_STRUCT || type->nr_members > MAX_PRINTED_MEMBERS || !type->name ||
	    !advice_for(language_of(&type->definition))->declares_like_c)
		return false;
	for_each_child(child, &type->definition) {
		bool is_data = die_tag(&child) == DW_TAG_member && !die_is_declaration(&child);
		bool is_unnamed_type =
			(die_is_record(&child) || die_tag(&child) == DW_TAG_enumeration_type) &&
			!die_string(&child, DW_AT_name);

		if (die_flag(&child, DW_AT_artificial) ? is_data : !is_data && !is_unnamed_type)
			return false;
		if (is_data && (die_tag(&type->definition) == DW_TAG_class_type ||
				die_number(&child, DW_AT_accessibility, 1) != DW_ACCESS_public))
			return false;
	}
	/* Unnamed bit fields, and some ways of packing, show only in the offsets. */
	for (size_t i = 0; i < type->nr_members; i++) {
		if (plan->padded_sizes[i] || member_natural_place(type, &type->members[i], end) !=
						     member_old_place(&type->members[i]))
			return false;
		end = member_old_place(&type->members[i]) + member_bits(&type->members[i]);
	}
	return true;
}

static const char *without_scope(const char *name)
{
	const char *colon = strrchr(name, ':');

	return colon ? colon + 1 : name;
}

static void print_member(GString *code, const struct struct_layout *layout, size_t index,
			 int indent)
{
	const struct placement *placement = &layout->placements[index];
	bool starts_line = placement->avoids || (!index && !layout->parts_members);

	if (placement->avoids && !layout->is_aligned)
		g_string_append_printf(code, "%schar pad%zu[%" PRIu64 "];\n", indent ? "\t" : "",
				       index, placement->padding);
	declare_member(code, placement->member,
		       layout->is_aligned && starts_line ? layout->line_size : 0, indent);
}

static void print_end_padding(GString *code, const struct struct_layout *layout, const char *indent)
{
	if (layout->end_padding)
		g_string_append_printf(code, "%schar pad_at_end[%" PRIu64 "];\n", indent,
				       layout->end_padding);
}

static void print_whole(GString *code, const struct struct_layout *layout)
{
	const struct type *type = layout->type;
	const char *tag = die_string(&type->definition, DW_AT_name);

	if (tag)
		g_string_append_printf(code, "struct %s {\n", tag);
	else
		g_string_append(code, "typedef struct {\n");
	for (size_t i = 0; i < type->nr_members; i++)
		print_member(code, layout, i, 1);
	print_end_padding(code, layout, "\t");
	declare_closing(code, type, 0);
	if (!tag)
		g_string_append_printf(code, " %s", without_scope(type->name));
	g_string_append(code, ";\n");
}

static void print_changed(GString *code, const struct struct_layout *layout)
{
	g_string_append_printf(code, "/* in %s: */\n", layout->name);
	for (size_t i = 0; i < layout->type->nr_members; i++) {
		if (layout->placements[i].avoids ||
		    (!i && layout->is_aligned && !layout->parts_members))
			print_member(code, layout, i, 0);
	}
	print_end_padding(code, layout, "");
}

/* Aligning its first member would push that away from the bases or the virtual table's pointer. */
static void print_head(GString *code, const struct type *type, u32 line_size)
{
	const char *name = die_string(&type->definition, DW_AT_name) ?: "";

	g_string_append(code,
			die_tag(&type->definition) == DW_TAG_class_type ? "class " : "struct ");
	declare_alignment(code, true, line_size);
	g_string_append_printf(code, "%.*s /* and the rest as it is */\n", (int)strcspn(name, "<"),
			       name);
}

char *struct_code(const struct struct_plan *plan, const struct struct_layout *layout)
{
	const struct member *first = layout->placements[0].member;
	GString *code;

	if (!advice_for(language_of(&plan->type->definition))->declares_like_c)
		return NULL;
	code = g_string_new(NULL);
	if (struct_can_print_whole(plan))
		print_whole(code, layout);
	else if (layout->parts_members || !layout->is_aligned ||
		 !(first->is_base || first->offset || die_flag(&first->die, DW_AT_artificial)))
		print_changed(code, layout);
	else
		print_head(code, plan->type, layout->line_size);
	return g_string_free(code, false);
}
