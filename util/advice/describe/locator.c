/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/advice/describe/locator.h"

#include "util/base/numbering.h"
#include "util/program/function.h"
#include "util/program/languages/language.h"

/* Unoptimized C++ has four wrappers above a mutex, whose own code calls two more functions. */
#define MAX_CALLER_DEPTH 12

struct locator {
	struct table numbers; /* by object and offset */
	GArray *locations;
};

struct location {
	bool in_library; /* all of its frames lie in library headers */
	const char *inlined;
	struct source_line source;
};

struct locator *locator_new(void)
{
	struct locator *locator = g_new0(struct locator, 1);

	locator->locations = cleared_array_new(struct location);
	return locator;
}

void locator_free(struct locator *locator)
{
	table_clear(&locator->numbers);
	g_array_unref(locator->locations);
	g_free(locator);
}

/* A program's own wrappers of atomics say as little as the library's. */
static bool is_plumbing(const char *path)
{
	return is_library_source(path) ||
	       matches_any(LIST("*/atomics.h", "*/atomics/*.h", "*/atomic.h", "*/s_lock.h"), path);
}

/* The line that the user can change: the innermost one outside library headers. */
static void locate(const struct code *code, struct location *location)
{
	g_autoptr(GArray) frames = dso_inline_frames(code->dso, code->offset);

	for (guint i = 0; i < frames->len; i++) {
		const struct inline_frame *frame = &g_array_index(frames, struct inline_frame, i);
		bool outermost = i + 1 == frames->len;
		bool in_library = code_function(code)->locks || !frame->source.path ||
				  is_plumbing(frame->source.path);

		if (outermost || !in_library) {
			location->source = frame->source;
			location->in_library = in_library && frame->source.path;
			location->inlined = outermost ? NULL : frame->name;
			return;
		}
	}
	dso_source_line(code->dso, code->offset, &location->source);
}

static const struct location *find_location(struct locator *locator, const struct code *code)
{
	u32 nr_known = locator->numbers.count;
	u32 number = number_of(&locator->numbers, (uintptr_t)code->dso, code->offset);
	struct location *location = numbered_item(locator->locations, struct location, number);

	if (number == nr_known && code->dso)
		locate(code, location);
	return location;
}

/* A chain holds the address to return to, which may lie on the line after the call. */
static const struct location *locate_call(struct locator *locator, const struct code *caller)
{
	struct code call = *caller;

	call.offset--;
	return find_location(locator, &call);
}

const struct code *locator_find_taker(struct locator *locator, struct stacks *stacks,
				      const struct stack *stack)
{
	for (size_t depth = 1; depth <= MAX_CALLER_DEPTH; depth++) {
		const struct code *caller = stack_code_at(stacks, stack, depth);
		const struct location *call;

		/* Without frame pointers, a chain soon leaves the code. */
		if (!caller || !caller->symbol)
			return NULL;
		call = locate_call(locator, caller);
		if (!code_function(caller)->locks && !call->in_library)
			return caller;
	}
	return NULL;
}

const char *describe_source(struct findings *owner, const struct source_line *line)
{
	return line->path ? findings_format(owner, "%s:%u", line->file, line->line) : NULL;
}

const char *describe_function(struct findings *owner, const struct code *code)
{
	const struct function *function = code_function(code);

	if (code->symbol)
		return findings_text(owner, code->symbol->brief);
	if (!code->dso || code->offset == code->ip)
		return findings_format(owner, "0x%" PRIx64, code->ip);
	return findings_format(owner, "%s+0x%" PRIx64, code->dso->name,
			       function->has_start ? function->start : code->offset);
}

struct source_line locator_find_line(struct locator *locator, const struct code *code)
{
	return find_location(locator, code)->source;
}

void locator_name_site(struct locator *locator, struct findings *owner, const struct code *code,
		       const struct code *taker, struct finding_site *site)
{
	const struct location *location =
		taker ? locate_call(locator, taker) : find_location(locator, code);

	site->function = describe_function(owner, code);
	site->object = findings_text(owner, code_object(code));
	if (taker)
		site->caller = findings_text(owner, location->inlined ?: taker->symbol->brief);
	else
		site->inlined = findings_text(owner, location->inlined);
	site->source = describe_source(owner, &location->source);
}
