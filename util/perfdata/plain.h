/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The short way to the samples that `perf c2c record` writes without call chains: each field has a
 * fixed place, so nothing needs checking but a record's size. block_next_sample() reads all others.
 */
#pragma once

#include "util/perfdata/sample.h"

/* A field that samples may lack: then its mask is 0, and it has its value from `otherwise`. */
struct plain_field {
	u32 offset;
	u64 mask, otherwise;
};

/* In bytes from the start of the record. */
struct plain_layout {
	u32 size; /* 0 if the recording has no plain samples */
	u32 ip, thread, time, addr, cpu, data_source;
	struct plain_field period, weight, physical;
};

/* Once the events are known. Marks those whose samples are plain. */
void plain_layout_find(struct recording *recording);

const struct plain_layout *plain_layout_of(const struct recording *recording);

/*
 * Takes plain samples off @block until another record comes, or @room of them have one of the
 * @source_bits in their data source (with 0, any). Lists those in @records; returns their number.
 */
size_t block_take_plain(struct block *block, u64 source_bits, const u8 **records, size_t room);

static inline u64 plain_u64(const u8 *record, u32 offset)
{
	u64 value;

	memcpy(&value, record + offset, sizeof(value));
	return value;
}

static inline u32 plain_u32(const u8 *record, u32 offset)
{
	u32 value;

	memcpy(&value, record + offset, sizeof(value));
	return value;
}

static inline u64 plain_optional(const u8 *record, struct plain_field field)
{
	return (plain_u64(record, field.offset) & field.mask) | field.otherwise;
}

/* It has no `event`. */
static ALWAYS_INLINE struct sample plain_sample(const struct plain_layout *layout, const u8 *record)
{
	struct perf_event_header header;

	memcpy(&header, record, sizeof(header));
	return (struct sample){
		.ip = plain_u64(record, layout->ip),
		.time = plain_u64(record, layout->time),
		.addr = plain_u64(record, layout->addr),
		.period = plain_optional(record, layout->period),
		.weight = plain_optional(record, layout->weight),
		.data_source = plain_u64(record, layout->data_source),
		.physical = plain_optional(record, layout->physical),
		.pid = (s32)plain_u32(record, layout->thread),
		.tid = (s32)plain_u32(record, layout->thread + sizeof(u32)),
		.cpu = plain_u32(record, layout->cpu),
		.mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK,
	};
}
