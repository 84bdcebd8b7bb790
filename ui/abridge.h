/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Long names in little room. */
#pragma once

#include "util/advice/findings.h"

/* Go's names as its source has them: without import paths, and the shapes of generic types. */
char *without_go_details(const char *text);

/*
 * A copy of escaped @name in at most @width columns (4 or more). Template arguments and those
 * details go first, and then the parts in the middle. The first part's index and the last member
 * stay.
 */
char *abridge_name(const char *name, size_t width);

/* The same for a function, which first loses what a compiler or glibc adds to its name. */
char *abridge_function(const char *name, size_t width);

/* The length of the whole parts, with their dots, that two names start with. */
size_t common_prefix(const char *a, const char *b);

/* As abridge_fields() of the title. One that is wider than @width says a common prefix once. */
char *abridge_title(const struct finding *finding, size_t width);

/* A copy of @text, a title or prose of @finding, with the long names of its fields abridged. */
char *abridge_fields(const struct finding *finding, const char *text);
