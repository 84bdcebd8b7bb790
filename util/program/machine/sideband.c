/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/machine/sideband.h"

#include "util/program/machine/mapping.h"
#include "util/program/symbols/kernel/image.h"

#define MISC_FORK_EXEC BIT(13)	      /* perf made the record up for a running process */
#define MISC_LOST_SAMPLES_BPF BIT(15) /* a filter dropped them on purpose */

struct saved_record {
	u64 time, position;
	const u8 *body;
	u16 size, type, misc;
	bool is_early; /* the kernel's map needs it */
};

struct gathered {
	GArray *records; /* struct saved_record */
	GStringChunk *bodies;
	bool has_trace;
};

struct sideband {
	const struct recording *recording;
	unsigned int nr_workers;
	struct gathered gathered[];
};

struct replay {
	struct machine *machine;
	struct mappings *mappings;
	struct dsos *dsos;
	bool keep_exited; /* a hardware trace may have samples after a thread's exit record */
	u64 lost_records, lost_samples;
	struct losses *losses;
	bool too_deep;
};

struct sideband *sideband_new(const struct recording *recording, unsigned int nr_workers)
{
	struct sideband *sideband =
		g_malloc0(sizeof(*sideband) + nr_workers * sizeof(struct gathered));

	sideband->recording = recording;
	sideband->nr_workers = nr_workers;
	for (unsigned int i = 0; i < nr_workers; i++) {
		sideband->gathered[i].records =
			g_array_new(false, false, sizeof(struct saved_record));
		sideband->gathered[i].bodies = g_string_chunk_new(1 << 16);
	}
	return sideband;
}

void sideband_free(struct sideband *sideband)
{
	for (unsigned int i = 0; i < sideband->nr_workers; i++) {
		g_array_unref(sideband->gathered[i].records);
		g_string_chunk_free(sideband->gathered[i].bodies);
	}
	g_free(sideband);
}

static void replay_mapping(struct replay *replay, struct record *record, u64 time)
{
	mappings_add(replay->mappings, record, time);
}

static void replay_kernel_symbol(struct replay *replay, struct record *record, u64 time)
{
	mappings_add_kernel_symbol(replay->mappings, record, time);
}

static void replay_name(struct replay *replay, struct record *record, u64 time)
{
	s32 pid = (s32)cursor_u32(&record->body);
	s32 tid = (s32)cursor_u32(&record->body);
	g_autofree char *name = cursor_text(&record->body, record->body.left);

	if (record->body.overrun)
		return;
	machine_name_thread(replay->machine, pid, tid, time, name);
	if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
		machine_set_exec_time(replay->machine, pid, time, time);
}

static void replay_task(struct replay *replay, struct record *record, u64 time)
{
	struct machine *machine = replay->machine;
	s32 pid = (s32)cursor_u32(&record->body);
	s32 parent_pid = (s32)cursor_u32(&record->body);
	s32 tid = (s32)cursor_u32(&record->body);
	s32 parent_tid = (s32)cursor_u32(&record->body);
	const struct space *parent;

	if (record->body.overrun)
		return;
	if (record->type == PERF_RECORD_EXIT) {
		if (pid == tid)
			dsos_end_process(replay->dsos, pid);
		if (!replay->keep_exited)
			machine_end_thread(machine, tid, time);
		return;
	}
	machine_start_thread(machine, pid, tid, time, parent_tid);
	if (pid != tid || pid == parent_pid)
		return;
	parent = record->misc & MISC_FORK_EXEC ? NULL : machine_space(machine, parent_pid);
	machine_set_exec_time(machine, pid, time,
			      parent ? machine_exec_time(machine, parent_pid, time) : 0);
	if (space_depth(machine_start_process(machine, pid, time, parent)) > MAX_FORK_DEPTH)
		replay->too_deep = true;
}

static void replay_loss(struct replay *replay, struct record *record, G_GNUC_UNUSED u64 time)
{
	if (record->type == PERF_RECORD_LOST) {
		cursor_u64(&record->body); /* id */
		replay->lost_records += cursor_u64(&record->body);
	} else if (!(record->misc & MISC_LOST_SAMPLES_BPF)) {
		replay->lost_samples += cursor_u64(&record->body);
	}
}

static void replay_throttle(struct replay *replay, G_GNUC_UNUSED struct record *record,
			    G_GNUC_UNUSED u64 time)
{
	replay->losses->nr_throttles++;
}

static void replay_trace(struct replay *replay, struct record *record, G_GNUC_UNUSED u64 time)
{
	u64 flags = cursor_peek_u64(&record->body, 2 * sizeof(u64)); /* after its offset and size */

	replay->losses->nr_trace_buffers++;
	replay->losses->nr_truncated +=
		!!(flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL));
	replay->losses->nr_collided += !!(flags & PERF_AUX_FLAG_COLLISION);
}

static void replay_attachment(struct replay *replay, struct record *record, G_GNUC_UNUSED u64 time)
{
	struct attachment attachment;

	if (take_attachment(record->body, &attachment))
		mappings_add_attachment(replay->mappings, attachment);
}

static void (*const replayers[])(struct replay *replay, struct record *record, u64 time) = {
	[PERF_RECORD_MMAP] = replay_mapping,
	[PERF_RECORD_MMAP2] = replay_mapping,
	[PERF_RECORD_KSYMBOL] = replay_kernel_symbol,
	[PERF_RECORD_COMM] = replay_name,
	[PERF_RECORD_FORK] = replay_task,
	[PERF_RECORD_EXIT] = replay_task,
	[PERF_RECORD_LOST] = replay_loss,
	[PERF_RECORD_LOST_SAMPLES] = replay_loss,
	[PERF_RECORD_THROTTLE] = replay_throttle,
	[PERF_RECORD_AUX] = replay_trace,
	[RECORD_EVENT_UPDATE] = replay_attachment,
};

void sideband_gather(struct sideband *sideband, unsigned int worker, struct block block)
{
	struct gathered *gathered = &sideband->gathered[worker];
	struct record record;

	while (block_next_other(&block, &record)) {
		struct saved_record saved = { .position = record.position, .misc = record.misc };
		struct attachment attachment;

		gathered->has_trace |= record.type == RECORD_AUXTRACE_INFO;
		if (record.type >= G_N_ELEMENTS(replayers) || !replayers[record.type])
			continue;
		saved.type = (u16)record.type;
		if (record.type != RECORD_EVENT_UPDATE) {
			saved.time = record_take_origin(sideband->recording, &record).time;
		} else if (take_attachment(record.body, &attachment)) {
			saved.time = attachment.time;
			saved.is_early = kernel_image_takes(attachment.kind);
		}
		saved.size = (u16)record.body.left;
		saved.body = (const u8 *)g_string_chunk_insert_len(
			gathered->bodies, (const char *)record.body.at, saved.size);
		g_array_append_val(gathered->records, saved);
	}
}

static int compare_records(const void *a, const void *b)
{
	const struct saved_record *left = a, *right = b;

	return COMPARE(right->is_early, left->is_early) ?: COMPARE(left->time, right->time) ?: COMPARE(left->position, right->position);
}

struct machine *sideband_replay(struct sideband *sideband, struct dsos *dsos, struct losses *losses,
				GError **error)
{
	const struct recording *recording = sideband->recording;
	AUTO(machine_free) struct machine *machine = machine_new();
	AUTO(mappings_free) struct mappings *mappings = mappings_new(machine, dsos, recording);
	struct replay replay = {
		.machine = machine, .mappings = mappings, .dsos = dsos, .losses = losses
	};
	GArray *records = sideband->gathered[0].records;

	for (unsigned int i = 0; i < sideband->nr_workers; i++) {
		const struct gathered *gathered = &sideband->gathered[i];

		replay.keep_exited |= gathered->has_trace;
		if (i)
			g_array_append_vals(records, gathered->records->data,
					    gathered->records->len);
	}
	g_array_sort(records, compare_records);

	for (guint i = 0; i < records->len; i++) {
		const struct saved_record *saved = &g_array_index(records, struct saved_record, i);
		struct record record = {
			.type = saved->type,
			.misc = saved->misc,
			.body = cursor_over(saved->body, saved->size, recording->swap),
		};

		replayers[record.type](&replay, &record, saved->time);
		if (replay.too_deep) {
			fail(error, "%s has too many generations of processes; the limit is %d",
			     recording->name, MAX_FORK_DEPTH);
			return NULL;
		}
	}
	machine_index(machine, sideband->nr_workers);
	/* Newer versions of perf report the same losses in both ways. */
	losses->nr_samples = MAX(replay.lost_records, replay.lost_samples);
	return g_steal_pointer(&machine);
}
