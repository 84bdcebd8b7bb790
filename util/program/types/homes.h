/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a type or a variable comes from, and so whether the user can change it. */
#pragma once

#include "util/program/types/catalog.h"

/*
 * The folder of the package that defines @type, in a language that gives types no place; or NULL.
 * A type without a name goes by @name, which starts with that of a variable or another type.
 */
const char *type_home(const struct type *type, const char *name);

/* Whether @type is a struct or union with members that the user's own source defines. */
bool type_is_editable(const struct type *type, const char *name);

/* The same of a variable or member, by its entry (which may be NULL) in @dso. */
bool declaration_is_editable(const struct dso *dso, const Dwarf_Die *die);
