/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/waits/probes.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "util/arch/arch.h"
#include "util/record/ring.h"
#include "util/record/waits/unwind.h"

#define MAX_PROBES 8
#define RING_SIZE (16 << 10)
/* In nanoseconds. While the thread stays in the kernel, the timer comes again this often. */
#define DELAY 100000
/* An open probe adds to each of its thread's context switches. */
#define MAX_UNUSED_ROUNDS 50

struct probe {
	s32 tid; /* 0 if it is closed */
	struct ring ring;
	bool is_armed;
	u64 last_round;
};

struct probes {
	struct probe all[MAX_PROBES];
	u64 round;
	bool has_replaced; /* in this round: opening one takes as long as ten looks */
	struct bytes sample;
};

static void close_probe(struct probe *probe)
{
	if (probe && probe->tid) {
		ring_close(&probe->ring);
		*probe = (struct probe){ 0 };
	}
}

static bool open_probe(struct probe *probe, s32 tid)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = DELAY,
		.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = arch_host()->sampled_registers,
		.sample_stack_user = STACK_COPY_SIZE,
		.exclude_kernel = true,
		.exclude_hv = true,
	};

	if (!ring_open(&probe->ring, &attr, tid, -1, RING_SIZE))
		return false;
	probe->tid = tid;
	return true;
}

struct probes *probes_new(void)
{
	return g_new0(struct probes, 1);
}

void probes_free(struct probes *probes)
{
	for (size_t i = 0; i < MAX_PROBES; i++)
		close_probe(&probes->all[i]);
	bytes_clear(&probes->sample);
	g_free(probes);
}

static struct probe *find_probe(struct probes *probes, s32 tid)
{
	for (size_t i = 0; i < MAX_PROBES; i++) {
		if (probes->all[i].tid == tid)
			return &probes->all[i];
	}
	return NULL;
}

static struct probe *make_room(struct probes *probes)
{
	struct probe *oldest = find_probe(probes, 0);

	if (oldest || probes->has_replaced)
		return oldest;
	oldest = probes->all;
	for (size_t i = 1; i < MAX_PROBES; i++) {
		if (probes->all[i].last_round < oldest->last_round)
			oldest = &probes->all[i];
	}
	probes->has_replaced = true;
	close_probe(oldest);
	return oldest;
}

enum probe_arming probes_arm(struct probes *probes, s32 tid)
{
	struct probe *probe = find_probe(probes, tid) ?: make_room(probes);
	struct cfi_frame stale;

	if (!probe || (!probe->tid && !open_probe(probe, tid)))
		return PROBE_REFUSED;
	if (probe->is_armed && probe->last_round == probes->round)
		return PROBE_WAS_ARMED;
	if (probe->is_armed)
		probes_take(probes, tid, &stale);
	probe->last_round = probes->round;
	probe->is_armed = probe->is_armed || !ioctl(probe->ring.fd, PERF_EVENT_IOC_REFRESH, 1);
	return probe->is_armed ? PROBE_ARMED : PROBE_REFUSED;
}

static bool read_frame(struct cursor sample, struct cfi_frame *frame)
{
	const struct arch *arch = arch_host();
	u64 values[64] = { 0 };

	*frame = (struct cfi_frame){ 0 };
	if (cursor_u64(&sample) != PERF_SAMPLE_REGS_ABI_64)
		return false;
	for (u64 left = arch->sampled_registers; left; left &= left - 1)
		values[__builtin_ctzll(left)] = cursor_u64(&sample);
	/* DWARF numbers the program counter next, and the rules of a PLT read it. */
	for (unsigned int i = 0; i < MIN(arch->nr_registers + 1U, MAX_REGISTERS); i++)
		cfi_set(frame, i, values[arch->sampled_as[i]]);
	frame->pc = values[arch_sampled_pc(arch)];
	frame->stack_address = frame->registers[arch->stack_pointer];
	frame->stack = cursor_slice(&sample, cursor_u64(&sample), 1);
	frame->stack.left = MIN(frame->stack.left, cursor_peek_u64(&sample, 0));
	return !sample.overrun;
}

bool probes_take(struct probes *probes, s32 tid, struct cfi_frame *frame)
{
	struct probe *probe = find_probe(probes, tid);
	struct bytes *records = &probes->sample;

	records->size = 0;
	if (probe)
		ring_drain(&probe->ring, records);
	for (size_t at = 0; probe && at < records->size; at += record_size_at(records, at)) {
		const struct perf_event_header *header = (void *)(records->data + at);

		if (header->type != PERF_RECORD_SAMPLE)
			continue;
		probe->is_armed = false;
		return read_frame(cursor_over(header + 1, header->size - sizeof(*header), false),
				  frame);
	}
	return false;
}

void probes_end_round(struct probes *probes)
{
	probes->round++;
	probes->has_replaced = false;
	for (size_t i = 0; i < MAX_PROBES; i++) {
		if (probes->round - probes->all[i].last_round > MAX_UNUSED_ROUNDS)
			close_probe(&probes->all[i]);
	}
}

void probes_forget(struct probes *probes, s32 tid)
{
	close_probe(find_probe(probes, tid));
}
