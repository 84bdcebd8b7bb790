/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the line of the user's source that an instruction stands for. Not thread-safe. */
#pragma once

#include "util/advice/findings.h"
#include "util/program/callchain/stacks.h"
#include "util/program/symbols/debug-info.h"

struct locator *locator_new(void);
void locator_free(struct locator *locator);

/*
 * For a sample in a lock's own code: the innermost call in its chain from outside locks and library
 * headers. NULL if the chain does not reach one with a symbol.
 */
const struct code *locator_find_taker(struct locator *locator, struct stacks *stacks,
				      const struct stack *stack);

/* The innermost line at @code that is the user's own. Its path is NULL if unknown. */
struct source_line locator_find_line(struct locator *locator, const struct code *code);

/* The name of the function of @code; without a symbol, its object and offset. */
const char *describe_function(struct findings *owner, const struct code *code);

/* Fills the names in @site, with strings that belong to @owner. @taker may be NULL. */
void locator_name_site(struct locator *locator, struct findings *owner, const struct code *code,
		       const struct code *taker, struct finding_site *site);

/* "file.c:12", or NULL if @line is unknown. */
const char *describe_source(struct findings *owner, const struct source_line *line);
