/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writes the perf.data container. After each commit a file is complete, with its sizes and its
 * features, so whatever ends the writer, or fills the disk, loses only what came since.
 */
#pragma once

#include "util/perfdata/bytes.h"
#include "util/perfdata/format.h"

enum writer_layout {
	WRITER_FILE,
	WRITER_PIPE,
	WRITER_RECORDS, /* no header: one of the data.N files of a directory */
};

struct written_event {
	const char *name;
	struct bytes attr; /* a perf_event_attr; of one size in all events */
	struct bytes ids;  /* u64 */
};

/* What it points to must outlive the writer. */
struct writer_options {
	int fd; /* the caller closes it */
	const char *name;
	enum writer_layout layout;
	bool big_endian;
	int zstd_level;	  /* 0: records are not compressed */
	bool zstd_padded; /* in COMPRESSED2 records, which perf reads since 6.16 */
	/*
	 * Each is a whole frame with a checksum, and not a piece of one stream as perf writes it.
	 */
	bool zstd_checked;

	const struct written_event *events;
	unsigned int nr_events;

	/*
	 * Puts the content of a header feature; false if the recording lacks it. A pipe asks once,
	 * in writer_new(), and a file at each commit.
	 */
	bool (*put_feature)(void *context, unsigned int number, struct bytes *out);
	void *context;
};

/* Writes nothing yet. NULL if a pipe's records cannot hold the events or features. */
struct writer *writer_new(const struct writer_options *options, GError **error);
void writer_free(struct writer *writer);

/* Adds whole records, and compresses them if the options say so. */
void writer_add(struct writer *writer, const void *records, size_t size);
/* Adds whole records as they are: for those that a reader needs before it can decompress. */
void writer_add_plain(struct writer *writer, const void *records, size_t size);
/* Adds a FINISHED_ROUND: no later record is older than any before the previous one. */
void writer_end_round(struct writer *writer);

/* The bytes that the next commit will write, and those of the records written so far. */
size_t writer_pending(const struct writer *writer);
u64 writer_written(const struct writer *writer);

/* Writes what was added. After a failure the file is as the last commit left it. */
bool writer_commit(struct writer *writer, GError **error);

/* The contents of FEATURE_EVENT_DESC and FEATURE_COMPRESSED. */
void put_event_descriptions(struct bytes *out, const struct writer_options *options);
void put_compression(struct bytes *out, const struct writer_options *options);
