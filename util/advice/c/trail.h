/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The parts of reliance.h. trail.c keeps the mentions that are yet to be examined; values.c
 * examines where a value goes, origins.c where one comes from, parts.c which types a pointer to
 * a member or an element is given, storage.c where the struct is kept, and reliance.c what is
 * declared.
 */
#pragma once

#include "util/advice/c/reliance.h"
#include "util/advice/plan/holders.h"

/* Beyond 16 bytes, that takes a lock and libatomic. */
#define ATOMIC_REFUSAL "makes %s atomic as a whole, which only a small struct can be"
#define ORDER_REFUSAL "lists the members of %s in order, so padding would take a value"

#define QUALIFIERS "const volatile restrict __restrict"

/* What a name stands for. */
enum cargo {
	CARGO_TYPE,	   /* the struct, or a type that holds it */
	CARGO_OBJECT,	   /* a value of such a type, or a pointer to one */
	CARGO_BYTES,	   /* that pointer with its type lost */
	CARGO_SIZE,	   /* the struct's size, or an offset in it */
	CARGO_PASSED_SIZE, /* the same in a function that may take any size, as xmalloc() does */
	CARGO_ELEMENT,	   /* of an array whose elements move apart */
	CARGO_ELEMENT_POINTER,
	CARGO_MEMBER, /* of a struct whose members move apart */
	CARGO_MEMBER_POINTER,
	NR_CARGOS
};

/* What can be judged only once every name has been followed. */
struct doubt_to_settle {
	const struct token *token; /* starts a value that an object gets, or is a call's bracket */
	int rank;		   /* how many levels of braces in that value are an array's */
	bool needs_size;	   /* the call must be given the size by sizeof */
};

struct reliance {
	struct sources *sources;
	const GPtrArray *files;
	bool is_cxx;
	bool is_contained; /* a template, such as a vector, holds the struct itself */
	struct struct_effect effect;
	GHashTable *marked[NR_CARGOS]; /* sets of tokens */
	GQueue waiting[NR_CARGOS];
	GArray *doubts;
	GPtrArray *parts; /* const struct type *: of the members or elements that are pointed at */
	GArray *part_views; /* struct expression: the types that those pointers are given */
	GError *refusal;    /* the first */
};

/* Notes "FILE:LINE @format" as the refusal. A %s in it is the name of what is to change. */
void trail_refuse(struct reliance *reliance, const struct token *token, const char *format);

bool trail_has(const struct reliance *reliance, const struct token *token, enum cargo cargo);

/* Has this one @token examined, unless it has been. */
void trail_mark(struct reliance *reliance, const struct token *token, enum cargo cargo);

/* The same for all mentions of what @name is: a local, a member or a global. */
void trail_follow(struct reliance *reliance, const struct token *name, enum cargo cargo);

/* The same for every mention of @word that is no local. */
void trail_follow_word(struct reliance *reliance, const char *word, enum cargo cargo);

/*
 * The same for the parameter @index of each macro called @callee, and unless @only_macros of each
 * function. False if the files define none.
 */
bool trail_follow_parameter(struct reliance *reliance, const struct token *callee, int index,
			    enum cargo cargo, bool only_macros);

/* The mentions (const struct token *) of the word @name, in all files. */
GPtrArray *trail_mentions(const struct reliance *reliance, const struct token *name);

/* The last definition of @name as a macro, or NULL. */
const struct token *trail_macro(const struct reliance *reliance, const struct token *name);

void trail_doubt(struct reliance *reliance, struct doubt_to_settle doubt);

/* values.c */

/* Examines what is done with @value. */
void follow_value(struct reliance *reliance, struct expression value, enum cargo cargo);

/* Refuses if a size goes into a narrow integer, whose type ends in @last_of_type. */
void check_size_fits(struct reliance *reliance, const struct token *last_of_type);

/* Whether the word @name matches any of @patterns. */
bool token_matches(const struct token *name, const char *const *patterns);

/* Whether the method or member @name of a library's container gives what that holds. */
bool gives_contents(const struct token *name);

/* Whether a function of this @name allocates memory. */
bool is_allocator(const struct token *name);

/* parts.c */

/* Notes that the address of an element of type @part is taken, or that of the member @name. */
void parts_add(struct reliance *reliance, const struct type *part);
void parts_add_member(struct reliance *reliance, const struct token *name);

/* Notes that such an address is given the type that stands before @end. */
void parts_doubt_type(struct reliance *reliance, const struct token *end);

/* Refuses if any of those types may be wider than what it points at. */
void parts_settle(struct reliance *reliance);

/* storage.c */

/* Refuses if @holder, which is declared at @name, would grow too large for where it lies. */
void storage_check_growth(struct reliance *reliance, const struct holder *holder,
			  const struct token *name);

/* Refuses if the struct may lie where its layout is not known. Its names must have been followed.
 */
void storage_check(struct reliance *reliance, const GArray *holders);

/* origins.c */

/* Doubts each argument in braces, if @open starts arguments: `all.push_back({ 1, 2 })`. */
void doubt_braces_among(struct reliance *reliance, const struct token *open);

void settle_doubt(struct reliance *reliance, const struct doubt_to_settle *doubt);
