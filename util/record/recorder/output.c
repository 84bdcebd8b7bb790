/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/recorder/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct output {
	struct writer_options options;
	struct writer *writer;
	const struct recorder_setup *setup;
	const struct binaries *binaries;
	u64 event_id;

	char *path, *temporary; /* NULL if the file is written in place */
	struct bytes records;	/* since the last commit: they compress better together */
	struct bytes machine[FEATURE_BITS];
	bool failed;
};

const char *output_name(const struct recorder_options *options)
{
	struct stat status;

	if (options->output)
		return strcmp(options->output, "-") != 0 ? options->output : NULL;
	return !fstat(STDOUT_FILENO, &status) && S_ISFIFO(status.st_mode) ? NULL : "perf.data";
}

static bool put_feature(void *context, unsigned int number, struct bytes *out)
{
	const struct output *output = context;
	char **words = output->setup->arguments;

	switch (number) {
	case FEATURE_BUILD_ID:
		binaries_put_build_ids(output->binaries, out, false);
		return out->size && output->options.layout == WRITER_FILE;
	case FEATURE_CMDLINE:
		put_u32(out, 1 + g_strv_length(words));
		put_string(out, "perf-c2c");
		while (*words)
			put_string(out, *words++);
		return output->options.layout == WRITER_FILE || out->size < G_MAXINT16;
	case FEATURE_EVENT_DESC:
		put_event_descriptions(out, &output->options);
		return true;
	case FEATURE_COMPRESSED:
		put_compression(out, &output->options);
		return output->options.zstd_level;
	default:
		put_data(out, output->machine[number].data, output->machine[number].size);
		return out->size;
	}
}

static int open_file(struct output *output, const char *name)
{
	struct stat status;

	if (!stat(name, &status) && (!S_ISREG(status.st_mode) || !status.st_size))
		return open(name, O_WRONLY | O_CLOEXEC);
	output->path = realpath(name, NULL) ?: strdup(name);
	output->temporary = g_strconcat(output->path, ".XXXXXX", NULL);
	return g_mkstemp_full(output->temporary, O_WRONLY | O_CLOEXEC, 0600);
}

/* A recording holds addresses and perhaps stacks. An empty file may have stood there already. */
static bool keep_private(int fd)
{
	struct stat status;

	return fstat(fd, &status) || !S_ISREG(status.st_mode) || !(status.st_mode & 077) ||
	       !fchmod(fd, 0600);
}

static bool open_output(struct output *output, GError **error)
{
	const char *name = output_name(output->setup->options);
	struct writer_options *options = &output->options;

	options->name = name ?: "standard output";
	options->fd = name ? open_file(output, name) : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (options->fd < 0)
		return fail(error, "cannot write %s: %s; -o names another file", options->name,
			    g_strerror(errno));
	if (!keep_private(options->fd))
		return fail(error, "cannot keep others from reading %s: %s; -o names another file",
			    options->name, g_strerror(errno));
	if (isatty(options->fd))
		return fail_usage(error, "%s is a terminal; -o names a file", options->name);
	options->layout = name && lseek(options->fd, 0, SEEK_CUR) >= 0 ? WRITER_FILE : WRITER_PIPE;
	output->writer = writer_new(options, error);
	return output->writer;
}

struct output *output_new(const struct recorder_setup *setup, const struct events *events,
			  const struct binaries *binaries, GError **error)
{
	struct output *output = g_new0(struct output, 1);
	NATIVE_BYTES(build_ids);

	output->setup = setup;
	output->binaries = binaries;
	output->event_id = events_first_id(events);
	output->options = (struct writer_options){
		.zstd_level = (int)setup->options->zstd_level,
		.zstd_checked = true,
		.events = (const struct written_event *)events->written->data,
		.nr_events = events->written->len,
		.put_feature = put_feature,
		.context = output,
	};
	for (unsigned int number = 0; number < FEATURE_BITS; number++) {
		if (!put_machine_feature(&output->machine[number], number))
			output->machine[number].size = 0;
	}
	if (!open_output(output, error)) {
		output_free(output);
		return NULL;
	}
	if (output->options.layout == WRITER_PIPE) {
		binaries_put_build_ids(binaries, &build_ids, true);
		writer_add_plain(output->writer, build_ids.data, build_ids.size);
	}
	return output;
}

void output_free(struct output *output)
{
	if (output->options.fd >= 0) {
		if (output->temporary)
			unlink(output->temporary);
		close(output->options.fd);
	}
	for (unsigned int number = 0; number < FEATURE_BITS; number++)
		bytes_clear(&output->machine[number]);
	g_clear_pointer(&output->writer, writer_free);
	bytes_clear(&output->records);
	g_free(output->temporary);
	free(output->path);
	g_free(output);
}

bool output_begin(struct output *output, GError **error)
{
	g_autofree char *old = NULL;

	output_end_round(output); /* to perf, a file without records is one that was cut short */
	if (!output_commit(output, error))
		return false;
	if (!output->temporary)
		return true;
	old = g_strconcat(output->path, ".old", NULL);
	if (rename(output->path, old) && errno != ENOENT)
		return fail(error, "cannot rename %s to %s: %s; -o names another file",
			    output->options.name, old, g_strerror(errno));
	if (rename(output->temporary, output->path))
		return fail(error, "cannot write %s: %s", output->options.name, g_strerror(errno));
	g_clear_pointer(&output->temporary, g_free);
	return true;
}

void output_add(struct output *output, const void *records, size_t size)
{
	put_data(&output->records, records, size);
}

void output_add_record(struct output *output, u32 type, u16 misc, const struct bytes *body, s32 pid,
		       s32 tid, u64 time)
{
	struct record_trailer trailer = { COMMON_SAMPLE_TYPE, output->event_id, time, pid, tid, 0 };
	size_t start = begin_record(&output->records, type, misc);

	put_data(&output->records, body->data, body->size);
	put_trailer(&output->records, &trailer);
	if (!end_record(&output->records, start))
		output->records.size = start;
}

size_t output_pending(const struct output *output)
{
	return output->records.size;
}

u64 output_written(const struct output *output)
{
	return writer_written(output->writer);
}

static void hand_over(struct output *output)
{
	writer_add(output->writer, output->records.data, output->records.size);
	output->records.size = 0;
}

void output_end_round(struct output *output)
{
	hand_over(output);
	writer_end_round(output->writer);
}

bool output_commit(struct output *output, GError **error)
{
	if (output->failed)
		return false;
	hand_over(output);
	output->failed = !writer_commit(output->writer, error);
	return !output->failed;
}
