/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/symbols/dso.h"

#include "util/arch/kernel.h"
#include "util/program/symbols/demangle.h"
#include "util/program/symbols/formats/elf-symbols.h"
#include "util/program/symbols/kernel/objects.h"
#include "util/program/symbols/object.h"
#include "util/program/symbols/saved-code.h"

/* No compiler writes a function this large: its symbol or unwind entry is damaged. */
#define MAX_FUNCTION_SIZE (4 << 20)

#define for_each_segment(segment, object)                                                      \
	for (const struct segment *segment = (const struct segment *)(object)->segments->data, \
				  *first = (segment);                                          \
	     (segment) && (segment) < first + (object)->segments->len; (segment)++)

bool dso_link_address(struct dso *dso, u64 offset, u64 *address)
{
	const struct object *object = object_load(dso);
	const struct segment *found = NULL;

	/* The last match: .bss takes no room in the file, so the next segment may overlap it. */
	for_each_segment(segment, object) {
		if (offset - segment->offset < segment->size)
			found = segment;
	}
	if (found)
		*address = found->address + (offset - found->offset);
	return found;
}

bool dso_code_map_address(struct dso *dso, u64 offset, u64 *address)
{
	const struct object *object = object_load(dso);

	for_each_segment(segment, object) {
		if (!segment->is_data &&
		    (offset < segment->offset || offset - segment->offset < segment->size)) {
			*address = segment->address + (offset - segment->offset);
			return true;
		}
	}
	return false;
}

static const struct segment *segment_at(const struct object *object, u64 address)
{
	for_each_segment(segment, object) {
		if (address - segment->address < segment->size)
			return segment;
	}
	return NULL;
}

bool dso_offset(struct dso *dso, u64 address, u64 *offset)
{
	const struct segment *segment = segment_at(object_load(dso), address);

	if (segment)
		*offset = segment->offset + (address - segment->address);
	return segment;
}

const u8 *dso_bytes(struct dso *dso, u64 address, size_t *size)
{
	const struct segment *segment = segment_at(object_load(dso), address);

	if (!segment || address - segment->address >= segment->nr_bytes)
		return NULL;
	*size = segment->nr_bytes - (address - segment->address);
	return segment->bytes + (address - segment->address);
}

static bool file_code_around(struct object *object, u64 address, struct code_bytes *code)
{
	const struct segment *segment = segment_at(object, address);
	u64 end;

	if (!segment || address - segment->address >= segment->nr_bytes)
		return false;
	code->is_function = dso_function_bounds(&object->dso, address, &code->start, &end) &&
			    code->start >= segment->address;
	if (!code->is_function) {
		code->start = address - MIN(address - segment->address, CODE_MARGIN);
		end = address + CODE_MARGIN;
	}
	code->bytes = segment->bytes + (code->start - segment->address);
	code->size = MIN(end - code->start, segment->nr_bytes - (code->start - segment->address));
	return code->is_function || !segment->is_data;
}

static bool code_around(struct object *object, u64 address, struct code_bytes *code)
{
	u64 offset;

	if (object->code)
		return file_code_around(object, address, code);
	if (!dso_offset(&object->dso, address, &offset) || !saved_code_around(object, offset, code))
		return false;
	code->start += address - offset;
	return true;
}

static size_t read_code(void *object, u64 address, u8 *bytes, size_t size)
{
	struct code_bytes code;

	if (!code_around(object, address, &code) || address - code.start >= code.size)
		return 0;
	size = MIN(size, code.size - (address - code.start));
	memcpy(bytes, code.bytes + (address - code.start), size);
	return size;
}

const struct decoded_function *dso_decode(struct dso *dso, u64 address)
{
	struct object *object = object_load(dso);
	const struct arch *arch =
		arch_of_elf_machine(object->code ? object->code->header.e_machine
						 : recording_elf_machine(object->dsos->recording));
	struct decoded_function *function;
	struct code_bytes code;
	bool as_it_ran = dso_is_kernel(dso) && kernel_object_code(object, address, &code);
	void *key;

	if (!arch_decodes(arch) || !(as_it_ran || code_around(object, address, &code)) ||
	    code.size > MAX_FUNCTION_SIZE)
		return NULL;
	if (!object->decoded)
		object->decoded = g_hash_table_new_full(NULL, NULL, NULL,
							(GDestroyNotify)decoded_function_free);
	/* Where no function is known, what is decoded depends on the address. */
	key = GSIZE_TO_POINTER(code.is_function ? code.start : address);
	function = g_hash_table_lookup(object->decoded, key);
	if (!function) {
		code.source = (struct code_source){ read_code, object };
		function = as_it_ran ? kernel_function_new(arch, &code)
				     : decoded_function_around(arch, &code, address);
		if (function && (g_str_has_prefix(dso->name, "libc.so") ||
				 g_str_has_prefix(dso->name, "libc-2")))
			decoded_function_narrow_scans(function);
		if (function)
			g_hash_table_insert(object->decoded, key, function);
	}
	return function;
}

static struct symbol *new_symbol(struct object *object, const struct range *entry, u64 start)
{
	g_autofree char *name = symtab_name(entry);
	g_autofree char *brief = entry->flags & SYMBOL_MANGLED ? demangle_brief(entry->what) : NULL;
	struct symbol *symbol = g_new(struct symbol, 1);

	symbol->dso = &object->dso;
	symbol->name = dsos_escape(object->dsos, name);
	symbol->brief = brief ? dsos_escape(object->dsos, brief) : symbol->name;
	symbol->start = start;
	symbol->end = start + (entry->end - entry->start);
	symbol->is_data = entry->flags & SYMBOL_DATA;
	return symbol;
}

/* The one struct symbol for @entry, which may be NULL. */
static const struct symbol *symbol_of(struct object *object, const struct range *entry)
{
	struct symbol *symbol;
	u64 start;

	if (!entry || !dso_offset(&object->dso, entry->start, &start))
		return NULL;
	if (!object->symbols)
		object->symbols = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	symbol = g_hash_table_lookup(object->symbols, entry);
	if (!symbol) {
		symbol = new_symbol(object, entry, start);
		g_hash_table_insert(object->symbols, (void *)entry, symbol);
	}
	return symbol;
}

static const struct range *find_entry(const struct object *object, u64 address)
{
	const struct range *stub = ranges_find(object->stubs, address);

	if (stub)
		return stub;
	return object->jit ? jit_map_find(object->jit, address)
			   : symtab_find(object->symtab, address, 0);
}

const struct symbol *dso_find_symbol(struct dso *dso, u64 offset)
{
	struct object *object = object_load(dso);
	const struct symbol *symbol = NULL;
	u64 address;

	if (object->piece)
		return saved_code_symbol(object, offset);
	if (dso_link_address(dso, offset, &address))
		symbol = symbol_of(object, find_entry(object, address));
	object->asked = true;
	object->missed |= !symbol;
	return symbol;
}

const struct symbol *dso_find_variable(struct dso *dso, u64 address, u64 *start)
{
	struct object *object = object_load(dso);
	u32 flags = SYMBOL_DATA | (object->source == FROM_KALLSYMS ? 0 : SYMBOL_SIZED);
	const struct range *entry = symtab_find(object->symtab, address, flags);

	if (!entry && dso_is_kernel(dso))
		entry = kernel_object_per_cpu(object, address);
	if (entry)
		*start = entry->start;
	return symbol_of(object, entry);
}

GArray *dso_functions_with_prefix(struct dso *dso, const char *prefix)
{
	const GArray *symtab = object_load(dso)->symtab;
	GArray *starts = g_array_new(false, false, sizeof(u64));
	size_t length = strlen(prefix);

	for (guint i = 0; i < symtab->len; i++) {
		const struct range *entry = &g_array_index(symtab, struct range, i);

		if (!(entry->flags & SYMBOL_DATA) && !strncmp(entry->what, prefix, length))
			g_array_append_val(starts, entry->start);
	}
	return starts;
}

static const struct got_slot *find_slot(struct dso *dso, u64 slot, bool is_variable)
{
	struct object *object = object_load(dso);
	const struct got_slot *found;

	if (!object->code)
		return NULL;
	if (!object->got)
		object->got = elf_got_slots(object->code, true);
	found = got_find_slot(object->got, slot);
	return found && found->is_variable == is_variable ? found : NULL;
}

Elf *dso_symtab_elf(struct dso *dso)
{
	const struct elf_file *file = object_load(dso)->full;

	return file ? file->elf : NULL;
}

const char *dso_imported_variable(struct dso *dso, u64 slot)
{
	const struct got_slot *found = find_slot(dso, slot, true);

	return found ? found->name : NULL;
}

const char *dso_imported_function(struct dso *dso, u64 slot)
{
	const struct got_slot *found = find_slot(dso, slot, false);

	return found ? found->name : NULL;
}

bool dso_own_address_at(struct dso *dso, u64 slot, u64 *address)
{
	const struct got_slot *found = find_slot(dso, slot, true);

	if (!found || found->name)
		return false;
	*address = found->target;
	return true;
}

bool dso_function_bounds(struct dso *dso, u64 address, u64 *start, u64 *end)
{
	struct object *object = object_load(dso);
	const struct range *function = symtab_find(object->symtab, address, SYMBOL_SIZED);

	if (!function && object->code) {
		if (!object->unwind_ranges)
			object->unwind_ranges = elf_unwind_ranges(object->code);
		function = ranges_find(object->unwind_ranges, address);
	}
	if (!function || function->flags & SYMBOL_DATA)
		return false;
	*start = function->start;
	*end = function->end;
	return true;
}

bool dso_is_folded(struct dso *dso, u64 address)
{
	return symtab_is_folded(object_load(dso)->symtab, address);
}

bool dso_symbol_range(struct dso *dso, u64 *start, u64 *end)
{
	const GArray *symtab = object_load(dso)->symtab;
	/* Not the first symbol: the kernel's per-CPU variables are linked at address 0. */
	const struct range *first = symtab_first_function(symtab), *last;

	if (!first || !dso_offset(dso, first->start, start))
		return false;
	last = range_at(symtab, symtab->len - 1);
	*end = *start + MIN(last->end - first->start, UINT64_MAX - *start);
	return true;
}

char dso_symbol_source(struct dso *dso)
{
	enum symbol_source source = object_load(dso)->source;

	/* perf gives a module the letter of its recorded path until it finds another file. */
	if (dso->origin.kind == DSO_MODULE && (source == FROM_NOWHERE || source == FROM_KALLSYMS))
		return (char)source_of_module(dso->origin.path);
	return (char)source;
}

const char *dso_verbose_name(struct dso *dso)
{
	if (dso->origin.kind == DSO_KERNEL && object_load(dso)->full)
		return dsos_escape(object_of(dso)->dsos, object_of(dso)->full->path);
	return dso->long_name;
}

Elf *dso_elf(struct dso *dso)
{
	const struct elf_file *code = object_load(dso)->code;

	return code ? code->elf : NULL;
}

const char *dso_elf_path(struct dso *dso)
{
	const struct elf_file *code = object_load(dso)->code;

	return code ? code->path : NULL;
}

s64 dso_build_time(struct dso *dso)
{
	const struct elf_file *code = object_load(dso)->code;
	AUTO(elf_file_close) struct elf_file *original = elf_file_open(dso->origin.path, false);

	if (!code)
		return 0;
	/* A copy in the cache has the time of its copying, or of an earlier build of this code. */
	if (original && code->build_id.size &&
	    build_id_matches(&code->build_id, &original->build_id))
		return original->stamp.modified;
	return code->stamp.modified;
}

bool dso_code_is_absolute(struct dso *dso)
{
	struct object *object = object_load(dso);
	u64 link;

	/* The kernel's constants moved with it, and are link addresses only if those did too. */
	if (dso_is_kernel(dso) && dsos_cpu_offsets(object->dsos))
		return dso_link_address(dso,
					dso->origin.kind == DSO_KERNEL ? dso->origin.address : 0,
					&link) &&
		       link == dso->origin.address;
	return object->code && object->code->header.e_type == ET_EXEC;
}
