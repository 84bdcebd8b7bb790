/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/views/annotate/annotation.h"

#include "util/program/function.h"

#include <gelf.h>

#include "util/views/annotate/objdump.h"
#include "util/views/annotate/source-files.h"
#include "util/views/c2c/function.h"

#define UNBOUNDED_CODE_BYTES 256

static struct annotation_line *line_at(const struct annotation *annotation, guint index)
{
	return &g_array_index(annotation->lines, struct annotation_line, index);
}

static void clear_line(void *line)
{
	g_free(((struct annotation_line *)line)->text);
}

void annotation_free(struct annotation *annotation)
{
	g_array_unref(annotation->lines);
	g_free(annotation);
}

struct annotation_line *annotation_find(const struct annotation *annotation, u64 address)
{
	guint low = 0, high = annotation->lines->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (line_at(annotation, middle)->address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < annotation->end ? line_at(annotation, low - 1) : NULL;
}

bool annotation_code_at(const struct code *near, u64 address, struct code *code)
{
	*code = (struct code){
		.mode = near->mode, .map = near->map, .dso = near->dso, .functions = near->functions
	};
	if (!dso_offset(near->dso, address, &code->offset))
		return false;
	code->ip = near->ip + (code->offset - near->offset);
	code->symbol = dso_find_symbol(near->dso, code->offset);
	return code->symbol;
}

static const char *advice_for(const struct dso *dso)
{
	if (dso->origin.kind == DSO_KERNEL)
		return "name the recorded kernel's vmlinux with -k";
	if (dso->origin.kind == DSO_JIT || dso->origin.kind == DSO_KERNEL_SYMBOL)
		return "code that was made at run time is not saved in a recording";
	return "put the recorded build at that path, or in the build-id cache";
}

static bool find_range(const struct code *code, struct objdump_range *range, u64 *address,
		       GError **error)
{
	if (!code->dso)
		return fail(error, "the recording does not say what was mapped at 0x%" PRIx64,
			    code->ip);
	range->path = dso_elf_path(code->dso);
	if (!range->path || !dso_link_address(code->dso, code->offset, address))
		return fail(error, "no file with the code of %s was found; %s",
			    code->dso->long_name, advice_for(code->dso));
	if (code->symbol) {
		range->start = *address - (code->offset - code->symbol->start);
		range->end = range->start + (code->symbol->end - code->symbol->start);
	} else if (!dso_function_bounds(code->dso, *address, &range->start, &range->end)) {
		range->start = *address;
		range->end = *address + UNBOUNDED_CODE_BYTES;
	}
	return true;
}

static char *disassemble(struct dso *dso, struct objdump_range range,
			 const struct annotate_options *options, struct progress progress,
			 GError **error)
{
	AUTO(module_copy_free) struct module_copy *copy = NULL;
	GElf_Ehdr header;

	if (gelf_getehdr(dso_elf(dso), &header) && header.e_type == ET_REL) {
		copy = module_copy_new(dso_elf(dso), error);
		if (!copy)
			return NULL;
		range.path = copy->path;
	}
	return objdump_run(options, &range, progress, error);
}

/* Where the function itself calls the inlined code at @offset; without such code, no path. */
static struct source_line inlined_call(struct dso *dso, u64 offset)
{
	g_autoptr(GArray) frames = dso_inline_frames(dso, offset);

	if (frames->len < 2)
		return (struct source_line){ 0 };
	return g_array_index(frames, struct inline_frame, frames->len - 1).source;
}

static void add_instructions(struct annotation *annotation, const struct code *code, char *output)
{
	AUTO(source_files_free) struct source_files *files = source_files_new();
	struct source_line last = { 0 };

	while (output) {
		struct objdump_instruction instruction;
		struct annotation_line line = { 0 };
		u64 offset;

		if (!objdump_parse(strsep(&output, "\n"), &instruction))
			continue;
		line.address = instruction.address;
		offset = code->offset + (line.address - annotation->address);
		if (dso_source_line(code->dso, offset, &line.source) &&
		    (line.source.line != last.line || g_strcmp0(line.source.path, last.path))) {
			last = line.source;
			line.text = source_files_text(files, &line.source);
			line.inlined_at = inlined_call(code->dso, offset);
			g_array_append_val(annotation->lines, line);
		}
		line = (struct annotation_line){ .address = instruction.address,
						 .text = instruction.text,
						 .has_branch = instruction.has_branch,
						 .branch = instruction.branch };
		g_array_append_val(annotation->lines, line);
	}
}

/* A branch within the function needs no "<function+0x10>". */
static void mark_targets(struct annotation *annotation)
{
	for (guint i = 0; i < annotation->lines->len; i++) {
		struct annotation_line *line = line_at(annotation, i);
		struct annotation_line *target =
			line->has_branch ? annotation_find(annotation, line->branch) : NULL;

		if (target) {
			line->target = target;
			target->is_target = true;
			*strstr(line->text, " <") = '\0';
		}
	}
}

static void count_access(struct annotation *annotation, struct annotation_line *instruction,
			 const struct c2c_hists *hists, const struct access *access)
{
	bool contended = access->counters & hists->displayed;

	annotation->contended += contended;
	instruction->counts[ANNOTATION_CONTENDED] += contended;
	instruction->counts[ANNOTATION_LOADS] += !!(access->counters & COUNTS_AS(COUNT_LOADS));
	instruction->counts[ANNOTATION_STORES] += !!(access->counters & COUNTS_AS(COUNT_STORES));
}

static void note_offset(struct annotation_line *instruction, u32 offset)
{
	instruction->first_offset =
		instruction->on_line ? MIN(instruction->first_offset, offset) : offset;
	instruction->last_offset = MAX(instruction->last_offset, offset);
	instruction->on_line = true;
}

static bool in_same_object(const struct code *a, const struct code *b)
{
	return a->dso == b->dso || (a->symbol && b->symbol && code_function(a) == code_function(b));
}

static void count_line(struct annotation *annotation, const struct annotate_target *target,
		       const struct c2c_line *line)
{
	const struct code *here = target->code;
	u64 start = line_at(annotation, 0)->address, size = annotation->end - start;
	u64 start_ip = here->ip - (annotation->address - start);

	for (size_t i = 0; i < line->nr_accesses; i++) {
		const struct access *access = &line->accesses[i];
		struct annotation_line *instruction;
		const struct code *code;

		/* Wherever a process maps the object, the place in the page is the same. */
		if ((access->ip - start_ip) % SMALLEST_PAGE >= size)
			continue;
		code = c2c_hists_code(target->hists, access);
		instruction = annotation_find(annotation,
					      annotation->address + (code->offset - here->offset));
		if (!instruction || !in_same_object(code, here))
			continue;
		count_access(annotation, instruction, target->hists, access);
		if (line == target->line)
			note_offset(instruction,
				    contention_offset(target->hists->contention, access));
	}
}

struct annotation *annotation_new(const struct annotate_target *target,
				  const struct annotate_options *options, struct progress progress,
				  GError **error)
{
	AUTO(annotation_free) struct annotation *annotation = g_new0(struct annotation, 1);
	struct objdump_range range = { 0 };
	g_autofree char *output = NULL;

	annotation->lines = g_array_new(false, false, sizeof(struct annotation_line));
	g_array_set_clear_func(annotation->lines, clear_line);
	if (!find_range(target->code, &range, &annotation->address, error))
		return NULL;
	annotation->end = range.end;
	output = disassemble(target->code->dso, range, options, progress, error);
	if (!output)
		return NULL;
	add_instructions(annotation, target->code, output);
	if (!annotation->lines->len) {
		fail(error, "%s holds no instructions at 0x%" PRIx64 "; %s", range.path,
		     range.start, advice_for(target->code->dso));
		return NULL;
	}
	mark_targets(annotation);
	for (size_t i = 0; i < target->hists->nr_lines; i++)
		count_line(annotation, target, &target->hists->lines[i]);
	return g_steal_pointer(&annotation);
}
