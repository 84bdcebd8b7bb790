/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A perf.data file, pipe or directory: its events, and what it says of the machine. */
#pragma once

#include "util/base/notes.h"
#include "util/perfdata/event.h"

struct numa_node {
	u32 id;
	char *cpus; /* a list such as "0-3,8" */
};

/* Physical addresses from @start up to @end are on @node. */
struct memory_range {
	u64 start, end;
	u32 node;
};

struct recorded_build_id {
	char *path; /* not escaped */
	struct build_id id;
	u8 mode; /* PERF_RECORD_MISC_KERNEL, _USER, ... */
};

/* Strings are escaped, and NULL where the recording does not say. Arrays are never NULL. */
struct recorded_machine {
	char *hostname, *os_release, *arch, *cpuid, *cpu_name;
	u32 nr_cpus;	       /* possible CPUs; 0 if unknown */
	u32 line_size;	       /* 0 if unknown */
	u32 max_branches;      /* depth of the branch stack; 0 if unknown */
	GArray *numa_nodes;    /* struct numa_node */
	GArray *memory_ranges; /* struct memory_range */
	GArray *build_ids;     /* struct recorded_build_id */
};

struct recording {
	char *name; /* for messages: the path, or "standard input" */
	bool swap;  /* it has the other byte order */
	bool big_endian;
	s64 written; /* when its file last was, in nanoseconds since 1970; 0 for a pipe */

	struct event **events;
	unsigned int nr_events;
	u64 sample_types; /* of all events together */

	struct recorded_machine machine;
	GBytes *tracing_data; /* tracepoint formats, or NULL */

	struct notes *notes;
	struct recording_private *priv; /* see private.h */
};

/*
 * Opens @path ("-" is standard input) and reads all but the records. Unless @force, a file that
 * belongs to neither the user nor root is refused. Damage that it can pass over goes to @notes.
 */
struct recording *recording_open(const char *path, bool force, struct notes *notes, GError **error);
void recording_close(struct recording *recording);
DEFINE_AUTO(struct recording, recording_close)

/*
 * Call it after what is likely the last scan. The temporary file of unpacked records takes long to
 * delete, and another thread then does that meanwhile. Any later scan unpacks again.
 */
void recording_drop_unpacked(struct recording *recording);

/* The event that a sample id belongs to, or NULL. */
const struct event *recording_find_event(const struct recording *recording, u64 id);

/* EM_X86_64, EM_AARCH64, ...; EM_NONE for an architecture that we do not know. */
unsigned int recording_elf_machine(const struct recording *recording);
