/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The catalogs and data flows of a recording's objects, each made once. */
#pragma once

#include "util/naming/flow/pass.h"
#include "util/program/callchain/stacks.h"
#include "util/program/code.h"

struct flow_cache {
	GHashTable *origins;
	GHashTable *catalogs;	 /* private: by dso */
	GHashTable *callers;	 /* private: by function */
	GHashTable *by_function; /* private */
};

struct flow_cache *flow_cache_new(void);
void flow_cache_free(struct flow_cache *flows);

struct catalog *flow_cache_catalog(struct flow_cache *flows, struct dso *dso);

/* The function that holds @code, or NULL. Sets @address to the link address, if known. */
const struct decoded_function *code_decode(const struct code *code, u64 *address);

/* The pass over @function, told what its first argument is if it is a lock's or a thread's. */
const struct flow *flow_cache_find(struct flow_cache *flows, struct dso *dso,
				   const struct decoded_function *function);
