/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/callchain/frame.h"

#include "util/base/memory.h"
#include "util/program/symbols/debug-info.h"

#define NO_SOURCE "??:0"

struct frames {
	struct session *session;
	const struct callchain_options *options;
	struct table hops;
	GPtrArray *named; /* struct named_hop *, by the index in hops */
	struct arena arena;
	GStringChunk *strings;
};

static int compare_objects(const struct frame *a, const struct frame *b)
{
	const struct dso *dso_a = a->code->dso, *dso_b = b->code->dso;

	if (dso_a == dso_b)
		return 0;
	if (a->object_rank != b->object_rank)
		return COMPARE(a->object_rank, b->object_rank);
	return strcmp(dso_a->long_name, dso_b->long_name)
		       ?: COMPARE(a->code->map->time, b->code->map->time);
}

int frame_compare(const struct frame *a, const struct frame *b, enum callchain_key key)
{
	const struct code *code_a = a->code, *code_b = b->code;

	if (a == b)
		return 0;
	if (key == CALLCHAIN_BY_SOURCE && a->source && b->source)
		return strcmp(a->source, b->source);
	if (key == CALLCHAIN_BY_SOURCE && (a->source || b->source))
		return a->source ? -1 : 1;
	if (key == CALLCHAIN_BY_ADDRESS || !a->function || !b->function)
		return compare_objects(a, b) ?: COMPARE(code_a->ip, code_b->ip);
	if (a->inlined || b->inlined)
		return strcmp(a->function, b->function);
	return compare_objects(a, b) ?: COMPARE(code_a->symbol->start, code_b->symbol->start);
}

static guint hash_frame(const struct frame *frame, enum callchain_key key)
{
	if (key == CALLCHAIN_BY_SOURCE && frame->source)
		return g_str_hash(frame->source);
	if (key == CALLCHAIN_BY_FUNCTION && frame->function)
		return g_str_hash(frame->function);
	return g_int64_hash(&frame->code->ip);
}

struct frames *frames_new(struct session *session, const struct callchain_options *options)
{
	struct frames *frames = g_new0(struct frames, 1);

	frames->session = session;
	frames->options = options;
	frames->named = g_ptr_array_new();
	frames->strings = g_string_chunk_new(4096);
	return frames;
}

void frames_free(struct frames *frames)
{
	table_clear(&frames->hops);
	g_ptr_array_unref(frames->named);
	arena_clear(&frames->arena);
	g_string_chunk_free(frames->strings);
	g_free(frames);
}

static G_GNUC_PRINTF(2, 3) const char *keep(struct frames *frames, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return g_string_chunk_insert(frames->strings, text);
}

static const char *describe_source(struct frames *frames, const struct code *code,
				   const struct source_line *line)
{
	if (frames->options->key == CALLCHAIN_BY_FUNCTION || !code->map)
		return NULL;
	if (line->path)
		return keep(frames, "%s:%u", line->file, line->line);
	if (frames->options->key == CALLCHAIN_BY_ADDRESS && code->symbol && !dso_dwarf(code->dso))
		return keep(frames, "+%" PRIu64, code->offset - code->symbol->start);
	return NO_SOURCE;
}

static const char *make_label(struct frames *frames, const struct frame *frame)
{
	if (!frame->function)
		return keep(frames, "%#" PRIx64, frame->code->ip);
	if (!frame->source && !frame->inlined)
		return frame->function;
	return keep(frames, "%s%s%s%s", frame->function, frame->source ? " " : "",
		    frame->source ?: "", frame->inlined ? " (inlined)" : "");
}

/* perf orders objects by where it allocated them, which mostly follows the table of build ids. */
static guint rank_object(const struct recording *recording, const struct dso *dso)
{
	const GArray *table = recording->machine.build_ids;
	guint at = 0;

	if (!dso)
		return 0;
	while (at < table->len && strcmp(g_array_index(table, struct recorded_build_id, at).path,
					 dso->origin.path) != 0)
		at++;
	return at + 1;
}

/* @inlined is the name of the function, unless that is the one with the symbol. */
static struct frame make_frame(struct frames *frames, const struct code *code, const char *inlined,
			       const struct source_line *line)
{
	struct frame frame = { .code = code,
			       .function = code->symbol ? code->symbol->name : NULL,
			       .symbol = code->symbol };

	/* perf does not mark a function that was inlined into itself. */
	if (inlined && g_strcmp0(inlined, frame.function) != 0) {
		frame.function = inlined;
		frame.inlined = true;
	}
	frame.source = describe_source(frames, code, line);
	frame.label = make_label(frames, &frame);
	frame.object_rank = rank_object(frames->session->recording, code->dso);
	frame.hash = hash_frame(&frame, frames->options->key);
	return frame;
}

/* The struct inline_frame at @code: at least one. */
static GArray *list_levels(const struct code *code, enum callchain_key key)
{
	bool shows_sources = key != CALLCHAIN_BY_FUNCTION;
	GArray *levels =
		code->symbol && (shows_sources || dso_may_be_inlined(code->dso, code->offset))
			? dso_inline_frames(code->dso, code->offset)
			: g_array_new(false, false, sizeof(struct inline_frame));
	struct inline_frame only = { 0 };

	if (levels->len)
		return levels;
	if (code->dso && shows_sources)
		dso_source_line(code->dso, code->offset, &only.source);
	return g_array_append_val(levels, only);
}

static struct named_hop *name_code(struct frames *frames, const struct code *code)
{
	g_autoptr(GArray) levels = list_levels(code, frames->options->key);
	struct named_hop *named =
		arena_allocate(&frames->arena, sizeof(*named) + levels->len * sizeof(struct frame));
	size_t last = levels->len - 1;

	named->nr_frames = levels->len;
	for (size_t i = 0; i <= last; i++) {
		const struct inline_frame *level = &g_array_index(levels, struct inline_frame, i);

		named->frames[frames->options->callers_first ? last - i : i] =
			make_frame(frames, code, i < last ? level->name : NULL, &level->source);
	}
	return named;
}

const struct named_hop *frames_name(struct frames *frames, const struct hop *hop, s32 pid, u64 time)
{
	u32 index = table_number(&frames->hops, (struct table_key){ hop->ip, (uintptr_t)hop->map });

	if (index == frames->named->len) {
		const struct code *code =
			session_code(frames->session, hop_mode(hop), pid, time, hop->ip);

		g_ptr_array_add(frames->named, name_code(frames, code));
	}
	return frames->named->pdata[index];
}
