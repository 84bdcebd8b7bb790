/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The reader of JVMs, on a real one whose memory lies to it. Random bytes would never pass for a
 * JVM, so the input is a list of lies: which read is damaged, where, and how. tests/fuzz/run starts
 * the JVM, stops it, and sets JVM to its pid, the address of libjvm.so, and samples of an ip and
 * registers.
 */
#include <stdlib.h>

#include "tests/fuzz/fuzz.h"
#include "util/record/recorder/proc.h"
#include "util/record/runtime/reader.h"

/* Opening takes the first reads, and half of the lies are kept for those after it. */
#define READS_OF_A_PHASE 1024

struct lie {
	u16 read, offset;
	u8 mask[4];
};

static s32 pid;
static u64 library, clock_time;
static GArray *samples;

static const u8 *lies;
static size_t nr_lies, nr_reads;

static bool read_with_lies(G_GNUC_UNUSED struct runtime_process *process, u64 address, void *buffer,
			   size_t size)
{
	if (!proc_read_memory(pid, address, buffer, size))
		return false;
	for (size_t i = 0; size && i < nr_lies; i++) {
		struct lie lie;

		memcpy(&lie, lies + i * sizeof(lie), sizeof(lie));
		for (size_t j = 0;
		     lie.read % (2 * READS_OF_A_PHASE) == nr_reads && j < sizeof(lie.mask); j++)
			((u8 *)buffer)[(lie.offset + j) % size] ^= lie.mask[j];
	}
	nr_reads++;
	return true;
}

static u64 now(G_GNUC_UNUSED struct runtime_process *process)
{
	return clock_time += MILLISECOND;
}

static void attach(G_GNUC_UNUSED struct runtime_log *log, G_GNUC_UNUSED enum attachment_kind kind,
		   G_GNUC_UNUSED u64 time, const struct bytes *data)
{
	g_assert(data->size <= MAX_ATTACHMENT_SIZE);
}

static void note(G_GNUC_UNUSED struct runtime_log *log, const char *text)
{
	g_assert(*text);
}

static void read_setting(void)
{
	char *at = getenv("JVM");

	g_assert(at);
	pid = (s32)strtol(at, &at, 10);
	library = strtoull(at, &at, 16);
	samples = g_array_new(false, false, sizeof(struct runtime_sample));
	for (struct runtime_sample sample = { .time = UINT32_MAX };
	     (sample.ip = strtoull(at, &at, 16));) {
		for (int reg = 0; reg < arch_host()->nr_registers; reg++)
			sample.registers[reg] = strtoull(at, &at, 16);
		sample.tid = (s32)samples->len % 2;
		g_array_append_val(samples, sample);
	}
	g_assert(samples->len);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	g_autoptr(GError) error = NULL;
	u32 last_id = 0;
	struct runtime_log log = { attach, note, &last_id };
	struct runtime_process process = { .read = read_with_lies, .now = now };
	void *state;

	if (!samples)
		read_setting();
	process.library = library;
	lies = data;
	nr_lies = size / sizeof(struct lie);
	nr_reads = clock_time = 0;
	state = java_reader.open(&process, &log, &error);
	g_assert(state || nr_lies);
	if (!state)
		return 0;
	nr_reads = READS_OF_A_PHASE;
	java_reader.examine(state, (struct runtime_sample *)samples->data, samples->len);
	java_reader.close(state);
	return 0;
}
