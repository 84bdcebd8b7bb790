/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps each object and each field once, and spells their names. */
#pragma once

#include "util/naming/flow/origin.h"
#include "util/naming/naming.h"

/* What a place is known as; fields_object() makes an object of it. */
struct object_key {
	enum data_kind kind;
	const char *name;	 /* interned */
	const char *folded_name; /* interned; NULL if it is the name */
	u64 address, size;
	const char *allocated_at; /* interned */
	const struct allocation *allocation;
	struct lifetime lifetime; /* no part of its identity: a runtime's object has many */
	const struct runtime_type *layout;
	struct dso *dso;
	bool is_shared;
	struct pointee pointee; /* its offset is not used */
};

struct fields *fields_new(void);
void fields_free(struct fields *fields);

/* Equal keys give the same object. */
const struct data_object *fields_object(struct fields *fields, const struct object_key *key);

/* The field of @object that the @size bytes at @address fall in. */
const struct data_field *fields_find(struct fields *fields, const struct data_object *object,
				     u64 address, u32 size);

/* The field of @object, which has no type, that @lock is. */
const struct data_field *fields_find_lock(struct fields *fields, const struct data_object *object,
					  const struct data_object *lock);

/* The next field of @object that ends after *@address, which moves to its end. NULL for padding. */
const struct data_field *fields_next(struct fields *fields, const struct data_object *object,
				     u64 *address);

/* The way to the @size bytes at @address in an object with a type, as far as names show it. */
void object_path(struct type_path *path, const struct data_object *object, u64 address, u64 size);

/* @address in the terms of pointee.h, for an object with a type. */
struct pointee object_pointee(const struct data_object *object, u64 address);
