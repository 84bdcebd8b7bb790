/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The way from a type down to the member or element that holds some of its bytes. */
#pragma once

#include "util/program/types/type.h"

#define PATH_MAX_STEPS 32

struct path_step {
	const struct type *type;     /* what this step leads to */
	const struct member *member; /* NULL for an element, and in the first step */
	u64 index;		     /* of an element */
	u64 offset, size;	     /* from the start of the outermost type */
};

struct type_path {
	struct path_step steps[PATH_MAX_STEPS]; /* the first is the outermost type itself */
	size_t nr_steps;
	/*
	 * Where the bytes belong to several members of the last step (bit fields, or in a
	 * union), the first and the last of them. Else NULL.
	 */
	const struct member *first, *last;
	u64 offset, size; /* of what it ends at */
	bool in_padding;  /* it ends at a struct that has no member there */
};

/* Follows @size bytes (0 if unknown) at @offset as deep as they are certain to go. */
void path_find(struct type_path *path, const struct type *type, u64 offset, u64 size);

/* Ends @path after its first @nr_steps. */
void path_cut(struct type_path *path, size_t nr_steps);

/* Cuts off the insides of locks, atomics and the library's classes. */
void path_hide_internals(struct type_path *path, bool keep_first_member);

/* What the data at the end of @path is for. */
enum purpose path_purpose(const struct type_path *path);

static inline const struct path_step *path_end(const struct type_path *path)
{
	return &path->steps[path->nr_steps - 1];
}

/* The member that @path ends at or in, or NULL. */
const struct member *path_last_member(const struct type_path *path);

/* Appends such as ".slots[3].hits", or with @fold ".slots[].hits". */
void path_append(GString *text, const struct type_path *path, bool fold);

/* Whether an @inner starts @offset bytes into @outer, or is @outer. */
bool type_holds(const struct type *outer, u64 offset, const struct type *inner);

/* Whether @offset lies in an array of bytes, where an allocator may have built anything. */
bool type_has_raw_bytes(const struct type *type, u64 offset);
