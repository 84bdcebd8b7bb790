/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a language's runtime knows of a process, and no file does: the code that it compiled, and
 * the objects in its heap. A reader (util/record/runtime/) learns these facts while the process
 * runs, and the recording keeps them. They hold names and layouts, never the program's data.
 */
#pragma once

#include "util/base/base.h"

/* A piece of code is at most this large, and no more calls than these are inlined in each other. */
#define RUNTIME_MAX_CODE_SIZE (1 << 20)
#define RUNTIME_MAX_FRAMES 32

/* It stays in place until other code is reported there. */
struct runtime_code {
	u32 id; /* a copy that the runtime has patched keeps it */
	u64 address;
	const u8 *bytes;
	u32 size;
	const char *name, *brief; /* as in struct symbol */
};

struct runtime_frame {
	const char *function;
	const char *path; /* of its source file; empty if unknown */
	u32 line;	  /* 0 if unknown */
};

/* Where the @size bytes at @offset in some code came from. A later report knows better. */
struct runtime_source {
	u32 code, offset, size;
	const struct runtime_frame *frames; /* innermost first */
	u32 nr_frames;
};

/* Recordings hold these numbers. */
enum runtime_role {
	RUNTIME_FIELD,
	RUNTIME_STATIC,
	RUNTIME_ELEMENT,
	RUNTIME_ATOMIC,
	RUNTIME_LOCK,
	RUNTIME_READ_WRITE_LOCK,
	RUNTIME_MEETING,    /* a latch, a semaphore */
	RUNTIME_MONITOR,    /* the lock that every object has */
	RUNTIME_HEADER,	    /* what else the runtime keeps in each object or class */
	RUNTIME_HEAP,	    /* some object */
	RUNTIME_COLLECTOR,  /* the garbage collector's own data */
	RUNTIME_PROFILE,    /* counters that the compiler reads */
	RUNTIME_TYPE_CACHE, /* the outcome of a class's last type check */
	NR_RUNTIME_ROLES
};

struct runtime_member {
	const char *name;      /* in full: "Pair.a". An element's has "[]" where the index goes. */
	const char *type_name; /* may be empty */
	u32 offset, size;
	enum runtime_role role;
	bool is_library; /* the programmer cannot change its declaration */
};

struct runtime_type {
	u32 id;
	const char *language; /* the name of its struct language */
	const char *name;
	u32 size; /* without any elements */
	/* By offset. If the last is a RUNTIME_ELEMENT, more of its kind follow it. */
	const struct runtime_member *members;
	u32 nr_members;
	enum runtime_role role; /* of the bytes that no member holds; not stored */
};

/* An object that was at @address from one time to another, both included. */
struct runtime_object {
	u64 address, size;
	u64 from, to;
	u32 type;
};

/*
 * The instruction at @offset in some code touches this member, whichever object it is given. So it
 * has a name even if the object moved before it could be read. A later report knows better.
 */
struct runtime_habit {
	u32 code, offset;
	u32 type; /* 0: it has no such habit after all */
	u32 member_offset;
};

/* Memory that has a name as a whole. Objects may lie in it. A later report may end it. */
struct runtime_area {
	const char *language, *name;
	u64 address, size;
	u64 from, to;
	enum runtime_role role;
};
