/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts the records of all rings in time order, since a sample may need a map from another CPU. */
#pragma once

#include "util/perfdata/live.h"

struct arrivals {
	const struct recording *decoder;
	struct bytes records; /* append to these */

	/* Private. */
	GArray *order;
	struct bytes later;
};

/* @visit gets a block of one record, whose bytes it may change. */
typedef void arrival_visitor(void *context, struct block block, u64 time);

/*
 * Visits and removes the records from before @end. If that is when the rings began to be read, then
 * whatever led up to such a record, like the fork of its process, is among them too.
 */
void arrivals_take(struct arrivals *arrivals, u64 end, arrival_visitor *visit, void *context);

void arrivals_clear(struct arrivals *arrivals);
