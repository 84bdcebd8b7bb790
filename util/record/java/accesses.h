/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Works out what the instructions around a sample touch, and learns from that while it is fresh. */
#pragma once

#include "util/record/java/routines.h"
#include "util/record/java/tracker.h"

struct java_accesses *java_accesses_new(struct java_heap *heap, struct java_routines *routines,
					struct runtime_process *process, struct runtime_log *log);
/* Logs what is left. */
void java_accesses_free(struct java_accesses *accesses);

/* Samples are taken between these two. The first is false during a collection. */
bool java_accesses_begin(struct java_accesses *accesses);
void java_accesses_end(struct java_accesses *accesses);

void java_accesses_take(struct java_accesses *accesses, struct java_routine *routine,
			const struct sample_site *site, const struct runtime_sample *sample);

const struct java_tracker *java_accesses_tracker(const struct java_accesses *accesses);
