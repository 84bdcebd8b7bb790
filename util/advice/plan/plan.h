/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A plan says how to lay data out so that fields which must not share a cache line do not. It is
 * chosen from the samples and the debug information, never from the source, so every front end
 * gets the same one. plan_say() puts it in words, and plan_edit() renders it or refuses.
 */
#pragma once

#include "util/naming/naming.h"
#include "util/program/languages/language.h"

/* Fields of one group may stay together. Fields of different groups must be parted. */
struct layout_use {
	const struct data_field *field;
	unsigned int group;
	s32 tid;	     /* a thread that uses it */
	bool is_one_threads; /* no other thread made this access */
	bool is_private;     /* nor any other to these bytes */
	bool writes;
	bool is_busy;  /* it has more than stray samples, beside the busiest line's */
	u64 nr_writes; /* sampled, of any thread to these bytes */
};

/* Where a member goes. They keep their order, on which initializers and constructors rely. */
struct member_place {
	const struct member *member;
	const struct member *avoids; /* the one before it whose line it must leave, or NULL */
	u64 padding;		     /* bytes to put before it for that */
	u64 first_bit, end_bit;
};

struct struct_layout {
	const struct type *type;
	struct member_place *placements; /* one for each member */
	bool parts_members;
	/* The struct and each member that avoids another start a line. Else padding parts them. */
	bool is_aligned;
	u64 end_padding;
	u64 size;
	u32 line_size;

	const char *twin; /* another declaration of the same object, which changes alike; or NULL */
	bool fills_a_line;     /* it does so now, most likely on purpose */
	bool outgrows_union;   /* one that pads it to a line */
	const char *new_order; /* the members' names in an order that takes less room, or NULL */
	u64 reordered_size;
};

/* How threads divide an array, which decides how to part them. */
enum division {
	DIVIDED_BY_ELEMENT,    /* each thread has one */
	DIVIDED_INTERLEAVED,   /* each has many, with the others' in between */
	DIVIDED_BY_LAST_INDEX, /* the same, in an array of arrays */
	DIVIDED_BY_STRETCH,
	DIVIDED_BY_BLOCK,  /* each has an allocation of its own, and those touch */
	DIVIDED_AS_STREAM, /* one thread writes them all, and others read behind it */
	DIVIDED_NOT,	   /* it has one user, and other data lies beside it */
};

/* An array, and the declaration that it comes from. */
struct divided_array {
	enum division division;
	const struct type *element;
	const struct type *declared; /* an array, a pointer or a container; NULL if unknown */
	Dwarf_Die die;
	u64 count; /* of elements; 0 if unknown */
	bool on_heap;
	bool is_apart; /* the "elements" are structs that were each seen by a pointer of its own */
	const struct type *owner; /* the user's struct that it is a member of, or NULL */
	u64 padding;		  /* after each element; 0 if they are aligned */
};

/* Blocks of the heap that touch. */
struct touching_blocks {
	const struct data_object *object; /* in one of them */
	struct allocating_call call;
	const Dwarf_Die *near; /* an entry of the unit that uses them, or NULL */
	bool must_align;       /* more room after each would not do */
	bool is_alone;	       /* the other block is of another kind */
};

enum change_kind {
	CHANGE_STRUCT,	  /* lay it out anew */
	CHANGE_ELEMENTS,  /* give each element of an array lines of its own */
	CHANGE_DIVISION,  /* divide an array between the threads in another way */
	CHANGE_BLOCKS,	  /* allocate them further apart */
	CHANGE_VARIABLES, /* start a line with each */
	CHANGE_FOREIGN,	  /* the layout is a library's: use the type in another way */
	NR_CHANGE_KINDS
};

struct plan_change {
	enum change_kind kind;
	const char *subject; /* interned: struct conf, counters */
	const struct language *language;
	u32 line_size;
	u64 old_size, new_size; /* of the subject, in bytes */
	union {
		struct struct_layout layout;
		struct divided_array array; /* for its elements, or its division */
		struct touching_blocks blocks;
		GPtrArray *variables; /* const struct data_object *, variables or symbols */
		const struct type *foreign;
	};
};

/*
 * The changes (struct plan_change *, freed with the array) that together part the groups in @uses.
 * It finds for itself whether members, elements, heap objects or variables are to be parted. @uses
 * may span several lines and repeat fields: only fields that share a line are compared, so groups
 * may be numbered line by line. Empty if the fields have no types or symbols to go by.
 */
GPtrArray *plan_choose(const struct layout_use *uses, size_t count, u32 line_size,
		       struct naming *naming);

/* Appends a sentence on each change. With @how, it also says how to write that in the language. */
void plan_say(GString *text, const GPtrArray *plan, bool how);
