/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "util/record/recorder/kernel.h"

#include <stdio.h>
#include <sys/mman.h>

#include "util/arch/arch.h"
#include "util/program/symbols/formats/elf-file.h"
#include "util/program/symbols/ranges.h"
#include "util/record/recorder/binaries.h"
#include "util/record/recorder/proc.h"

/* The symbol by whose address a reader undoes KASLR. */
struct anchor {
	const char *name;
	u64 address; /* 0 if kptr_restrict hides it */
};

struct build_id kernel_build_id(void)
{
	g_autofree char *notes = NULL;
	size_t size = 0;

	if (!g_file_get_contents("/sys/kernel/notes", &notes, &size, NULL))
		return (struct build_id){ 0 };
	return build_id_from_notes(cursor_over(notes, size, false));
}

struct build_id kernel_vdso_build_id(void)
{
	AUTO(elf_file_close) struct elf_file *vdso = elf_file_of_vdso();

	return vdso ? vdso->build_id : (struct build_id){ 0 };
}

/*
 * Without CONFIG_KALLSYMS_ALL, arm64 lists no _text, and its code starts at _stext. Both come
 * early, and the whole list takes long to read.
 */
static struct anchor find_anchor(void)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	struct anchor anchor = { "_text", 0 };
	char line[1024];

	if (!symbols)
		return anchor;
	while (fgets(line, sizeof(line), symbols)) {
		u64 address = g_ascii_strtoull(line, NULL, 16);

		if (g_str_has_suffix(line, " _text\n")) {
			anchor = (struct anchor){ "_text", address };
			break;
		}
		if (anchor.address && address > anchor.address)
			break;
		if (g_str_has_suffix(line, " _stext\n"))
			anchor = (struct anchor){ "_stext", address };
	}
	fclose(symbols);
	return anchor;
}

void kernel_visit_maps(void (*visit)(void *context, struct map_record *map), void *context)
{
	g_autofree char *modules = proc_read("/proc/modules");
	g_autoptr(GArray) loaded = ranges_new();
	struct anchor anchor = find_anchor();
	g_autofree char *image = g_strconcat(KERNEL_NAME, anchor.name, NULL);
	struct map_record map = {
		.name = image,
		.prot = PROT_READ | PROT_EXEC,
		.mode = PERF_RECORD_MISC_KERNEL,
		.old = true,
	};

	map.start = map.offset = anchor.address;
	map.size = map.start ? arch_host()->kernel_image_limit - map.start : 0;
	visit(context, &map);
	map.offset = 0;
	for (char *rest = modules, *line; (line = strsep(&rest, "\n"));) {
		u64 start, size;

		if (sscanf(line, "%*s %" SCNu64 " %*s %*s %*s %" SCNx64, &size, &start) == 2 &&
		    start)
			ranges_add(loaded, start, start + size, strsep(&line, " "), 0);
	}
	/*
	 * From Linux 6.4 on the size includes data that lies elsewhere, so the next must cut it
	 * off.
	 */
	ranges_sort(loaded);
	for (guint i = 0; i < loaded->len; i++) {
		const struct range *module = range_at(loaded, i);
		g_autofree char *name = g_strdup_printf("[%s]", (const char *)module->what);

		map.name = name;
		map.start = module->start;
		map.size = module->end - module->start;
		visit(context, &map);
	}
}

static bool is_wanted(const struct build_id *id, const char *file)
{
	g_autofree char *path = id->size ? cache_path(id, file) : NULL;

	return path && !g_file_test(path, G_FILE_TEST_EXISTS);
}

bool kernel_cache(bool with_symbols, GError **error)
{
	AUTO(elf_file_close) struct elf_file *vdso = elf_file_of_vdso();
	struct build_id id = kernel_build_id();
	g_autofree char *symbols = NULL;
	size_t size;

	if (vdso && is_wanted(&vdso->build_id, "vdso")) {
		const char *image = elf_rawfile(vdso->elf, &size);

		if (!cache_add_bytes("[vdso]", &vdso->build_id, "vdso", image, size, error))
			return false;
	}
	return !with_symbols || !is_wanted(&id, "kallsyms") || !find_anchor().address ||
	       !g_file_get_contents("/proc/kallsyms", &symbols, &size, NULL) ||
	       cache_add_bytes(KERNEL_NAME, &id, "kallsyms", symbols, size, error);
}
