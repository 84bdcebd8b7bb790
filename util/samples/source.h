/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A recording's memory accesses, whichever way they were sampled. */
#pragma once

#include "util/samples/access.h"

struct access_source {
	struct session *session;
	enum evidence evidence;
	struct timer_accesses *timer; /* with EVIDENCE_TIMER */
	struct spe_trace *spe;	      /* if the recording holds Arm SPE data */
};

struct stacks;

/* Call chains, where timer samples have them, go to @stacks unless that is NULL. */
struct access_source *access_source_new(struct session *session, struct stacks *stacks,
					GError **error);
void access_source_free(struct access_source *source);
DEFINE_AUTO(struct access_source, access_source_free)

enum access_filter {
	EVERY_ACCESS,
	CONTENDED_ACCESSES, /* and maybe others */
};

/* Shows @visit the accesses. As with session_scan(), the first scan may have no machine yet. */
bool access_source_scan(struct access_source *source, enum access_filter filter,
			access_visitor *visit, void *context, GError **error);
