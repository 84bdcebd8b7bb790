/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Types as C and C++ write them. */
#pragma once

#include "util/program/types/type.h"

/* Such as "struct stat[8]", interned. A struct without a name is "struct {...}". */
const char *type_spelling(const struct type *type);

/* Appends a declaration of @name without its semicolon. Inner lines get @indent tabs and more. */
void declare(GString *text, const struct type *type, const char *name, int indent);

/* Appends the line or lines of one member. It asks for @alignment, unless that is 0. */
void declare_member(GString *text, const struct member *member, u32 alignment, int indent);

/* Appends "_Alignas(N) ", or in C++ "alignas(N) ". */
void declare_alignment(GString *text, bool is_cxx, u32 alignment);

/* Appends "static " if the variable @die was declared so. */
void declare_storage(GString *text, const Dwarf_Die *die);

/* Appends the brace that closes the struct @type, with its attributes. */
void declare_closing(GString *text, const struct type *type, int indent);
