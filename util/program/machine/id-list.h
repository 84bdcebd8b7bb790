/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's notation for a set of CPUs or nodes: "0-3,8". */
#pragma once

#include "util/base/base.h"

/* Sets members[N] for each N in @text below @count. False if @text is not such a list. */
bool id_list_parse(const char *text, bool *members, u32 count);

/* For sorting and searching arrays of u32. */
int id_compare(const void *a, const void *b);

/* Appends the list of the rising @ids. */
void id_list_append(GString *text, const u32 *ids, size_t count);
