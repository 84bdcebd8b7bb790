/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The data of the attachments about the kernel: see attachments.h. Members are stored in order. */
#pragma once

#include "util/perfdata/attachments.h"

/* Bytes of the user's stack: enough for Go's wrappers between a program and a system call. */
#define ENTRY_STACK_SIZE 1024

/*
 * ATTACHMENT_KERNEL_ENTRY: one way from user code into the kernel, and the ticks that fell behind
 * it. The first are u64, and so are the words and the ticks, of which the data has as many as fit.
 */
struct attached_entry {
	u64 pc, stack_pointer, frame_pointer, link_register;
	/* Stored as a count and pairs of an index and a word, for those that are not 0. */
	u64 stack[ENTRY_STACK_SIZE / sizeof(u64)];
};

struct attached_tick {
	u64 time;
	u64 ip; /* in the kernel; 0 if the tick came just as a system call returned */
};

void put_entry(struct bytes *out, const struct attached_entry *entry);

/* Leaves the ticks in @data. */
bool take_entry(struct cursor *data, struct attached_entry *entry);

/* ATTACHMENT_KERNEL_SLAB: what a page of the kernel's memory held. The numbers are u64. */
struct attached_slab {
	u64 page;
	u64 first_object, stride, object_size; /* all 0 if it is in no slab */
	u64 is_merged;			       /* 1 if the cache serves several kinds of object */
	const char *cache;		       /* its name, interned */
};

void put_slab(struct bytes *out, const struct attached_slab *slab);
bool take_slab(struct cursor data, struct attached_slab *slab);

/* The struct that the slab cache of this name is for, if there is such a struct. */
const char *slab_struct_name(const char *cache);
