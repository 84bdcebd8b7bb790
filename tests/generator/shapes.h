/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whole workloads, drawn from gen->random. */
#pragma once

#include "tests/generator/writer.h"

/* The manual's example: dequeue_pushable_task has 555 stores, 139 = 70 + 69 from one writer. */
void gen_scheduler(struct gen *gen);

struct gen_server {
	u32 samples;
	u32 functions; /* of the program; the kernel gets half as many */
	u32 hot_lines; /* take a third of the samples: heap, global, shared and kernel lines */
	u32 cold_lines;
	u32 processes; /* of eight threads each */
	u32 sharers;   /* functions on each hot line */
	bool callchains;
	bool peer; /* Arm's peer snoops in place of HITMs */
	/* Has handle_request_N, with four lines from 100 * (N + 1) of server.c, and slots[]. */
	const char *program; /* NULL: one is assembled beside the recording */
};

struct gen_totals {
	u64 samples, loads, stores, locked, local, remote;
};

/* A server that forks its workers. */
struct gen_totals gen_server(struct gen *gen, const struct gen_server *shape);
