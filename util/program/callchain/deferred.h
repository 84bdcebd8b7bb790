/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The user parts of chains that the kernel recorded later, on its way back to user mode. */
#pragma once

#include "util/program/session.h"

/* PERF_CONTEXT_USER_DEFERRED: in a sample, a cookie follows it. */
#define CONTEXT_USER_DEFERRED ((u64)-640)

bool deferred_chains_present(const struct recording *recording);

/* Scans @session for them. */
struct deferred_chains *deferred_chains_read(struct session *session, GError **error);
void deferred_chains_free(struct deferred_chains *chains);

/* The u64 addresses that stand for @cookie in thread @tid; NULL if they were not recorded. */
const struct cursor *deferred_chains_find(const struct deferred_chains *chains, s32 tid,
					  u64 cookie);
