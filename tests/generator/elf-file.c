/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tests/generator/elf-file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include "tests/generator/objects.h"

static void add_symbol(struct gen_object *object, char *name, u64 address)
{
	struct gen_symbol symbol = { .address = address };

	symbol.name = name;
	g_array_append_val(object->symbols, symbol);
}

static void read_symbols(struct gen_object *object, Elf *elf)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		GElf_Sym symbol;

		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++) {
			const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);

			if (name && symbol.st_shndx != SHN_UNDEF)
				add_symbol(object, g_strdup(name), symbol.st_value);
		}
	}
}

/* Backwards, so that a line's first address is the last to be defined. */
static void add_source_lines(struct gen_object *object, Dwarf_Lines *lines, size_t count)
{
	while (count--) {
		Dwarf_Line *line = dwarf_onesrcline(lines, count);
		const char *file = dwarf_linesrc(line, NULL, NULL);
		Dwarf_Addr address;
		int number;

		if (file && !dwarf_lineaddr(line, &address) && !dwarf_lineno(line, &number))
			add_symbol(object, g_strdup_printf("%s:%d", basename(file), number),
				   address);
	}
}

static void read_source_lines(struct gen_object *object, Elf *elf)
{
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	Dwarf_CU *unit = NULL;
	Dwarf_Lines *lines;
	Dwarf_Die root;
	size_t count;

	while (dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL)) {
		if (!dwarf_getsrclines(&root, &lines, &count))
			add_source_lines(object, lines, count);
	}
	dwarf_end(dwarf);
}

static struct gen_object *object_of_elf(Elf *elf, const GElf_Ehdr *header)
{
	struct gen_object *object = g_new0(struct gen_object, 1);
	const void *id;
	ssize_t id_size = dwelf_elf_gnu_build_id(elf, &id);
	GElf_Phdr segment;

	object->is_fixed = header->e_type == ET_EXEC;
	object->defined_at = GEN_NONE;
	object->segments = g_array_new(false, false, sizeof(segment));
	object->symbols = g_array_new(false, false, sizeof(struct gen_symbol));
	if (id_size > 0) {
		object->build_id.size = MIN(id_size, MAX_BUILD_ID_SIZE);
		memcpy(object->build_id.bytes, id, object->build_id.size);
	}
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			g_array_append_val(object->segments, segment);
	}
	read_symbols(object, elf);
	read_source_lines(object, elf);
	return object;
}

struct gen_object *object_read(struct gen *gen, const char *path)
{
	struct gen_object *object = g_hash_table_lookup(gen->objects, path);
	GElf_Ehdr header;
	Elf *elf;
	int fd;

	if (object)
		return object;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		die("%s: %s", path, g_strerror(errno));
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (!gelf_getehdr(elf, &header))
		die("%s is not an ELF file", path);
	object = object_of_elf(elf, &header);
	g_hash_table_insert(gen->objects, g_strdup(path), object);
	elf_end(elf);
	close(fd);
	return object;
}

void object_free(void *data)
{
	struct gen_object *object = data;

	for (guint i = 0; i < object->symbols->len; i++)
		g_free(g_array_index(object->symbols, struct gen_symbol, i).name);
	g_array_unref(object->symbols);
	g_array_unref(object->segments);
	g_free(object);
}

struct build_id build_id_of_symbols(char *const *symbols)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
	struct build_id id = { .size = MAX_BUILD_ID_SIZE };
	gsize size = id.size;

	for (; *symbols; symbols++)
		g_checksum_update(sum, (const u8 *)*symbols, (gssize)strlen(*symbols) + 1);
	g_checksum_get_digest(sum, id.bytes, &size);
	return id;
}

static char *build_id_hex(const struct build_id *id)
{
	GString *hex = g_string_new(NULL);

	for (unsigned int i = 0; i < id->size; i++)
		g_string_append_printf(hex, "%02x", id->bytes[i]);
	return g_string_free(hex, false);
}

u64 split_symbol(const char *symbol, char **name)
{
	const char *colon = strrchr(symbol, ':');
	u64 size = colon ? g_ascii_strtoull(colon + 1, NULL, 0) : 0;

	*name = size ? g_strndup(symbol, colon - symbol) : g_strdup(symbol);
	return size;
}

static char *assembly_of(const char *source_name, char *const *symbols)
{
	GString *text = g_string_new(NULL);
	unsigned int nr_functions = 0;

	g_string_printf(text, ".file 1 \"%s.c\"\n", source_name);
	for (; *symbols; symbols++) {
		g_autofree char *name = NULL;
		u64 size = split_symbol(*symbols, &name);

		g_string_append_printf(text, "%s\n.globl \"%s\"\n.type \"%s\", %%%s\n\"%s\":\n",
				       size ? ".data" : ".text", name, name,
				       size ? "object" : "function", name);
		nr_functions += !size;
		for (unsigned int line = 0; !size && line < GEN_FUNCTION_SIZE / 16; line++)
			g_string_append_printf(text, ".loc 1 %u\nnop\n.balign 16\n",
					       100 * nr_functions + line);
		if (size)
			g_string_append_printf(text, ".skip %" PRIu64 "\n", size);
		g_string_append_printf(text, ".size \"%s\", . - \"%s\"\n", name, name);
	}
	return g_string_free(text, false);
}

void assemble(const char *path, const char *source_name, char *const *symbols, u64 text)
{
	struct build_id id = build_id_of_symbols(symbols);
	g_autofree char *hex = build_id_hex(&id);
	g_autofree char *assembly = assembly_of(source_name, symbols);
	g_autofree char *source = g_strconcat(path, ".s", NULL);
	g_autofree char *layout =
		g_strdup_printf("-Wl,-e0,-Ttext-segment=%#" PRIx64 ",-Ttext=%#" PRIx64
				",-Tdata=%#" PRIx64 ",--build-id=0x%s",
				text >> 63 ? text - 0x100000 : 0, text, text + DATA_DISTANCE, hex);
	const char *argv[] = { "cc",   "-nostdlib", text >> 63 ? "-static" : "-shared",
			       layout, source,	    "-o",
			       path,   NULL };
	int status;

	write_file(source, assembly, strlen(assembly));
	if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
			  &status, NULL) ||
	    status)
		die("cc cannot assemble %s", source);
	unlink(source);
}

char *cache_path(const struct gen *gen, const char *name, const struct build_id *id,
		 const char *file)
{
	g_autofree char *hex = build_id_hex(id);
	g_autofree char *entry = g_build_filename(gen->cache, name, hex, NULL);
	g_autofree char *links = g_strdup_printf("%s/.build-id/%.2s", gen->cache, hex);
	g_autofree char *link = g_build_filename(links, hex + 2, NULL);
	g_autofree char *target = g_build_filename("../..", name, hex, NULL);

	if (g_mkdir_with_parents(entry, 0755) || g_mkdir_with_parents(links, 0755) ||
	    (symlink(target, link) && errno != EEXIST))
		die("%s: %s", gen->cache, g_strerror(errno));
	return g_build_filename(link, file, NULL);
}

void write_file(const char *path, const char *content, size_t size)
{
	g_autoptr(GError) error = NULL;

	if (!g_file_set_contents_full(path, content, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0644,
				      &error))
		die("%s", error->message);
}
