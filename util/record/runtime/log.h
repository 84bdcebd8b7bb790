/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes the facts about a process as attachments. attachments.h has their format. */
#pragma once

#include "util/perfdata/attachments.h"
#include "util/perfdata/facts.h"

struct runtime_log {
	void (*attach)(struct runtime_log *log, enum attachment_kind kind, u64 time,
		       const struct bytes *data);
	/* Tells the user what cannot be read, and why. */
	void (*note)(struct runtime_log *log, const char *text);
	u32 *last_id; /* one for the whole recording */
};

/* An id for code or a type. It is never 0. */
static inline u32 runtime_log_new_id(struct runtime_log *log)
{
	return ++*log->last_id;
}

/* @time is when @code came to be there. */
void runtime_log_code(struct runtime_log *log, u64 time, const struct runtime_code *code);
/* From @time on, nothing is known of the code in these @size bytes. */
void runtime_log_no_code(struct runtime_log *log, u64 time, u64 address, u32 size);
void runtime_log_source(struct runtime_log *log, const struct runtime_source *source);
/* Members for which an attachment has no room are left out. */
void runtime_log_type(struct runtime_log *log, const struct runtime_type *type);
void runtime_log_objects(struct runtime_log *log, const struct runtime_object *objects,
			 size_t count);
void runtime_log_habit(struct runtime_log *log, const struct runtime_habit *habit);
void runtime_log_area(struct runtime_log *log, const struct runtime_area *area);
