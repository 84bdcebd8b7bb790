/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The basic blocks of a function and the ways between them. */
#pragma once

#include "util/arch/function.h"
#include "util/program/types/catalog.h"

struct flow_block {
	size_t first, count; /* of the function's instructions */
	GPtrArray *predecessors, *successors;
	size_t rank; /* in the list; an edge to an equal or lower rank closes a loop */
};

/* The struct flow_block of @function, each after its predecessors but for loops. Frees them. */
GPtrArray *flow_graph_new(const struct decoded_function *function, struct catalog *catalog);
