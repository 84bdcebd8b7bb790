/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What advice differs by language, in one table for each. A language's folder has its table, in
 * words.c. To add one, word its remedies and list it in language.c: that is enough for advice in
 * words. For patches, give it an editor too, and add programs to tests/workloads/.
 */
#pragma once

#include "util/perfdata/facts.h"
#include "util/program/types/type.h"

/* Each is a clause that starts in lower case, and names what the language's users would use. */
struct remedies {
	const char *pad_type;	 /* how to give each value of a type lines of its own */
	const char *pad_value;	 /* the same for one member, variable or element */
	const char *start_line;	 /* how to start a line with a member; NULL for as pad_value says */
	const char *align_block; /* how to allocate memory that starts and ends with a line */
	const char *own_copy;	 /* where a thread keeps a copy of a counter */
	const char *borrow;	 /* how to use an object without counting a reference */
	const char *wait;	 /* what to do in place of polling */
	const char *own_list;	 /* where a thread keeps nodes for itself */
	const char *own_generator; /* how a thread gets random numbers of its own */
	const char *allocate;	   /* how else to take load off the allocator */
};

/* A library whose callers have remedies of their own. */
struct library_remedy {
	const char *const *names; /* patterns of its data or its functions */
	const char *advice;
};

/* One of two things to be parted, in the heap of a runtime. */
struct runtime_party {
	const char *name, *holder;	     /* of the field, and of its object */
	const struct runtime_member *member; /* NULL if it is unknown */
	u64 object;			     /* that object's address */
};

struct language_advice {
	bool aligns_types; /* a type can ask for the alignment of a line */
	/*
	 * Whether every @type is likely to get the alignment that it asks for, if some were seen
	 * @on_heap or none. The editor has to make sure. NULL for always.
	 */
	bool (*gets_alignment)(const struct type *type, bool on_heap);
	bool orders_members; /* the compiler picks their order, unless it is told not to */
	bool aligns_blocks;  /* a program can ask its allocator for a block that starts a line */
	const struct editor *editor; /* edit/editor.h; NULL if it gets no patches */
	const char *keeps_types;     /* the way to build that does; NULL if it is -g */
	struct remedies remedies;
	const struct library_remedy *libraries; /* ends in a zero; or NULL */

	/* For data that a runtime describes: sentences on how to part two, or NULL. Free them. */
	char *(*advise_parting)(struct runtime_party culprit, struct runtime_party neighbour,
				u32 line_size);
	/* The same for the runtime's own data, whatever the verdict. Most roles have none. */
	const char *own_data_advice[NR_RUNTIME_ROLES];
};

extern const struct language_advice c_advice, cxx_advice, rust_advice, go_advice, java_advice,
	kernel_advice;

/* Never NULL: a language without a table gets general words. */
const struct language_advice *advice_for(const struct language *language);
