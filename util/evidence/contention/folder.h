/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps the accesses to busy lines as repeats of a few models: see struct contended_line. */
#pragma once

#include "util/evidence/contention/contention.h"

struct folder *folder_new(unsigned int nr_workers, size_t nr_lines);
void folder_free(struct folder *folder);

/* To the line with index @line. Workers may call it side by side. */
void folder_add(struct folder *folder, unsigned int worker, u32 run, u32 line,
		const struct access *access);

/* As kept_deal(). */
void folder_deal(struct folder *folder, struct contended_line *lines);
