/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What our own recorder stores beside the kernel's records. Each attachment is an EVENT_UPDATE of
 * the first event, of a type that perf does not know and passes over in silence.
 * Documentation/recordings.md has the format. A kind keeps its number and its fields for ever;
 * fields may be added at its end, unless it ends in bytes.
 */
#pragma once

#include "util/arch/skid.h"
#include "util/perfdata/bytes.h"
#include "util/perfdata/cursor.h"
#include "util/perfdata/format.h"

enum attachment_kind {
	/* u64 user, system: nanoseconds of all recorded tasks since the recording began. */
	ATTACHMENT_CPU_TIME = 1,
	/* struct attached_code: generated code that process @pid had from @time on. */
	ATTACHMENT_CODE = 2,
	/* u64 address: the thread pointer  of @tid from @time on. */
	ATTACHMENT_THREAD_POINTER = 3,
	/* struct attached_file_code: a block of a file that could not be kept as a file. */
	ATTACHMENT_FILE_CODE = 4,
	/* struct attached_burst: from @time on, threads trapped, so their samples are of no use. */
	ATTACHMENT_BURST = 5,
	/* Text: something that the recorder could not do, for whoever reads the recording. */
	ATTACHMENT_NOTE = 6,
	/* u64 end: from @time to then, only @tid ran freely; with -1, all ran on one CPU. */
	ATTACHMENT_ALONE = 7,
	/* struct attached_progress: of a thread with and without the others. */
	ATTACHMENT_PROGRESS = 8,
	/* u64 address, size, caller: a block of the heap of @pid from @time on; size 0 ends one. */
	ATTACHMENT_ALLOCATION = 9,
	/* These are the structs of facts.h about process @pid, with their members in order. */
	ATTACHMENT_RUNTIME_SOURCE = 10,
	ATTACHMENT_RUNTIME_TYPE = 11,	 /* with no count before the members */
	ATTACHMENT_RUNTIME_OBJECTS = 12, /* any number */
	ATTACHMENT_RUNTIME_HABIT = 13,
	ATTACHMENT_RUNTIME_AREA = 14,
	/*
	 * These two are in looks.h: what threads were doing at @time, and a stack of process @pid.
	 */
	ATTACHMENT_LOOKS = 15,
	ATTACHMENT_STACK = 16,
	/* struct attached_calibration: where this machine's timer lands after a stalled access. */
	ATTACHMENT_CALIBRATION = 19,
	/* struct attached_entry of kernel-facts.h, and its ticks. */
	ATTACHMENT_KERNEL_ENTRY = 24,
	/* Text: why contention in the kernel cannot be seen, and what would help. */
	ATTACHMENT_KERNEL_LIMIT = 25,
	/* Any number of: u64 address, u32 size, u16 1 for data + 2 for per-CPU, module, name. */
	ATTACHMENT_KERNEL_SYMBOLS = 26,
	/* u64 address, and the bytes of the function there. None take the earlier ones back. */
	ATTACHMENT_KERNEL_CODE = 27,
	/* The name of a module, or KERNEL_NAME, and the next bytes of its BTF. */
	ATTACHMENT_KERNEL_TYPES = 28,
	/* For each next CPU, the u64 that is added to the addresses of per-CPU variables. */
	ATTACHMENT_KERNEL_CPUS = 29,
	/* struct attached_slab of kernel-facts.h, as it was found at @time. */
	ATTACHMENT_KERNEL_SLAB = 30,
	NR_ATTACHMENT_KINDS = 32
};

/* The most data that one record has room for, in round figures. */
#define MAX_ATTACHMENT_SIZE 65000

struct attachment {
	u32 kind;
	s32 pid, tid; /* -1 if it is about none */
	u64 time;     /* on the samples' clock */
	struct cursor data;
};

/* Puts the record. @event_id is any id of the recording's first event. */
void put_attachment(struct bytes *out, u64 event_id, const struct attachment *attachment);

/* Reads the body of an EVENT_UPDATE. False if it is no attachment of a kind that we could know. */
bool take_attachment(struct cursor body, struct attachment *attachment);

/* A u16 length and the text, which is cut at MAX_ATTACHED_NAME. Free what is taken. */
#define MAX_ATTACHED_NAME 1000
void put_name(struct bytes *out, const char *name);
char *take_name(struct cursor *data);
const char *take_interned_name(struct cursor *data); /* escaped */

/*
 * In this order. Bytes that do not fit follow in more attachments with the same id. So does a copy
 * that has been patched, which starts where the first did.
 */
struct attached_code {
	u32 id;
	u32 size;
	u64 address;
	char *name, *brief; /* of the function that it is, as in struct symbol; or empty */
	u64 start;	    /* of these bytes, which may reach past it on both sides */
	struct cursor bytes;
};

void put_code(struct bytes *out, const struct attached_code *code);
/* Free its names, whatever it returns. */
bool take_code(struct cursor *data, struct attached_code *code);

/* In this order, after the file's path as a name. The id has a u16 size before its bytes. */
struct attached_file_code {
	struct build_id build_id;
	u64 inode;
	u64 block, start; /* offsets in the file: of the block, and of these bytes around it */
	struct cursor bytes;
};

void put_file_code(struct bytes *out, const struct attached_file_code *code, const char *path);
/* Free @path, whatever it returns. */
bool take_file_code(struct cursor *data, struct attached_file_code *code, char **path);

/* All are u64: the timer's samples in the loop of arch_stall(), where two threads contended. */
struct attached_calibration {
	u64 is_together; /* 1 if only those count that were taken while both threads ran */
	u64 nr_samples;
	u64 nr_after_branch;
	u64 nr_landed[NR_STALL_KINDS][NR_MEASURED_SKIDS];
};

void put_calibration(struct bytes *out, const struct attached_calibration *calibration);
/* False if it is cut short, or its counts do not add up. */
bool take_calibration(struct cursor data, struct attached_calibration *calibration);

/* All are u64. The first three are the least that a recording has. */
struct attached_burst {
	u64 end;
	u64 line, words; /* watchpoints covered those 8-byte words; 0 for a failed hold of --cost */
	u64 length;	 /* of the time in which they caught every access of their threads */
	u64 is_partial;	 /* 1 if other threads may have used the line meanwhile */
};

void put_burst(struct bytes *out, const struct attached_burst *burst);
struct attached_burst take_burst(const struct attachment *attachment);

/* All are u64. A speed-up is how many times as fast it ran alone, in millionths. */
struct attached_progress {
	u64 time;		/* the CPU time that it stands for, in nanoseconds */
	u64 speedup, low, high; /* 0 if nothing showed its progress */
	u64 spins;		/* 1 if alone it stood still, waiting for another thread */
	/*
	 * 1 if it is a single trial: its bounds leave chance out, and its time the kernel's in.
	 * Else it sums up some windows on one CPU.
	 */
	u64 is_one_trial;
};

#define SPEEDUP_UNIT 1e6
