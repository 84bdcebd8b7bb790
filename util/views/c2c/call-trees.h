/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The call trees of the cacheline histograms. @stacks is hists->stacks, and not NULL. */
#pragma once

#include "util/program/callchain/tree.h"
#include "util/views/c2c/hists.h"

/* Both are sorted, and the caller's to free. */
struct call_tree *call_tree_of_row(struct stacks *stacks, const struct c2c_row *row);
struct call_tree *call_tree_of_line(struct stacks *stacks, const struct c2c_line *line);

/* What the shares in the chains of @line and its rows are shares of. It visits every access. */
u64 call_period_of_line(const struct c2c_line *line);
