/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a language's editor is asked to do. An operation adds edits to an empty patch, or fails
 * unless they are certain to keep the program's meaning; the patch is then of no use. Its error is
 * a clause that says why, such as "a macro declares hits".
 */
#pragma once

#include "util/advice/language.h"
#include "util/advice/patch/patch.h"

struct placement {
	const struct member *member;
	const struct member *avoids; /* the one before it whose line it must leave, or NULL */
	u64 padding;		     /* bytes to put before it for that */
	u64 first_bit, end_bit;
};

/* A new layout for a struct. */
struct struct_layout {
	const struct type *type;
	const char *name;	      /* the type's, or if it has none the way to it */
	struct placement *placements; /* one for each member, in their new order */
	bool is_reordered, parts_members;
	/*
	 * With it, the struct and each member that avoids another start a line. Else padding parts.
	 */
	bool is_aligned;
	u64 end_padding;
	u64 size;
	u32 line_size;
};

/* A call that allocates a block for one thread. */
struct block_call {
	struct source_line source;
	const Dwarf_Die *near; /* any entry of its unit */
	u64 element_size;
	bool must_align; /* more room after the block would not do */
};

/* An operation that a language has no safe edit for is NULL. */
struct edit_operations {
	bool (*lay_out_struct)(struct patch *patch, const struct struct_layout *layout,
			       GError **error);
	/* Starts a line with each of @count variables of one binary. */
	bool (*align_variables)(struct patch *patch, struct catalog *catalog,
				const Dwarf_Die *variables, size_t count, u32 line_size,
				GError **error);
	/*
	 * Gives each element of the variable or member @array lines of its own, and adapts its
	 * uses.
	 */
	bool (*pad_elements)(struct patch *patch, struct catalog *catalog, const Dwarf_Die *array,
			     u32 line_size, GError **error);
	/* Keeps the blocks that @call allocates off each other's lines. */
	bool (*space_blocks)(struct patch *patch, struct catalog *catalog,
			     const struct block_call *call, u32 line_size, GError **error);
};

extern const struct edit_operations c_edits, rust_edits, go_edits;

/* Never NULL. */
const struct edit_operations *edits_of(const struct language *language);
