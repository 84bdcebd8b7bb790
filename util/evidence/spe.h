/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Accesses from the Arm SPE data in a recording's AUXTRACE records. */
#pragma once

#include "util/evidence/access.h"

struct spe_trace;

/*
 * Sets *@trace, to NULL if the recording has no SPE data. Otherwise it scans @session, since a
 * trace has neither processes nor perf's clock.
 */
bool spe_trace_open(struct session *session, struct spe_trace **trace, GError **error);
void spe_trace_free(struct spe_trace *trace);

/* Shows @visit the accesses in @block. Workers may call it side by side. */
void spe_visit_block(struct spe_trace *trace, struct block block, unsigned int worker,
		     access_visitor *visit, void *context);

/* After a scan: whether some core has data sources that are unknown, so that snoops do not show. */
bool spe_has_unknown_core(const struct spe_trace *trace);

/* After a scan: notes on what could not be decoded. */
void spe_note_gaps(struct spe_trace *trace);
