/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One open recording with its machine and symbols: where every command starts. */
#pragma once

#include "util/perfdata/sample.h"
#include "util/program/code.h"
#include "util/program/machine/map-cache.h"
#include "util/program/machine/sideband.h"
#include "util/program/machine/topology.h"

struct progress {
	/* Called on the session's own thread as a scan advances. False cancels the scan. */
	bool (*update)(void *context, unsigned int scan, u64 done, u64 total);
	void *context;
};

struct session_options {
	const char *input;
	bool force;
	unsigned int nr_workers; /* 0: one for each CPU, up to 8 */
	struct symbol_options symbols;
	struct progress progress;
};

struct session {
	struct recording *recording;
	struct topology *topology;
	struct dsos *dsos;
	struct notes *notes;
	unsigned int nr_workers;
	struct progress progress;

	/* Set by the first scan. */
	struct machine *machine;
	u64 nr_samples;		   /* sample records */
	u64 early_time, late_time; /* the earliest and latest of the blocks' first samples */
	struct losses losses;

	unsigned int nr_scans;
	struct codes *codes; /* of session_code() */
	struct map_cache *code_maps;
};

/* @notes must outlive the session. */
struct session *session_open(const struct session_options *options, struct notes *notes,
			     GError **error);
void session_close(struct session *session);
DEFINE_AUTO(struct session, session_close)

/* Needs session->machine. The result lasts as long as the session. Not thread-safe. */
static inline const struct code *session_code(struct session *session, u8 mode, s32 pid, u64 time,
					      u64 ip)
{
	return codes_find(session->codes,
			  map_cache_find(session->code_maps, session->machine, mode, pid, time, ip),
			  mode, ip);
}

/* @worker is below session->nr_workers. Each worker sees its own blocks in file order. */
typedef void block_visitor(void *context, unsigned int worker, struct block *block);

/*
 * Calls @visit, on several threads, for every block. Records are not in time order, so the first
 * scan also builds session->machine, and its visitor must do without it.
 */
bool session_scan(struct session *session, block_visitor *visit, void *context, GError **error);

/* The same, but after @visit each block goes to @commit too: one at a time, and in file order. */
bool session_scan_in_order(struct session *session, block_visitor *visit, block_visitor *commit,
			   void *context, GError **error);

/*
 * session_scan() on the caller's thread alone, as worker 0: for visitors that need order or
 * symbols.
 */
bool session_scan_serial(struct session *session, block_visitor *visit, void *context,
			 GError **error);

/* Builds session->machine, unless a scan has. */
bool session_load(struct session *session, GError **error);
