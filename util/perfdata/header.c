/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The header of a recording, and in file mode the sections that it points to. */
#include "util/perfdata/private.h"

#define MAGIC_SIZE 8
#define PIPE_HEADER_SIZE 16
#define OLD_HEADER_SIZE 72 /* before there were features */
#define HEADER_SIZE 104
#define SECTION_SIZE 16
#define FEATURE_WORDS (FEATURE_BITS / 64)

struct section {
	u64 offset, size;
};

static struct part *header_part(const struct recording *recording)
{
	return &g_array_index(recording->priv->parts, struct part, 0);
}

static struct section take_section(struct cursor *cursor)
{
	struct section section;

	section.offset = cursor_u64(cursor);
	section.size = cursor_u64(cursor);
	return section;
}

static bool is_in_file(const struct recording *recording, struct section section)
{
	u64 size = header_part(recording)->size;

	return section.offset <= size && section.size <= size - section.offset;
}

/* Reads @section into *@buffer, which the caller frees, and points @cursor at it. */
static bool read_section(const struct recording *recording, struct section section,
			 const char *what, u8 **buffer, struct cursor *cursor, GError **error)
{
	*cursor = (struct cursor){ 0 };
	if (!is_in_file(recording, section))
		return fail(error, "%s is cut short or damaged: %s lie outside the file",
			    recording->name, what);
	if (section.size > MAX_SECTION_SIZE)
		return fail(error, "%s: %s take %" PRIu64 " MB; the limit is %d", recording->name,
			    what, section.size >> 20, MAX_SECTION_SIZE >> 20);
	*buffer = g_malloc(section.size + 1);
	*cursor = cursor_over(*buffer, section.size, recording->swap);
	return input_read(recording, header_part(recording)->fd, section.offset, *buffer,
			  section.size, error);
}

static bool read_event(struct recording *recording, struct cursor entry, GError **error)
{
	struct cursor attr = cursor_slice(&entry, 1, entry.left - SECTION_SIZE);
	struct event *event = event_add(recording, &attr, error);
	g_autofree u8 *buffer = NULL;
	struct cursor ids;

	return event &&
	       read_section(recording, take_section(&entry), "an event's ids", &buffer, &ids,
			    error) &&
	       event_add_ids(recording, event, ids, error);
}

static bool read_events(struct recording *recording, struct section section, u64 entry_size,
			GError **error)
{
	g_autofree u8 *buffer = NULL;
	struct cursor entries;

	if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE || section.size % entry_size)
		return fail(error,
			    "%s is damaged: its header gives events a size of %" PRIu64 " bytes",
			    recording->name, entry_size);
	if (!read_section(recording, section, "its events", &buffer, &entries, error))
		return false;
	while (entries.left) {
		if (!read_event(recording, cursor_slice(&entries, 1, entry_size), error))
			return false;
	}
	return true;
}

/*
 * The bits are an array of the recorder's `long`, whose width the file does not give. It shows on a
 * big-endian machine alone, and there the host name, which perf always records, tells it.
 */
static void take_feature_bits(const struct recording *recording, struct cursor *cursor, u64 *bits)
{
	for (size_t i = 0; i < FEATURE_WORDS; i++)
		bits[i] = cursor_u64(cursor);
	if (!recording->big_endian || bits[0] & BIT(FEATURE_HOSTNAME) ||
	    !(bits[0] & BIT(32 + FEATURE_HOSTNAME)))
		return;
	for (size_t i = 0; i < FEATURE_WORDS; i++)
		bits[i] = bits[i] << 32 | bits[i] >> 32;
}

static void note_lost_features(const struct recording *recording)
{
	notes_add(
		recording->notes,
		"%s is cut short or damaged after its samples: build ids, event names or the topology may be missing",
		recording->name);
}

static bool read_feature(struct recording *recording, u64 feature, struct section section,
			 GError **error)
{
	g_autofree u8 *buffer = NULL;
	struct cursor cursor;

	if (!is_in_file(recording, section)) {
		note_lost_features(recording);
		return true;
	}
	return read_section(recording, section, "its header sections", &buffer, &cursor, error) &&
	       feature_read(recording, feature, cursor, error);
}

/* After the records comes a table with one section for each bit that is set. */
static bool read_features(struct recording *recording, const u64 *bits, GError **error)
{
	struct section place = { .offset = header_part(recording)->end };
	g_autofree u8 *buffer = NULL;
	struct cursor table;

	for (size_t i = 0; i < FEATURE_WORDS; i++)
		place.size += SECTION_SIZE * count_bits(bits[i]);
	if (!is_in_file(recording, place)) {
		note_lost_features(recording);
		return true;
	}
	if (!read_section(recording, place, "its header sections", &buffer, &table, error))
		return false;
	for (u64 feature = 0; feature < FEATURE_BITS; feature++) {
		struct section section;

		if (!(bits[feature / 64] & BIT(feature % 64)))
			continue;
		section = take_section(&table);
		if (feature_is_used(feature) && !read_feature(recording, feature, section, error))
			return false;
	}
	return true;
}

static bool read_file_header(struct recording *recording, struct cursor *header, GError **error)
{
	struct part *part = header_part(recording);
	u64 entry_size = cursor_u64(header);
	struct section events = take_section(header);
	struct section data = take_section(header);
	u64 bits[FEATURE_WORDS];

	take_section(header); /* event types, which perf no longer writes */
	take_feature_bits(recording, header, bits);
	if (!read_events(recording, events, entry_size, error))
		return false;
	if (data.offset < OLD_HEADER_SIZE || data.offset > part->size)
		return fail(error, "%s is cut short or damaged: its samples lie outside the file",
			    recording->name);
	part->start = data.offset;

	/* perf fills in the size, and writes the features, only when it ends in good order. */
	if (!data.size) {
		notes_add(
			recording->notes,
			"%s is unfinished (was the recorder killed?): reading the samples that it holds, without build ids or topology",
			recording->name);
	} else if (!is_in_file(recording, data)) {
		notes_add(recording->notes,
			  "%s is cut short: reading the %" PRIu64 " of %" PRIu64
			  " bytes of records that it holds, without build ids or topology",
			  recording->name, part->size - data.offset, data.size);
	} else {
		part->end = data.offset + data.size;
		if (!read_features(recording, bits, error))
			return false;
	}
	return !(bits[0] & BIT(FEATURE_DIR_FORMAT)) || input_open_folder(recording, error);
}

static bool check_magic(struct recording *recording, const u8 *magic, GError **error)
{
	if (!memcmp(magic, "PERFFILE", MAGIC_SIZE))
		return fail(error,
			    "%s has the format of perf before Linux 3.4, which is not supported",
			    recording->name);
	recording->big_endian = !memcmp(magic, "2ELIFREP", MAGIC_SIZE);
	if (!recording->big_endian && memcmp(magic, "PERFILE2", MAGIC_SIZE) != 0)
		return fail(error, "%s is not a perf recording: it does not start with PERFILE2",
			    recording->name);
	recording->swap = recording->big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN);
	return true;
}

bool header_read(struct recording *recording, GError **error)
{
	struct part *part = header_part(recording);
	u8 bytes[HEADER_SIZE] = { 0 };
	struct cursor header;
	u64 size;

	if (!part->size)
		return fail(error, "%s is empty; record again", recording->name);
	if (!input_read(recording, part->fd, 0, bytes, MIN(part->size, HEADER_SIZE), error) ||
	    !check_magic(recording, bytes, error))
		return false;

	header = cursor_over(bytes + MAGIC_SIZE, HEADER_SIZE - MAGIC_SIZE, recording->swap);
	size = cursor_u64(&header);
	if (part->size < PIPE_HEADER_SIZE || (size <= HEADER_SIZE && part->size < size))
		return fail(error, "%s is cut short inside its header", recording->name);
	if (size == PIPE_HEADER_SIZE) {
		part->start = size;
		return pipe_read_header_records(recording, error);
	}
	if (size != OLD_HEADER_SIZE && size != HEADER_SIZE)
		return fail(error, "%s is damaged: its header claims %" PRIu64 " bytes",
			    recording->name, size);
	header.left = size - PIPE_HEADER_SIZE;
	return read_file_header(recording, &header, error);
}
