/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/cost/stopwatch.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "util/perfdata/cursor.h"

/* A lap takes up to 600 bytes. */
#define RING_SIZE (64 << 10)

bool stopwatch_start(struct ring *stopwatch, s32 tid, u32 most_laps)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = LAP_TIME,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME | PERF_SAMPLE_READ |
			       PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = arch_host()->sampled_registers,
		.sample_stack_user = STACK_VALUES * sizeof(u32),
		.exclude_kernel = true,
		.exclude_hv = true,
	};

	if (!ring_open(stopwatch, &attr, tid, -1, RING_SIZE))
		return false;
	ioctl(stopwatch->fd, PERF_EVENT_IOC_REFRESH, most_laps);
	return true;
}

u64 stopwatch_read(const struct ring *stopwatch)
{
	u64 cpu_time;

	return read(stopwatch->fd, &cpu_time, sizeof(cpu_time)) == sizeof(cpu_time) ? cpu_time : 0;
}

static void add_lap(GArray *laps, struct cursor body)
{
	const struct arch *arch = arch_host();
	struct cursor registers;
	struct lap lap = { 0 };

	lap.ip = cursor_u64(&body);
	lap.time = cursor_u64(&body);
	lap.cpu_time = cursor_u64(&body);
	if (cursor_u64(&body) != PERF_SAMPLE_REGS_ABI_64)
		return;
	registers = cursor_slice(&body, count_bits(arch->sampled_registers), sizeof(u64));
	for (unsigned int reg = 0; reg < arch->nr_registers; reg++) {
		u64 earlier = arch->sampled_registers & (BIT(arch->sampled_as[reg]) - 1);
		u64 value = cursor_peek_u64(&registers, count_bits(earlier) * sizeof(u64));

		lap.values[reg] = (u32)value;
		if (reg == arch->stack_pointer)
			lap.stack_pointer = value;
	}
	cursor_u64(&body); /* the size of the stack's copy */
	for (size_t i = 0; i < STACK_VALUES; i++)
		lap.values[MAX_REGISTERS + i] = cursor_u32(&body);
	g_array_append_val(laps, lap);
}

GArray *stopwatch_stop(struct ring *stopwatch)
{
	GArray *laps = g_array_new(false, false, sizeof(struct lap));
	NATIVE_BYTES(records);

	ioctl(stopwatch->fd, PERF_EVENT_IOC_DISABLE, 0);
	ring_drain(stopwatch, &records);
	ring_close(stopwatch);
	for (size_t at = 0; at < records.size; at += record_size_at(&records, at)) {
		const struct perf_event_header *header = (const void *)(records.data + at);

		if (header->type == PERF_RECORD_SAMPLE)
			add_lap(laps,
				cursor_over(header + 1, header->size - sizeof(*header), false));
	}
	return laps;
}
