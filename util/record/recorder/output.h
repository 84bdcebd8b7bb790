/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the recording goes: a file that replaces the last one only once it has begun, or a pipe. */
#pragma once

#include "util/record/recorder/binaries.h"
#include "util/record/recorder/events.h"
#include "util/record/recorder/recorder.h"

struct output;

/* The file's name; NULL for standard output, which as in perf is also used if it is a pipe. */
const char *output_name(const struct recorder_options *options);

/* Once all @events are open. The arguments must outlive it. */
struct output *output_new(const struct recorder_setup *setup, const struct events *events,
			  const struct binaries *binaries, GError **error);
void output_free(struct output *output);

/* Gives the file its name, after renaming an earlier one to NAME.old. */
bool output_begin(struct output *output, GError **error);

void output_add(struct output *output, const void *records, size_t size);

/* Adds a record in the kernel's manner, with a trailer. */
void output_add_record(struct output *output, u32 type, u16 misc, const struct bytes *body, s32 pid,
		       s32 tid, u64 time);

/* The bytes that wait to be written, and those that were. */
size_t output_pending(const struct output *output);
u64 output_written(const struct output *output);

/*
 * Lets perf sort what it has: nothing that is added later is older than the previous round's end.
 */
void output_end_round(struct output *output);

/* Leaves a complete file. After one failure it writes no more. */
bool output_commit(struct output *output, GError **error);

/* Puts the content of the feature @number. False if it is not about the machine, or unknown. */
bool put_machine_feature(struct bytes *out, unsigned int number);
