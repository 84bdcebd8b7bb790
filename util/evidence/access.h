/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A sampled memory access: the one model that hardware samples, Arm SPE and timer samples feed. */
#pragma once

#include "util/program/session.h"

/* What an access counts as. One access adds 1 to several of these, by perf's rules. */
enum counter {
	COUNT_RECORDS,
	COUNT_LOCKED,
	COUNT_BLOCKED_DATA,
	COUNT_BLOCKED_ADDRESS,
	COUNT_UNPARSED, /* neither a load nor a store */
	COUNT_NO_MAP,	/* its code or its data is in no known map */

	COUNT_LOADS,
	COUNT_LOAD_NO_ADDRESS,
	COUNT_LOAD_UNCACHED,
	COUNT_LOAD_IO,
	COUNT_LOAD_MISS,
	COUNT_FILL_BUFFER_HIT,
	COUNT_L1_HIT,
	COUNT_L2_HIT,
	COUNT_LLC_HIT,
	COUNT_LOCAL_HITM,
	COUNT_REMOTE_HITM,
	COUNT_REMOTE_HIT,
	COUNT_LOCAL_PEER,
	COUNT_REMOTE_PEER,
	COUNT_LOCAL_DRAM,
	COUNT_REMOTE_DRAM,	    /* perf's quirk: a hit in a remote cache counts here too */
	COUNT_REMOTE_CACHE_AS_DRAM, /* those remote cache hits */
	COUNT_LOCAL_DRAM_SHARED,    /* the other loads from DRAM found their line exclusive */
	COUNT_REMOTE_DRAM_SHARED,

	COUNT_STORES,
	COUNT_STORE_NO_ADDRESS,
	COUNT_STORE_UNCACHED,
	COUNT_STORE_L1_HIT,
	COUNT_STORE_L1_MISS,
	COUNT_STORE_NO_LEVEL,

	COUNT_CONFLICTS, /* inferred: another thread was on the line at the same time */
	NR_COUNTERS
};

#define COUNTS_AS(counter) (UINT32_C(1) << (counter))
#define ANY_HITM (COUNTS_AS(COUNT_LOCAL_HITM) | COUNTS_AS(COUNT_REMOTE_HITM))
#define ANY_PEER (COUNTS_AS(COUNT_LOCAL_PEER) | COUNTS_AS(COUNT_REMOTE_PEER))
#define ANY_CONTENTION (ANY_HITM | ANY_PEER | COUNTS_AS(COUNT_CONFLICTS))

#define ACCESS_NO_CPU UINT16_MAX

struct access {
	u64 time;
	u64 ip; /* for timer evidence, of the instruction that is blamed */
	u64 address;
	u64 physical;		   /* 0 if unknown */
	const struct stack *stack; /* its call chain, or NULL */
	s32 pid, tid;
	/* COUNTS_AS() bits. With timer evidence a read-modify-write is a load and a store. */
	u32 counters;
	/* Latency in cycles. With timer evidence 1 if it was blamed, 0 if it was only nearby. */
	u32 weight;
	u16 cpu;	   /* ACCESS_NO_CPU if unknown or impossible */
	u16 size;	   /* bytes; 0 if the sample does not say */
	u8 mode;	   /* PERF_RECORD_MISC_KERNEL, _USER, ... */
	bool is_trap : 1;  /* a watchpoint caught it: it shows who uses a line, but not how much */
	bool is_timed : 1; /* of the accesses of a timer sample, the one that its time is laid to */
	bool is_alone : 1; /* it was made while `record --cost` let the thread run alone */
};

static inline bool is_contended(const struct access *access)
{
	return access->counters & ANY_CONTENTION;
}

/* The cycles that it waited for a line which another core had. */
static inline u32 access_latency(const struct access *access)
{
	return access->counters & (ANY_HITM | ANY_PEER) ? access->weight : 0;
}

/* The time that it stands for, in the unit of coverage.time_unit: a timer's tick, or cycles. */
static inline u32 access_cost(const struct access *access)
{
	return access->is_timed + access_latency(access);
}

/* Ahead of a loop over @count accesses. After the first few, the CPU sees what is coming. */
static inline void accesses_prefetch(const struct access *accesses, size_t count)
{
	for (size_t i = 0; i < MIN(count, 8); i++)
		prefetch(&accesses[i]);
}

#define ACCESS_BATCH 256

/* The batches of one run come in order, on one worker, and runs are numbered in file order. */
struct access_batch {
	unsigned int worker;
	u32 run;
	size_t count;
	const struct sample *samples; /* one for each access, or NULL if they have no call chains */
	u64 load_period;	      /* the periods of the samples of loads together */
	struct access accesses[ACCESS_BATCH];
};

/* Called on several threads. It may change the accesses. */
typedef void access_visitor(void *context, struct access_batch *batch);

static inline void access_batch_start(struct access_batch *batch, unsigned int worker, u32 run)
{
	/* Their padding too: accesses that are alike should have the same bytes. */
	memset(batch, 0, sizeof(*batch));
	batch->worker = worker;
	batch->run = run;
}

/* Shows @batch to @visit, and empties it. */
static inline void access_batch_flush(struct access_batch *batch, access_visitor *visit,
				      void *context)
{
	if (batch->count)
		visit(context, batch);
	batch->count = batch->load_period = 0;
}

/* Room for one more access in @batch, which is flushed first if it is full. */
static inline struct access *access_batch_add(struct access_batch *batch, access_visitor *visit,
					      void *context)
{
	if (batch->count == ACCESS_BATCH)
		access_batch_flush(batch, visit, context);
	return &batch->accesses[batch->count++];
}

/* The instruction that made @access: see session_code(). */
static inline const struct code *access_code(struct session *session, const struct access *access)
{
	return session_code(session, access->mode, access->pid, access->time, access->ip);
}

/* @cpu as struct access holds it. */
static inline u16 access_cpu(const struct topology *topology, u32 cpu)
{
	return cpu < topology->nr_cpus ? (u16)cpu : ACCESS_NO_CPU;
}
