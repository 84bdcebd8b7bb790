/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The named parts of call chains. Nothing here is thread-safe. */
#pragma once

#include "util/program/callchain/hop.h"
#include "util/program/callchain/options.h"
#include "util/program/code.h"

/* One function in a chain. An address in inlined code gives several. */
struct frame {
	const struct code *code;
	const char *function; /* escaped; NULL without a symbol */
	const char *source;   /* "file.c:12"; NULL unless the key is the address or the source */
	const char *label;    /* as perf prints it: "push list.h:7 (inlined)", or the address */
	const struct symbol *symbol; /* the code's, which lies elsewhere in memory */
	bool inlined;
	guint object_rank; /* orders frames of different objects; 0 without one */
	guint hash;	   /* equal for frames that count as one */
};

/* 0 if the two count as one under @key; else their order. */
int frame_compare(const struct frame *a, const struct frame *b, enum callchain_key key);

static inline bool frames_are_one(const struct frame *a, const struct frame *b,
				  enum callchain_key key)
{
	return a->hash == b->hash && ((key == CALLCHAIN_BY_FUNCTION && a->symbol &&
				       a->symbol == b->symbol && a->function == b->function) ||
				      !frame_compare(a, b, key));
}

/* The frames of one address, in the options' order. */
struct named_hop {
	size_t nr_frames;
	struct frame frames[];
};

/* Names each hop once. @options must outlive it. */
struct frames *frames_new(struct session *session, const struct callchain_options *options);
void frames_free(struct frames *frames);

/* @pid had @hop's map at @time. The result lasts as long as @frames. */
const struct named_hop *frames_name(struct frames *frames, const struct hop *hop, s32 pid,
				    u64 time);
