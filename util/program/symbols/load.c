/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chooses where each kind of object gets its symbols from, and relates offsets to addresses. */
#include "util/program/symbols/object.h"

#include "util/program/symbols/debug-info.h"
#include "util/program/symbols/formats/elf-symbols.h"
#include "util/program/symbols/formats/unpack.h"
#include "util/program/symbols/kernel/objects.h"
#include "util/program/symbols/saved-code.h"
#include "util/program/symbols/search/search.h"

static struct segment *add_segment(struct object *object, u64 offset, u64 address, u64 size)
{
	struct segment segment = { .offset = offset, .address = address, .size = size };

	g_array_append_val(object->segments, segment);
	return &g_array_index(object->segments, struct segment, object->segments->len - 1);
}

/* Gives @segment its contents, as far as the file really has them. */
static void add_bytes(const struct object *object, struct segment *segment, u64 file_offset,
		      u64 size)
{
	size_t file_size = 0;
	const char *file = object->code ? elf_rawfile(object->code->elf, &file_size) : NULL;

	if (!file || file_offset >= file_size)
		return;
	segment->bytes = (const u8 *)file + file_offset;
	segment->nr_bytes = MIN(size, file_size - file_offset);
}

static void add_load_segment(struct object *object, u64 offset, const GElf_Phdr *load)
{
	struct segment *segment = add_segment(object, offset, load->p_vaddr, load->p_memsz);

	segment->is_data = !(load->p_flags & PF_X);
	add_bytes(object, segment, load->p_offset, load->p_filesz);
}

static void add_code_section(struct object *object, u64 offset, const GElf_Shdr *section)
{
	struct segment *segment = add_segment(object, offset, section->sh_addr, section->sh_size);

	add_bytes(object, segment, section->sh_offset, section->sh_size);
}

static bool next_load_header(const struct elf_file *file, int *index, GElf_Phdr *header)
{
	while (gelf_getphdr(file->elf, (*index)++, header)) {
		if (header->p_type == PT_LOAD)
			return true;
	}
	return false;
}

static void add_user_segments(struct object *object, const struct elf_file *file)
{
	GElf_Phdr load;
	u64 end = 0;

	for (int i = 0; next_load_header(file, &i, &load);) {
		u64 offset = load.p_offset;

		/*
		 * A debug file has lost the offsets. Linkers put a segment at the first one that
		 * agrees with its address modulo the alignment.
		 */
		if (!object->code)
			offset = end + (load.p_vaddr - end) % MAX(load.p_align, 1);
		end = offset + load.p_memsz;
		add_load_segment(object, offset, &load);
	}
}

/* The files that `perf inject --jit` wrote in older versions have no program headers. */
static void add_section_segments(struct object *object)
{
	for_each_section(section, object->code) {
		const GElf_Shdr *header = &section.header;

		if (header->sh_flags & SHF_EXECINSTR)
			add_code_section(object, header->sh_offset, header);
	}
}

static bool has_dynamic_symbols(const struct elf_file *file)
{
	struct elf_section section;

	return elf_file_section(file, ".dynsym", &section);
}

/* Of a stripped file: the functions that .dynsym leaves out, compressed in a section. */
static struct elf_file *open_mini_debug_info(const struct elf_file *file)
{
	struct cursor packed = elf_file_contents(file, ".gnu_debugdata");

	return elf_file_from_memory(unpack(packed.at, packed.left), file->path);
}

static void add_stripped_symbols(struct object *object)
{
	object->stripped = true;
	object_find_file(object, has_dynamic_symbols, false, &object->source);
	object->mini = open_mini_debug_info(object->code);
	if (object->mini) {
		object->source = FROM_MINI_DEBUG_INFO;
		elf_add_symbols(object->mini, ".symtab", false, object->symtab);
	}
	elf_add_symbols(object->code, ".dynsym", false, object->symtab);
}

static void load_user_object(struct object *object)
{
	const struct elf_file *full =
		object_find_anywhere(object, elf_file_has_symtab, &object->source);

	object->full = full;
	object->code = object_find_anywhere(object, elf_file_has_code, NULL);
	if (full) {
		elf_add_symbols(full, ".symtab", false, object->symtab);
		elf_add_symbols(full, ".dynsym", false, object->symtab);
	} else if (object->code) {
		add_stripped_symbols(object);
	} else {
		if (saved_code_has_file(object))
			add_segment(object, 0, 0, UINT64_MAX);
		return;
	}
	add_user_segments(object, object->code ? object->code : full);
	if (object->code && !object->segments->len)
		add_section_segments(object);
	if (object->code && object->symtab->len) {
		g_array_unref(object->stubs);
		object->stubs = elf_plt_stubs(object->code, object->symtab);
	}
}

static void use_symtab(struct object *object, GArray *symtab, enum symbol_source source)
{
	g_array_unref(object->symtab);
	object->symtab = g_array_ref(symtab);
	object->source = source;
}

/* How far KASLR moved the kernel from the addresses in @symtab. False if the anchor is missing. */
static bool find_slide(const struct object *object, const GArray *symtab, u64 *slide)
{
	const struct dso_origin *origin = &object->dso.origin;
	const struct range *anchor;

	*slide = 0;
	if (!origin->anchor || !*origin->anchor || !origin->address)
		return true;
	anchor = symtab_find_name(symtab, origin->anchor);
	if (anchor)
		*slide = origin->address - anchor->start;
	return anchor;
}

static bool load_vmlinux(struct object *object, bool remote)
{
	const struct elf_file *file = object_find_file(object, elf_file_has_symtab, remote, NULL);
	GElf_Phdr load;
	u64 slide;

	if (!file)
		return false;
	object->source = FROM_VMLINUX;
	object->full = file;
	object->code = elf_file_has_code(file)
			       ? (struct elf_file *)file
			       : object_find_file(object, elf_file_has_code, false, NULL);
	elf_add_symbols(file, ".symtab", true, object->symtab);
	find_slide(object, object->symtab, &slide);
	for (int i = 0; next_load_header(object->code ? object->code : file, &i, &load);)
		add_load_segment(object, load.p_vaddr + slide, &load);
	return true;
}

static bool load_kernel_from_kallsyms(struct object *object)
{
	for (enum kallsyms_place place = 0; place < NR_KALLSYMS_PLACES; place++) {
		const struct symbol_list *list = find_kallsyms(object->dsos, place);
		u64 slide;

		if (list && list->symtab->len && find_slide(object, list->symtab, &slide)) {
			use_symtab(object, list->symtab, FROM_KALLSYMS);
			add_segment(object, slide, 0, UINT64_MAX);
			return true;
		}
	}
	return false;
}

/* A file that the user names is the only one tried. Servers come last: a vmlinux is huge. */
static void load_kernel(struct object *object)
{
	const struct symbol_options *options = &object->dsos->options;

	if (options->kallsyms)
		load_kernel_from_kallsyms(object);
	else if (!load_vmlinux(object, false) && !options->vmlinux && !kernel_object_load(object) &&
		 !load_kernel_from_kallsyms(object))
		load_vmlinux(object, true);
}

static bool is_module_with_symbols(const struct elf_file *file)
{
	return file->header.e_type == ET_REL && elf_file_has_symtab(file);
}

static bool load_module_file(struct object *object, bool remote)
{
	const struct elf_file *file =
		object_find_file(object, is_module_with_symbols, remote, &object->source);

	if (!file)
		return false;
	object->code = object_find_file(object, elf_file_has_code, false, NULL);
	elf_add_symbols(file, ".symtab", true, object->symtab);
	for_each_section(section, object->code ? object->code : file) {
		const GElf_Shdr *header = &section.header;
		u64 offset = header->sh_addr - MODULE_LINK_ADDRESS;

		if (header->sh_flags & SHF_EXECINSTR && offset < file->module_code_size)
			add_code_section(object, offset, header);
	}
	return true;
}

static bool load_module_from_kallsyms(struct object *object)
{
	const u64 address = object->dso.origin.address;

	for (enum kallsyms_place place = 0; place < NR_KALLSYMS_PLACES; place++) {
		const struct symbol_list *list = find_kallsyms(object->dsos, place);
		GArray *symtab = list ? g_hash_table_lookup(list->modules, object->dso.name) : NULL;
		const struct range *first = symtab ? symtab_first_function(symtab) : NULL;

		/* A list from another boot has the module elsewhere, and perhaps another build. */
		if (first && first->start - address < SMALLEST_PAGE) {
			use_symtab(object, symtab, FROM_KALLSYMS);
			add_segment(object, 0, address, -address);
			return true;
		}
	}
	return false;
}

static void load_module(struct object *object)
{
	if (!kernel_object_load(object) && !load_module_file(object, false) &&
	    !load_module_from_kallsyms(object))
		load_module_file(object, true);
}

static void load_jit_map(struct object *object)
{
	object->jit = find_jit_map(object);
	if (!object->jit || !object->jit->symtab->len)
		return;
	use_symtab(object, object->jit->symtab, FROM_JIT_MAP);
	add_segment(object, 0, 0, UINT64_MAX);
}

struct object *object_load(struct dso *dso)
{
	struct object *object = object_of(dso);

	if (object->loaded)
		return object;
	object->loaded = true;
	object->source = FROM_NOWHERE;
	object->symtab = ranges_new();
	object->stubs = ranges_new();
	object->segments = g_array_new(false, false, sizeof(struct segment));
	switch (dso->origin.kind) {
	case DSO_USER:
	case DSO_VDSO:
		load_user_object(object);
		break;
	case DSO_JIT:
		if (object->piece)
			add_segment(object, 0, 0, UINT64_MAX);
		else
			load_jit_map(object);
		break;
	case DSO_KERNEL:
		load_kernel(object);
		break;
	case DSO_MODULE:
		load_module(object);
		break;
	case DSO_KERNEL_SYMBOL:
		ranges_add(object->symtab, 0, UINT32_MAX, dso->origin.path, 0);
		add_segment(object, 0, 0, UINT32_MAX);
		break;
	}
	return object;
}

void object_unload(struct object *object)
{
	g_clear_pointer(&object->debug_info, debug_info_free);
	g_clear_pointer(&object->unwind_ranges, g_array_unref);
	g_clear_pointer(&object->got, g_array_unref);
	g_clear_pointer(&object->function_files, g_array_unref);
	g_clear_pointer(&object->decoded, g_hash_table_unref);
	g_clear_pointer(&object->symbols, g_hash_table_unref);
	g_clear_pointer(&object->segments, g_array_unref);
	g_clear_pointer(&object->stubs, g_array_unref);
	g_clear_pointer(&object->symtab, g_array_unref);
	g_clear_pointer(&object->jit, symbol_list_free);
	g_clear_pointer(&object->mini, elf_file_close);
	g_clear_pointer(&object->candidates, g_ptr_array_unref);
	g_clear_pointer(&object->mappers, g_array_unref);
	g_clear_pointer(&object->live_root, g_free);
}
