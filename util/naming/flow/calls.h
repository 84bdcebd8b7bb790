/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a call does, as far as a glance at the function that it calls can tell. */
#pragma once

#include "util/arch/function.h"
#include "util/program/types/catalog.h"

/* The name of the function or PLT stub that starts at the link address @address; else "". */
const char *function_name_at(struct dso *dso, u64 address);

bool call_has_role(struct dso *dso, const struct instruction *call, enum function_role role);

/* False for exit(), pthread_exit() and the like: what follows their call is another path's. */
bool call_returns(struct catalog *catalog, const struct instruction *call);

/*
 * If @call returns a new block of the heap, the link address of the call that allocates it: this
 * one, or one in a wrapper. Else 0.
 */
u64 call_allocation(struct catalog *catalog, const struct instruction *call);
