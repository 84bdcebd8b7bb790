/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/symbols/debug-info.h"

#include <dwarf.h>

#include "util/base/text.h"
#include "util/program/symbols/demangle.h"
#include "util/program/symbols/formats/dwarf-file.h"
#include "util/program/symbols/formats/elf-symbols.h"
#include "util/program/symbols/kernel/objects.h"
#include "util/program/symbols/object.h"
#include "util/program/symbols/saved-code.h"
#include "util/program/symbols/search/search.h"

/* Deeper nesting of DIEs is taken for damage. */
#define MAX_DEPTH 256

/* DIEs by the addresses of their code. */
struct die_index {
	GArray *dies;	/* Dwarf_Die */
	GArray *ranges; /* ->flags is the place in @dies */
};

struct debug_info {
	bool dwarf_tried, eh_frame_tried;
	struct dwarf_file file;
	/* The kernel's BTF as DWARF, which serves where it has no other. */
	struct elf_file *restated;
	Dwarf *from_btf;
	bool btf_tried;
	struct die_index *units;
	GHashTable *functions; /* Dwarf_CU -> struct die_index */
	Dwarf_CFI *eh_frame;
};

static struct die_index *new_index(void)
{
	struct die_index *index = g_new(struct die_index, 1);

	index->dies = g_array_new(false, false, sizeof(Dwarf_Die));
	index->ranges = ranges_new();
	return index;
}

static void free_index(void *data)
{
	struct die_index *index = data;

	g_array_unref(index->dies);
	g_array_unref(index->ranges);
	g_free(index);
}

static void index_die(struct die_index *index, Dwarf_Die *die)
{
	guint nr_ranges = index->ranges->len;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		/* Code that the linker dropped is left at address 0. */
		if (start && start < end)
			ranges_add(index->ranges, start, end, NULL, index->dies->len);
	}
	if (index->ranges->len > nr_ranges)
		g_array_append_vals(index->dies, die, 1);
}

static bool find_die(const struct die_index *index, u64 address, Dwarf_Die *die)
{
	const struct range *found = NULL;

	/* Each unit with a copy of an inline function claims the one that was kept: the first. */
	for_each_range_at(range, index->ranges, address) {
		if (found && range->start != found->start)
			break;
		found = range;
	}
	if (found)
		*die = g_array_index(index->dies, Dwarf_Die, found->flags);
	return found;
}

static struct debug_info *debug_info_of(struct dso *dso)
{
	struct object *object = object_load(dso);

	if (!object->debug_info) {
		object->debug_info = g_new0(struct debug_info, 1);
		object->debug_info->functions = g_hash_table_new_full(NULL, NULL, NULL, free_index);
	}
	return object->debug_info;
}

void debug_info_free(struct debug_info *info)
{
	g_hash_table_unref(info->functions);
	g_clear_pointer(&info->units, free_index);
	dwarf_cfi_end(info->eh_frame);
	dwarf_file_close(&info->file);
	dwarf_end(info->from_btf);
	g_clear_pointer(&info->restated, elf_file_close);
	g_free(info);
}

Dwarf *dso_dwarf(struct dso *dso)
{
	struct debug_info *info = debug_info_of(dso);
	struct object *object = object_of(dso);
	struct elf_file *file;

	/* The addresses in kallsyms are not those of any file. */
	if (info->dwarf_tried || object->source == FROM_KALLSYMS || !object->segments->len)
		return info->file.dwarf;
	info->dwarf_tried = true;
	file = object_find_anywhere(object, elf_file_has_dwarf, NULL);
	if (!file)
		return NULL;
	dwarf_file_open(&info->file, file, find_shared_debug_file(object, file));
	if (info->file.dwarf)
		split_dwarf_locate(object, file, &info->file);
	else
		object_set_debug_problem(object, "libdw cannot read %s: %s", file->path,
					 dwarf_errmsg(-1));
	return info->file.dwarf;
}

Dwarf *dso_types(struct dso *dso)
{
	struct debug_info *info = debug_info_of(dso);

	if (dso_dwarf(dso) || !dso_is_kernel(dso))
		return dso_dwarf(dso);
	if (!info->btf_tried) {
		info->btf_tried = true;
		info->restated = kernel_object_types(object_of(dso));
		if (info->restated)
			info->from_btf = dwarf_begin_elf(info->restated->elf, DWARF_C_READ, NULL);
	}
	return info->from_btf;
}

/* From each unit's own ranges, since clang writes no .debug_aranges. */
static struct die_index *index_units(Dwarf *dwarf)
{
	struct die_index *index = new_index();
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	u8 type;

	while (!dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL)) {
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			index_die(index, &die);
	}
	ranges_index(index->ranges);
	return index;
}

/* Of split DWARF, this gives the skeleton, which has the lines. */
static bool find_linked_unit(struct dso *dso, u64 address, Dwarf_Die *unit)
{
	struct debug_info *info = debug_info_of(dso);

	if (!dso_types(dso))
		return false;
	if (!info->units)
		info->units = index_units(dso_types(dso));
	return find_die(info->units, address, unit);
}

void dso_enter_split_unit(struct dso *dso, Dwarf_Die *unit)
{
	Dwarf_Die split;
	u8 type;

	if (dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) ||
	    type != DW_UT_skeleton)
		return;
	if (split.addr)
		*unit = split;
	else
		split_dwarf_blame(object_of(dso), unit);
}

bool dso_find_unit(struct dso *dso, u64 address, Dwarf_Die *unit)
{
	if (!find_linked_unit(dso, address, unit))
		return false;
	dso_enter_split_unit(dso, unit);
	return true;
}

struct source_line source_line_in(Dwarf_Die *unit, const char *path, u64 number)
{
	g_autofree char *absolute = NULL, *escaped = NULL;
	Dwarf_Attribute attribute;
	const char *directory;

	if (!path)
		return (struct source_line){ 0 };
	directory = dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
	if (path[0] != '/' && directory && directory[0] == '/')
		path = absolute = g_build_filename(directory, path, NULL);
	escaped = text_escape(path);
	path = intern_string(escaped);
	return (struct source_line){ path, path_last_part(path), number };
}

/* dwarf_decl_file() takes file 0 for none, but in DWARF 5 it is the unit's main file. */
struct source_line source_line_from(Dwarf_Attribute *file, Dwarf_Attribute *line)
{
	Dwarf_Word index, number = 0;
	Dwarf_Files *files;
	Dwarf_Half version;
	Dwarf_Die unit;

	if (dwarf_formudata(file, &index) ||
	    !dwarf_cu_die(file->cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (index == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL))
		return (struct source_line){ 0 };
	dwarf_formudata(line, &number);
	return source_line_in(&unit, dwarf_filesrc(files, index, NULL, NULL), number);
}

static bool generated_source_line(struct dso *dso, u64 offset, struct source_line *line)
{
	g_autoptr(GArray) frames = saved_code_frames(object_of(dso), offset);

	if (frames->len)
		*line = g_array_index(frames, struct inline_frame, 0).source;
	return frames->len && line->path;
}

bool dso_source_line(struct dso *dso, u64 offset, struct source_line *line)
{
	Dwarf_Line *row;
	Dwarf_Die unit;
	u64 address;
	int number;

	if (object_of(dso)->piece)
		return generated_source_line(dso, offset, line);
	if (!dso_dwarf(dso) || !dso_link_address(dso, offset, &address) ||
	    !find_linked_unit(dso, address, &unit))
		return false;
	row = dwarf_getsrc_die(&unit, address);
	if (!row || dwarf_lineno(row, &number))
		return false;
	*line = source_line_in(&unit, dwarf_linesrc(row, NULL, NULL), number);
	return line->path;
}

/* Functions nest in namespaces, classes (lambdas among them) and other functions. */
static void index_functions(struct die_index *index, Dwarf_Die *parent, unsigned int depth)
{
	Dwarf_Die die;

	if (depth == MAX_DEPTH || dwarf_child(parent, &die))
		return;
	do {
		if (dwarf_tag(&die) == DW_TAG_subprogram)
			index_die(index, &die);
		index_functions(index, &die, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static bool find_function(struct dso *dso, u64 address, Dwarf_Die *function)
{
	GHashTable *functions = debug_info_of(dso)->functions;
	struct die_index *index;
	Dwarf_Die unit;

	if (!dso_find_unit(dso, address, &unit))
		return false;
	index = g_hash_table_lookup(functions, unit.cu);
	if (!index) {
		index = new_index();
		index_functions(index, &unit, 0);
		ranges_index(index->ranges);
		g_hash_table_insert(functions, unit.cu, index);
	}
	return find_die(index, address, function);
}

/* Moves @scope to its child that holds @address. */
static bool enter_scope(Dwarf_Die *scope, u64 address)
{
	if (dwarf_child(scope, scope))
		return false;
	do {
		if (dwarf_haspc(scope, address) > 0)
			return true;
	} while (!dwarf_siblingof(scope, scope));
	return false;
}

GArray *dso_find_scopes(struct dso *dso, u64 address)
{
	GArray *scopes = g_array_new(false, false, sizeof(Dwarf_Die));
	Dwarf_Die scope;

	for (bool found = find_function(dso, address, &scope); found && scopes->len < MAX_DEPTH;
	     found = enter_scope(&scope, address))
		g_array_append_val(scopes, scope);
	return scopes;
}

static const char *function_name(struct dso *dso, Dwarf_Die *function)
{
	static const unsigned int names[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name,
					      DW_AT_name };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		Dwarf_Attribute attribute;
		const char *name =
			dwarf_formstring(dwarf_attr_integrate(function, names[i], &attribute));

		if (name) {
			g_autofree char *plain = demangle(name);

			return dsos_escape(object_of(dso)->dsos, plain);
		}
	}
	return "??";
}

/* Where the inlined function @call was called. */
static struct source_line call_site(Dwarf_Die *call)
{
	Dwarf_Attribute file, line;

	return source_line_from(dwarf_attr(call, DW_AT_call_file, &file),
				dwarf_attr(call, DW_AT_call_line, &line));
}

static GArray *dwarf_frames(struct dso *dso, u64 offset)
{
	GArray *frames = g_array_new(false, false, sizeof(struct inline_frame));
	g_autoptr(GArray) scopes = NULL;
	struct inline_frame frame = { 0 };
	u64 address;

	if (!dso_dwarf(dso) || !dso_link_address(dso, offset, &address))
		return frames;
	scopes = dso_find_scopes(dso, address);
	dso_source_line(dso, offset, &frame.source);
	for (guint i = scopes->len; i--;) {
		Dwarf_Die *scope = &g_array_index(scopes, Dwarf_Die, i);

		if (i && dwarf_tag(scope) != DW_TAG_inlined_subroutine)
			continue;
		frame.name = function_name(dso, scope);
		g_array_append_val(frames, frame);
		frame.source = call_site(scope);
	}
	return frames;
}

bool dso_may_be_inlined(struct dso *dso, u64 offset)
{
	Dwarf_Die function;
	u64 address;

	return object_of(dso)->piece ||
	       (dso_dwarf(dso) && dso_link_address(dso, offset, &address) &&
		find_function(dso, address, &function) && enter_scope(&function, address));
}

GArray *dso_inline_frames(struct dso *dso, u64 offset)
{
	return object_of(dso)->piece ? saved_code_frames(object_of(dso), offset)
				     : dwarf_frames(dso, offset);
}

Dwarf_Frame *dso_find_frame(struct dso *dso, u64 address)
{
	struct debug_info *info = debug_info_of(dso);
	Dwarf_Frame *frame;

	if (!info->eh_frame_tried && dso_elf(dso))
		info->eh_frame = dwarf_getcfi_elf(dso_elf(dso));
	info->eh_frame_tried = true;
	if (!dwarf_cfi_addrframe(info->eh_frame, address, &frame) ||
	    !dwarf_cfi_addrframe(dwarf_getcfi(dso_dwarf(dso)), address, &frame))
		return frame;
	return NULL;
}

/*
 * Where a file has lines but not for this code, perf shows what addr2line makes of the symbol
 * table: a file name, with line 0.
 */
static const char *file_without_line(struct object *object, u64 offset)
{
	const struct range *function;
	struct elf_section lines;
	u64 address;

	if (!object->full || !elf_file_section(object->full, ".debug_line", &lines) ||
	    !dso_link_address(&object->dso, offset, &address))
		return NULL;
	if (!object->function_files)
		object->function_files = elf_function_files(object->full);
	function = ranges_find(object->function_files, address);
	return function ? dsos_escape(object->dsos, path_last_part(function->what)) : NULL;
}

char *dso_source_label(struct dso *dso, u64 offset)
{
	const struct symbol *symbol = dso_find_symbol(dso, offset);
	struct object *object = object_of(dso);
	struct source_line line;
	const char *file;
	u64 shown = offset;

	if (dso_source_line(dso, offset, &line))
		return g_strdup_printf("%s:%u", line.file, line.line);
	file = file_without_line(object, offset);
	if (file)
		return g_strdup_printf("%s:0", file);
	if (symbol)
		return g_strdup_printf("%s+%" PRIu64, symbol->name, offset - symbol->start);
	/* The address to give to objdump, if there is a file to give it. */
	if (object->source != FROM_KALLSYMS && dso->origin.kind != DSO_MODULE)
		dso_link_address(dso, offset, &shown);
	return g_strdup_printf("%s[%" PRIx64 "]", dso->name, shown);
}
