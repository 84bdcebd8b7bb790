/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/symbols/kernel/objects.h"

#include <bpf/libbpf.h>

#include "util/program/symbols/formats/btf-dwarf.h"
#include "util/program/symbols/kernel/image.h"
#include "util/program/symbols/object.h"
#include "util/program/symbols/search/search.h"

DEFINE_AUTO(struct btf, btf__free)

void dsos_add_to_kernel(struct dsos *dsos, const struct attachment *attachment)
{
	dsos->kernel = dsos->kernel ?: kernel_image_new();
	dsos->kernel_tried = dsos->has_saved_kernel = true;
	kernel_image_take(dsos->kernel, attachment->kind, attachment->data);
}

static struct object *find_object(const struct dsos *dsos, const char *part)
{
	for (guint i = 0; i < dsos->objects->len; i++) {
		struct object *object = dsos->objects->pdata[i];
		enum dso_kind kind = object->dso.origin.kind;

		if (kind == DSO_KERNEL ? !strcmp(part, KERNEL_NAME)
				       : kind == DSO_MODULE && !strcmp(part, object->dso.name))
			return object;
	}
	return NULL;
}

struct dso *dsos_kernel(const struct dsos *dsos)
{
	struct object *kernel = find_object(dsos, KERNEL_NAME);

	return kernel ? &kernel->dso : NULL;
}

/* A recording by perf saves none. It may be of the running kernel, if that has not moved since. */
static struct kernel_image *image_of(struct dsos *dsos)
{
	const struct object *kernel = dsos->kernel_tried ? NULL : find_object(dsos, KERNEL_NAME);
	const struct range *anchor;

	dsos->kernel_tried = true;
	if (!kernel || !kernel->dso.origin.anchor || !is_running_kernel(&dsos->kernel_id))
		return dsos->kernel;
	dsos->kernel = kernel_image_of_running(NULL);
	anchor = dsos->kernel ? symtab_find_name(dsos->kernel->symtab, kernel->dso.origin.anchor)
			      : NULL;
	if (!anchor || anchor->start != kernel->dso.origin.address)
		g_clear_pointer(&dsos->kernel, kernel_image_free);
	return dsos->kernel;
}

const GArray *dsos_cpu_offsets(struct dsos *dsos)
{
	return image_of(dsos) ? dsos->kernel->cpu_offsets : NULL;
}

static bool belongs_to(const struct object *object, const struct range *symbol)
{
	return !strcmp(kernel_part_of(object->dsos->kernel, symbol)->name,
		       object->dso.origin.kind == DSO_KERNEL ? KERNEL_NAME : object->dso.name);
}

/* Offsets in the kernel are run-time addresses, and those in a module count from its start. */
static u64 start_of(const struct object *object)
{
	return object->dso.origin.kind == DSO_MODULE ? object->dso.origin.address : 0;
}

/* Where per-CPU variables are linked at 0, they stay there wherever the kernel is loaded. */
static bool link_address_of(struct object *object, u64 address, u64 *link)
{
	*link = address;
	return address <= UINT32_MAX ||
	       dso_link_address(&object->dso, address - start_of(object), link);
}

bool dsos_find_kernel_data(struct dsos *dsos, u64 address, struct kernel_data *data)
{
	struct kernel_image *image = image_of(dsos);
	const struct range *symbol = image ? kernel_variable_at(image, address, &data->cpu) : NULL;
	struct object *object =
		symbol ? find_object(dsos, kernel_part_of(image, symbol)->name) : NULL;

	if (!object)
		return false;
	data->dso = &object->dso;
	data->is_per_cpu = data->cpu != NOT_PER_CPU;
	if (data->is_per_cpu)
		address -= g_array_index(image->cpu_offsets, u64, data->cpu);
	return link_address_of(object, address, &data->link_address);
}

bool kernel_object_load(struct object *object)
{
	const struct kernel_image *image = object->dsos->kernel;
	const struct segment all = { .offset = -start_of(object), .size = UINT64_MAX };

	for (guint i = 0; object->dsos->has_saved_kernel && i < image->symtab->len; i++) {
		if (belongs_to(object, range_at(image->symtab, i)))
			g_array_append_vals(object->symtab, range_at(image->symtab, i), 1);
	}
	if (!object->symtab->len)
		return false;
	ranges_index(object->symtab);
	g_array_append_val(object->segments, all);
	object->source = FROM_KALLSYMS;
	return true;
}

bool kernel_object_code(struct object *object, u64 address, struct code_bytes *code)
{
	struct kernel_image *image = image_of(object->dsos);
	const struct range *function;
	GBytes *bytes;
	u64 running;

	if (!image || !dso_offset(&object->dso, address, &running))
		return false;
	running += start_of(object);
	function = kernel_symbol_at(image, running);
	bytes = function && belongs_to(object, function) ? kernel_code(image, function) : NULL;
	if (bytes)
		*code = (struct code_bytes){ g_bytes_get_data(bytes, NULL),
					     address - (running - function->start),
					     g_bytes_get_size(bytes), .is_function = true };
	return bytes;
}

const struct range *kernel_object_per_cpu(struct object *object, u64 address)
{
	struct kernel_image *image = address <= UINT32_MAX ? image_of(object->dsos) : NULL;
	const struct range *symbol = image ? kernel_symbol_at(image, address) : NULL;

	return symbol && belongs_to(object, symbol) ? symbol : NULL;
}

/* A vmlinux that was stripped of its DWARF still has its BTF. */
static struct elf_file *types_of_file(struct object *object, const struct arch *arch)
{
	struct cursor raw = elf_file_contents(object->full, ".BTF");
	g_autoptr(GHashTable) symbols = NULL;
	AUTO(btf__free) struct btf *btf = NULL;

	libbpf_set_print(NULL);
	btf = raw.left && raw.left < UINT32_MAX ? btf__new(raw.at, raw.left) : NULL;
	if (!btf)
		return NULL;
	symbols = symtab_by_name(object->symtab);
	return btf_as_dwarf(btf, symbols, arch);
}

struct elf_file *kernel_object_types(struct object *object)
{
	const struct arch *arch =
		arch_of_elf_machine(recording_elf_machine(object->dsos->recording));
	struct kernel_image *image = arch ? image_of(object->dsos) : NULL;
	g_autoptr(GArray) symtab = ranges_new();
	g_autoptr(GHashTable) symbols = NULL;
	const struct btf *btf = NULL;

	for (guint i = 0; image && i < image->symtab->len; i++) {
		const struct range *symbol = range_at(image->symtab, i);
		u64 link;

		if (!belongs_to(object, symbol) || !link_address_of(object, symbol->start, &link))
			continue;
		btf = kernel_types(image, kernel_part_of(image, symbol));
		ranges_add(symtab, link, link + (symbol->end - symbol->start), symbol->what,
			   symbol->flags);
	}
	if (!btf)
		return arch && object->full ? types_of_file(object, arch) : NULL;
	symbols = symtab_by_name(symtab);
	return btf_as_dwarf(btf, symbols, arch);
}
