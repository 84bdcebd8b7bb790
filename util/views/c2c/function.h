/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The function hierarchy: each function that loads from the kept lines, the functions that store
 * to those lines, and the lines on which the two meet.
 */
#pragma once

#include "util/views/c2c/hists.h"

enum function_level {
	FUNCTION_READER,
	FUNCTION_WRITER,
	FUNCTION_LINE,
};

struct c2c_function_entry {
	enum function_level level;
	const struct code *code;     /* a place in the function, with a symbol; NULL for a line */
	const struct c2c_line *line; /* only for a line */
	u64 stores; /* a line: its writer's stores there; else the children's sum */
	u64 weight; /* a reader's load latency in cycles; without latencies, its samples */

	struct c2c_function_entry *parent;
	/* The most stores first. All but a line have some, once c2c_functions_expand() has run. */
	struct c2c_function_entry *children;
	size_t nr_children;
};

struct c2c_functions {
	const struct c2c_hists *hists;
	struct c2c_function_entry *readers; /* the heaviest first */
	size_t nr_readers;
	GPtrArray *writers; /* const struct code *: one for each function on the second level */

	/* The weight of the loads on the kept lines: the readers', and what is left out. */
	u64 weight;
	u64 unnamed_weight;   /* of code without a symbol */
	u64 unwritten_weight; /* of readers without a sampled writer that has a symbol */

	/* One line for the user: what is left out, or why all is and what to do. Else NULL. */
	char *note;

	struct c2c_function_index *index; /* private */
};

/* Fails, as wrong usage, if rows coalesced by @coalesce cannot tell functions apart. */
bool c2c_functions_check(const struct c2c_coalesce *coalesce, GError **error);

/*
 * Finds the readers, in time that is linear in the rows. Where c2c_functions_check() fails there
 * are none, and the note says why. @hists must outlive the result.
 */
struct c2c_functions *c2c_functions_new(const struct c2c_hists *hists);
void c2c_functions_free(struct c2c_functions *functions);
DEFINE_AUTO(struct c2c_functions, c2c_functions_free)

/*
 * Gives @reader its writers, and those their lines, unless it has them. That is left until they
 * are wanted, as n functions on one line make n * n of each. Collapsing frees them again.
 */
void c2c_functions_expand(struct c2c_functions *functions, struct c2c_function_entry *reader);
void c2c_functions_collapse(struct c2c_function_entry *reader);

/*
 * Where to go from @line, or from its row with @code if that is not NULL: that function as a
 * reader, else as a writer under the line's top reader, else the top reader itself. NULL if no
 * reader of the line is in the hierarchy.
 */
struct c2c_function_entry *c2c_functions_locate(struct c2c_functions *functions,
						const struct c2c_line *line,
						const struct code *code);

/* The text for functions->note, once the readers are ranked; NULL if there is nothing to say. */
char *c2c_functions_describe_gaps(const struct c2c_functions *functions);
