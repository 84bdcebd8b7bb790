/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/session.h"

#include <stdatomic.h>

#include "util/base/parallel.h"
#include "util/base/text.h"
#include "util/perfdata/reader.h"
#include "util/program/machine/state.h"
#include "util/program/symbols/dsos.h"

/* Part of each scan is serial, so more workers than this only wait for each other. */
#define DEFAULT_MAX_WORKERS 8

struct scan {
	struct session *session;
	struct reader *reader;
	struct sideband *sideband; /* in the first scan */
	block_visitor *visit, *commit;
	void *context;
	struct turns commits;
	_Atomic u64 nr_samples, nr_damaged;
	_Atomic u64 early_time, late_time;
};

struct session *session_open(const struct session_options *options, struct notes *notes,
			     GError **error)
{
	const char *input = options->input && *options->input ? options->input : "perf.data";
	struct recording *recording = recording_open(input, options->force, notes, error);
	AUTO(session_close) struct session *session = NULL;

	if (!recording)
		return NULL;
	session = g_new(struct session, 1);
	*session = (struct session){
		.recording = recording,
		.topology = topology_new(recording),
		.dsos = dsos_new(recording, &options->symbols),
		.notes = notes,
		.nr_workers = options->nr_workers ?: MIN(parallel_nr_cpus(), DEFAULT_MAX_WORKERS),
		.progress = options->progress,
		.codes = codes_new(),
		.code_maps = g_new0(struct map_cache, 1),
	};
	return dsos_check_options(session->dsos, error) ? g_steal_pointer(&session) : NULL;
}

void session_close(struct session *session)
{
	codes_free(session->codes);
	g_free(session->code_maps);
	g_clear_pointer(&session->machine, machine_free);
	dsos_free(session->dsos);
	topology_free(session->topology);
	recording_close(session->recording);
	g_free(session);
}

static void show_progress(const struct scan *scan)
{
	const struct progress *progress = &scan->session->progress;
	u64 done, total;

	reader_progress(scan->reader, &done, &total);
	if (!progress->update(progress->context, scan->session->nr_scans, done, total))
		reader_stop(scan->reader);
}

static void note_time(struct scan *scan, struct block block)
{
	u64 early = scan->early_time, late = scan->late_time;
	struct sample first;

	if (!block.nr_samples || !block_next_sample(&block, &first))
		return;
	while (first.time < early &&
	       !atomic_compare_exchange_weak(&scan->early_time, &early, first.time))
		continue;
	while (first.time > late &&
	       !atomic_compare_exchange_weak(&scan->late_time, &late, first.time))
		continue;
}

static void scan_blocks(void *context, unsigned int worker)
{
	g_autoptr(GByteArray) buffer = g_byte_array_new();
	struct scan *scan = context;
	struct block block;

	while (reader_next(scan->reader, buffer, &block)) {
		scan->nr_samples += block.nr_samples;
		if (scan->sideband) {
			sideband_gather(scan->sideband, worker, block);
			note_time(scan, block);
		}
		if (scan->visit)
			scan->visit(scan->context, worker, &block);
		if (scan->commit) {
			turns_wait(&scan->commits, block.index);
			scan->commit(scan->context, worker, &block);
			turns_pass(&scan->commits);
		}
		scan->nr_damaged += block.nr_damaged;
		if (!worker && scan->session->progress.update)
			show_progress(scan);
	}
}

static void note_losses(const struct session *session)
{
	const struct losses *losses = &session->losses;

	if (losses->nr_samples)
		notes_add(
			session->notes,
			"%" PRIu64
			" sample%s (%.1f%%) lost while recording; record with a larger buffer (-m) or at a lower rate (-F)",
			losses->nr_samples, plural(losses->nr_samples),
			percent_of(losses->nr_samples, session->nr_samples + losses->nr_samples));
	if (losses->nr_throttles)
		notes_add(
			session->notes,
			"the kernel throttled sampling %" PRIu64
			" time%s, so busy stretches have too few samples; record at a lower rate (-F or -c)",
			losses->nr_throttles, plural(losses->nr_throttles));
	if (losses->nr_truncated)
		notes_add(
			session->notes,
			"%" PRIu64 " of %" PRIu64
			" trace buffers lost data; record with a larger one (-m ,64M) or a longer period (-c)",
			losses->nr_truncated, losses->nr_trace_buffers);
	if (losses->nr_collided)
		notes_add(
			session->notes,
			"in %" PRIu64 " of %" PRIu64
			" trace buffers the CPU dropped samples that came too close together; record with a longer period (-c)",
			losses->nr_collided, losses->nr_trace_buffers);
}

static void note_what_the_recorder_said(const struct session *session)
{
	const GArray *said = machine_attachments(session->machine, ATTACHMENT_NOTE);

	for (guint i = 0; i < said->len; i++) {
		struct cursor data = g_array_index(said, struct attachment, i).data;
		g_autofree char *text = cursor_text(&data, data.left);

		notes_add(session->notes, "while recording: %s", text);
	}
}

static bool finish_first_scan(struct scan *scan, GError **error)
{
	struct session *session = scan->session;

	session->nr_samples = scan->nr_samples;
	session->late_time = scan->late_time;
	session->early_time = MIN(scan->early_time, session->late_time);
	session->machine = sideband_replay(scan->sideband, session->dsos, &session->losses, error);
	if (!session->machine)
		return false;
	note_losses(session);
	note_what_the_recorder_said(session);
	return true;
}

static bool run_scan(struct session *session, unsigned int nr_workers, block_visitor *visit,
		     block_visitor *commit, void *context, GError **error)
{
	AUTO(reader_free) struct reader *reader = reader_new(session->recording, READ_DECOMPRESSED);
	AUTO(sideband_free)
	struct sideband *sideband =
		session->machine ? NULL : sideband_new(session->recording, nr_workers);
	struct scan scan = { session,
			     reader,
			     sideband,
			     visit,
			     commit,
			     context,
			     .commits = TURNS_INIT,
			     .early_time = UINT64_MAX };

	parallel_run(nr_workers, scan_blocks, &scan);
	session->nr_scans++;
	if (scan.nr_damaged)
		notes_add(session->notes,
			  "%s: left out %" PRIu64
			  " damaged sample%s, too short or of no known event",
			  session->recording->name, (u64)scan.nr_damaged, plural(scan.nr_damaged));
	return reader_finish(reader, error) && (!sideband || finish_first_scan(&scan, error));
}

bool session_scan(struct session *session, block_visitor *visit, void *context, GError **error)
{
	return run_scan(session, session->nr_workers, visit, NULL, context, error);
}

bool session_scan_in_order(struct session *session, block_visitor *visit, block_visitor *commit,
			   void *context, GError **error)
{
	return run_scan(session, session->nr_workers, visit, commit, context, error);
}

bool session_scan_serial(struct session *session, block_visitor *visit, void *context,
			 GError **error)
{
	return run_scan(session, 1, visit, NULL, context, error);
}

bool session_load(struct session *session, GError **error)
{
	return session->machine || session_scan(session, NULL, NULL, error);
}
