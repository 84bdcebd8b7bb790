/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the records that announce mappings into maps. */
#pragma once

#include "util/perfdata/encode.h"
#include "util/program/machine/state.h"

/* Without a @machine, only mappings_user_map() may be called. */
struct mappings *mappings_new(struct machine *machine, struct dsos *dsos,
			      const struct recording *recording);
void mappings_free(struct mappings *mappings);
DEFINE_AUTO(struct mappings, mappings_free)

/* The map that @record announces in the process @pid. It is added to no space. */
struct map mappings_user_map(struct mappings *mappings, const struct map_record *record, s32 pid,
			     u64 time);

/* PERF_RECORD_MMAP and _MMAP2. */
void mappings_add(struct mappings *mappings, struct record *record, u64 time);

/* PERF_RECORD_KSYMBOL: code that the kernel made or dropped. */
void mappings_add_kernel_symbol(struct mappings *mappings, struct record *record, u64 time);

/* Saved code becomes maps and objects. The machine keeps other kinds as they are. */
void mappings_add_attachment(struct mappings *mappings, struct attachment attachment);
