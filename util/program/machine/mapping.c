/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/program/machine/mapping.h"

#include <sys/mman.h>

#include "util/program/symbols/kernel/image.h"
#include "util/program/symbols/kernel/objects.h"
#include "util/program/symbols/saved-code.h"

#define KERNEL_PREFIX "[kernel.kallsyms" /* early versions of perf put the anchor inside */
#define KSYMBOL_UNREGISTER 1

struct mappings {
	struct machine *machine;
	struct dsos *dsos;
	bool samples_kernel;
	GHashTable *objects; /* GBytes of a struct object_id -> its number */
};

struct object_id {
	u64 inode, generation;
	u32 major, minor;
	struct build_id build_id;
};

struct mappings *mappings_new(struct machine *machine, struct dsos *dsos,
			      const struct recording *recording)
{
	struct mappings *mappings = g_new0(struct mappings, 1);

	mappings->machine = machine;
	mappings->dsos = dsos;
	mappings->objects = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
						  (GDestroyNotify)g_bytes_unref, NULL);
	for (unsigned int i = 0; i < recording->nr_events; i++)
		mappings->samples_kernel |=
			!(recording->events[i]->attr.flags & ATTR_EXCLUDE_KERNEL);
	return mappings;
}

void mappings_free(struct mappings *mappings)
{
	g_hash_table_unref(mappings->objects);
	g_free(mappings);
}

static u32 object_number(struct mappings *mappings, const struct dso *dso)
{
	g_autoptr(GBytes) key = NULL;
	struct object_id id;
	u32 number;

	if (!dso->origin.major && !dso->origin.minor && !dso->origin.inode && !dso->build_id.size)
		return 0;
	memset(&id, 0, sizeof(id)); /* its padding is part of the key */
	id.inode = dso->origin.inode;
	id.generation = dso->origin.generation;
	id.major = dso->origin.major;
	id.minor = dso->origin.minor;
	id.build_id = dso->build_id;
	key = g_bytes_new(&id, sizeof(id));
	number = GPOINTER_TO_UINT(g_hash_table_lookup(mappings->objects, key));
	if (!number) {
		number = g_hash_table_size(mappings->objects) + 1;
		g_hash_table_insert(mappings->objects, g_steal_pointer(&key),
				    GUINT_TO_POINTER(number));
	}
	return number;
}

static void set_object(struct mappings *mappings, struct map *map, const struct dso_origin *origin)
{
	map->dso = dsos_get(mappings->dsos, origin);
	map->object = object_number(mappings, map->dso);
	map->anonymous = !origin->major && !origin->minor && !map->dso->build_id.size;
}

/* perf's kernel map covers what its symbols cover, data included, once it has any. */
static void fit_to_symbols(struct map *map)
{
	u64 start, end;

	if (dso_symbol_range(map->dso, &start, &end)) {
		map->start = map->file_offset = MIN(map->start, start);
		map->end = MAX(map->end, end);
	}
}

static void add_kernel_map(struct mappings *mappings, struct map *map, struct dso_origin *origin)
{
	const char *name = origin->path;

	if (g_str_has_prefix(name, KERNEL_PREFIX)) {
		origin->kind = DSO_KERNEL;
		origin->path = KERNEL_NAME;
		if (map->page_offset && g_str_has_prefix(name, KERNEL_NAME)) {
			origin->anchor = name + strlen(KERNEL_NAME);
			origin->address = map->page_offset;
		}
		if (!map->start && !map->end) /* kptr_restrict hid the addresses */
			map->end = UINT64_MAX;
		map->file_offset = map->start;
	} else if (name[0] == '/' || name[0] == '[') {
		origin->kind = DSO_MODULE;
		origin->address = map->start;
		map->file_offset = 0;
	} else {
		return;
	}
	set_object(mappings, map, origin);
	if (origin->kind == DSO_KERNEL && mappings->samples_kernel)
		fit_to_symbols(map);
	space_add_map(mappings->machine->kernel, map);
}

static bool has_no_file(const char *name)
{
	static const char *const prefixes[] = { "/dev/zero", "/anon_hugepage", "[stack", "/SYSV" };

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
		if (g_str_has_prefix(name, prefixes[i]))
			return true;
	}
	return !strcmp(name, "//anon") || !strcmp(name, "[heap]");
}

static char *jit_map_path(s32 pid)
{
	return g_strdup_printf("/tmp/perf-%d.map", pid);
}

static u64 end_of(u64 start, u64 size)
{
	return size > UINT64_MAX - start ? UINT64_MAX : start + size;
}

static struct map map_of(const struct map_record *record, u64 time)
{
	return (struct map){ .start = record->start,
			     .end = end_of(record->start, record->size),
			     .file_offset = record->offset,
			     .page_offset = record->offset,
			     .time = time,
			     .protection = record->prot };
}

static struct dso_origin origin_of(const struct map_record *record)
{
	return (struct dso_origin){ DSO_USER,
				    record->name,
				    record->build_id,
				    record->major,
				    record->minor,
				    .inode = record->inode,
				    .generation = record->generation };
}

struct map mappings_user_map(struct mappings *mappings, const struct map_record *record, s32 pid,
			     u64 time)
{
	struct dso_origin origin = origin_of(record);
	struct map map = map_of(record, time);
	g_autofree char *jit_path = NULL;

	map.shared = record->shared;
	if (record->huge || has_no_file(origin.path)) {
		map.file_offset = map.start;
		if (map.protection & PROT_EXEC) {
			origin.kind = DSO_JIT;
			origin.path = jit_path = jit_map_path(pid);
		}
	} else if (!strcmp(origin.path, "[vdso]")) {
		origin.kind = DSO_VDSO;
		map.file_offset = 0;
	}
	set_object(mappings, &map, &origin);
	dso_add_mapper(map.dso, pid, time,
		       mappings->machine ? machine_exec_time(mappings->machine, pid, time) : 0);
	return map;
}

void mappings_add(struct mappings *mappings, struct record *record, u64 time)
{
	struct map_record taken;
	s32 pid, tid;
	bool is_whole = take_map_body(record, &pid, &tid, &taken);
	struct dso_origin origin = origin_of(&taken);
	struct map map = map_of(&taken, time);

	if (is_whole && taken.mode == PERF_RECORD_MISC_KERNEL) {
		add_kernel_map(mappings, &map, &origin);
	} else if (is_whole && taken.mode != PERF_RECORD_MISC_GUEST_KERNEL &&
		   taken.mode != PERF_RECORD_MISC_GUEST_USER) {
		map = mappings_user_map(mappings, &taken, pid, time);
		space_add_map(machine_space(mappings->machine, pid), &map);
	}
	g_free((char *)taken.name);
}

void mappings_add_kernel_symbol(struct mappings *mappings, struct record *record, u64 time)
{
	struct cursor *body = &record->body;
	struct map map = { .start = cursor_u64(body),
			   .time = time,
			   .protection = PROT_READ | PROT_EXEC };
	g_autofree char *name = NULL;
	u16 flags;

	map.end = end_of(map.start, cursor_u32(body));
	cursor_u16(body); /* its kind */
	flags = cursor_u16(body);
	name = cursor_text(body, body->left);
	if (body->overrun)
		return;
	if (!(flags & KSYMBOL_UNREGISTER))
		set_object(mappings, &map,
			   &(struct dso_origin){ .kind = DSO_KERNEL_SYMBOL, .path = name });
	space_add_map(mappings->machine->kernel, &map);
}

static void add_generated_code(struct mappings *mappings, const struct attachment *attachment,
			       const struct attached_code *code)
{
	g_autofree char *path = jit_map_path(attachment->pid);
	struct dso *parent =
		dsos_get(mappings->dsos, &(struct dso_origin){ .kind = DSO_JIT, .path = path });
	struct map map = {
		.start = code->address,
		.end = code->address + code->size,
		.file_offset = code->address,
		.time = attachment->time,
		.protection = PROT_READ | PROT_EXEC,
		.anonymous = true,
	};

	/* Without bytes it says that the code is gone, and makes a hole. */
	if (code->bytes.left)
		map.dso = dsos_add_generated_code(mappings->dsos, parent, code);
	if (map.dso || !code->bytes.left)
		space_add_map(machine_generated_space(mappings->machine, attachment->pid), &map);
}

void mappings_add_attachment(struct mappings *mappings, struct attachment attachment)
{
	struct attached_code code;

	if (attachment.kind == ATTACHMENT_FILE_CODE) {
		dsos_add_file_code(mappings->dsos,
				   machine_add_attachment(mappings->machine, attachment));
	} else if (attachment.kind == ATTACHMENT_RUNTIME_SOURCE) {
		dsos_add_code_source(mappings->dsos,
				     machine_add_attachment(mappings->machine, attachment));
	} else if (kernel_image_takes(attachment.kind)) {
		dsos_add_to_kernel(mappings->dsos, &attachment);
	} else if (attachment.kind == ATTACHMENT_CODE) {
		if (take_code(&attachment.data, &code))
			add_generated_code(mappings, &attachment, &code);
		g_free(code.name);
		g_free(code.brief);
	} else {
		machine_add_attachment(mappings->machine, attachment);
	}
}
